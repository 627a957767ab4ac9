"""The errors for refused actions. Services raise them, and each interface formats them."""

FREE_SPACE = "Archive or delete tasks, or remove other files from that disk."


class Refusal(Exception):
    """A refused action: a message with the cause and the fix, and a `code` for programs.

    `message` is for people, so it names no id, argument or field of the API. Where scripts and agents need those,
    `api_message` says the same in their terms. `field` ties the refusal to a form field or argument. `details` are
    further facts for the API.
    """

    status = 400
    code = "invalid"

    def __init__(
        self, message: str, *, code: str = "", field: str = "", api_message: str = "", **details: object
    ) -> None:
        super().__init__(api_message or message)
        self.message = message
        self.api_message = api_message or message
        self.code = code or self.code
        self.field = field
        self.details = details


class Invalid(Refusal):
    """The input is wrong."""


class Forbidden(Refusal):
    status = 403
    code = "forbidden"


class NotFound(Refusal):
    status = 404
    code = "not_found"


class Conflict(Refusal):
    """The input is fine, but the present state does not allow it."""

    status = 409
    code = "conflict"


class DiskFull(Refusal):
    status = 503
    code = "disk_full"


class Unavailable(Refusal):
    """The database is locked, full or out of reach. The write was not made."""

    status = 503
    code = "database_unavailable"

    def __init__(self, cause: Exception) -> None:
        if is_disk_full(cause):
            super().__init__(f"The disk that holds Kandev's database is full, so this was not saved. {FREE_SPACE}")
            return
        reason = str(cause).strip().partition("\n")[0]
        super().__init__(
            f"Kandev's database refused this ({reason}), so it was not saved. "
            "Try again. If it goes on, check the disk and the database with “kandev doctor”."
        )


def database_code(error: BaseException) -> str:
    """SQLite's name or PostgreSQL's number for an error that Django has wrapped. Empty if no database gave one."""
    return getattr(error.__cause__, "sqlite_errorname", None) or getattr(error.__cause__, "sqlstate", None) or ""


def is_disk_full(error: BaseException) -> bool:
    return database_code(error) in ("SQLITE_FULL", "53100")
