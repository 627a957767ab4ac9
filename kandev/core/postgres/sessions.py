"""What Kandev needs of each session with PostgreSQL: that it is its own, and a few settings."""

from typing import Any

from psycopg import Connection

from kandev.core.database import BUSY_SECONDS
from kandev.errors import Invalid

# Within half a minute of losing a machine, the database frees its locks. These are set once connected, since PgBouncer
# refuses them at start-up. Those that the URL's own `options` set stay.
SET_UP = f"""
    SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
        ('tcp_keepalives_idle', '15'), ('tcp_keepalives_interval', '3'), ('tcp_keepalives_count', '4'),
        ('tcp_user_timeout', '27s'), ('lock_timeout', '{BUSY_SECONDS}s')
    ) AS ours (name, wanted) USING (name) WHERE source <> 'client'
"""
ROUNDS = 10
SHARED = (
    "KANDEV_DATABASE_URL leads to a pooler that shares sessions between connections, such as PgBouncer in transaction "
    "or statement mode. Kandev's locks and live updates would fail there. Set pool_mode = session for this database, "
    "or connect to PostgreSQL directly."
)


def require_own_session(connection: Connection[Any], parameters: dict[str, Any]) -> None:
    """Refuse a pooler that gives one connection several sessions, or two connections the same one."""
    first = _session(connection)
    if first == connection.info.backend_pid:  # a pooler makes this number up
        return
    with Connection.connect(autocommit=True, **parameters) as other:
        second = _session(other)
        # Twice in a row each, for a pooler that takes its sessions in turn.
        turns = [(connection, first), (connection, first), (other, second), (other, second)] * ROUNDS
        if first == second or any(_session(one) != expected for one, expected in turns):
            raise Invalid(SHARED, code="shared_sessions")


def _session(connection: Connection[Any]) -> int:
    return int(connection.execute("SELECT pg_backend_pid()").fetchall()[0][0])
