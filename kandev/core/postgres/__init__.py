"""Django's PostgreSQL backend, with writes that take turns."""
