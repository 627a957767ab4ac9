"""Which database Kandev uses."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kandev.errors import Invalid

BUSY_SECONDS = 20
POOL_SIZE = 20
# A machine that is cut off notices first, and stops its agents. The database's side is in `postgres.sessions`.
CONNECTION = {
    "connect_timeout": 10,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 11_000,
}


def sqlite(path: Path) -> dict[str, Any]:
    options = {
        "transaction_mode": "IMMEDIATE",
        "timeout": BUSY_SECONDS,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "CONN_MAX_AGE": None, "OPTIONS": options}


def postgres(url: str) -> dict[str, Any]:
    if not url.startswith(("postgres://", "postgresql://")):
        raise Invalid("KANDEV_DATABASE_URL must begin with postgresql://. Fix it, or unset it to use SQLite.")
    if not all(map(find_spec, ("psycopg", "psycopg_pool", "dj_database_url"))):
        raise Invalid("PostgreSQL needs Kandev's extra. In its clone, run: pip install '.[postgres]'")
    import dj_database_url

    try:
        database = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        raise Invalid("KANDEV_DATABASE_URL cannot be read. Percent-encode any @, / or # in its password.") from None
    given: Any = database.get("OPTIONS", {})
    options = {"pool": {"min_size": 1, "max_size": POOL_SIZE, "timeout": BUSY_SECONDS}} | CONNECTION | given
    return database | {"ENGINE": "kandev.core.postgres", "OPTIONS": options}
