"""Django's PostgreSQL backend, with write transactions serialised."""
