from typing import Any
from weakref import WeakSet

from django.db.backends.postgresql import base

from kandev.core.postgres import sessions

WRITE_LOCK = 0x6B616E64  # "kand"

_set_up: WeakSet[Any] = WeakSet()  # the pool hands each connection out many times


class DatabaseWrapper(base.DatabaseWrapper):
    """Each transaction begins by taking one lock, as on SQLite.

    So a service that checks a limit and then writes is right on both databases, across any number of processes, and
    no two can deadlock. Transactions here are short and hold no git or agent call. Reads do not wait.
    """

    def init_connection_state(self) -> None:
        if self.connection not in _set_up:
            try:
                with self.wrap_database_errors:
                    if not _set_up:
                        sessions.require_own_session(self.connection, self.get_connection_params())
                    self.connection.execute(sessions.SET_UP)
            except Exception:
                self.close()  # or the next query would use it unchecked
                raise
            _set_up.add(self.connection)
        super().init_connection_state()

    def set_autocommit(self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False) -> None:
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        if not autocommit:
            try:
                with self.wrap_database_errors:
                    self.connection.execute("SELECT pg_advisory_xact_lock(%s)", [WRITE_LOCK])
            except Exception:
                self.close()  # Django does not know of the failed transaction, and would not end it
                raise
