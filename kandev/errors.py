"""Why Kandev says no. Services raise these; each door formats them."""


class Refusal(Exception):
    """A sentence that names the cause and the way out, with a word for programs.

    `field` ties it to a form field or argument. `details` are further facts for the API.
    """

    status = 400
    code = "invalid"

    def __init__(self, message: str, *, code: str = "", field: str = "", **details: object) -> None:
        super().__init__(message)
        self.message = message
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


class Unavailable(Refusal):
    """The database is locked, full or out of reach. The write was not made."""

    status = 503
    code = "database_unavailable"

    def __init__(self, cause: Exception) -> None:
        reason = str(cause).strip().partition("\n")[0]
        super().__init__(
            f"Kandev's database refused this ({reason}), so it was not saved. "
            "Try again. If it goes on, check the disk and the database with “kandev doctor”."
        )
