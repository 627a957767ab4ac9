"""The recorder's connection to PostgreSQL, on which a commit that fails was certainly not made."""

from collections.abc import Callable
from functools import partial

from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connection

from kandev.core.postgres.base import WRITE_LOCK, DatabaseWrapper


class CertainConnection(DatabaseWrapper):
    """A connection that checks whether a commit succeeded when its reply is lost, so failed work is safe to retry."""

    def __init__(self, retry: Callable[[Callable[[], bool]], bool]) -> None:
        super().__init__(connection.settings_dict, DEFAULT_DB_ALIAS)
        self._retry = retry

    def commit(self) -> None:
        with self.wrap_database_errors:
            [transaction_id] = self.connection.execute("SELECT pg_current_xact_id_if_assigned()::text").fetchone()
        events = self.run_on_commit
        try:
            super().commit()
        except (OperationalError, InterfaceError):
            self.close()
            if not (transaction_id and self._retry(partial(self._was_committed, transaction_id))):
                raise
            self.run_on_commit = events
            self.run_and_clear_commit_hooks()

    def _was_committed(self, transaction_id: str) -> bool:
        """Return whether the transaction committed. Taking the write lock first waits for it to end."""
        with self.cursor() as cursor:
            cursor.execute(
                "SELECT pg_xact_status(%s::xid8) FROM pg_advisory_xact_lock(%s)", [transaction_id, WRITE_LOCK]
            )
            return bool(cursor.fetchone() == ("committed",))
