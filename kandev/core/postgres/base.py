from django.db.backends.postgresql import base

WRITE_LOCK = 0x6B616E64  # "kand"


class DatabaseWrapper(base.DatabaseWrapper):
    """Each transaction begins by taking one lock, as on SQLite.

    So a service that checks a limit and then writes is right on both databases, across any number of processes, and
    no two can deadlock. Transactions here are short and hold no git or agent call. Reads do not wait.
    """

    def set_autocommit(self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False) -> None:
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        if not autocommit:
            try:
                with self.wrap_database_errors:
                    self.connection.execute("SELECT pg_advisory_xact_lock(%s)", [WRITE_LOCK])
            except Exception:
                self.close()  # Django does not know of the failed transaction, and would not end it
                raise
