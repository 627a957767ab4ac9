"""What all resources share: strict bodies, lists in pages, and fields that only admins see."""

from typing import Annotated, Any, ClassVar, TypeVar

from django.db.models import QuerySet
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    create_model,
    model_validator,
)

from kandev.accounts.models import User
from kandev.accounts.users import require_may_change
from kandev.core.bounds import require_bounded
from kandev.core.configurable import Configurable

T = TypeVar("T")

# The default of a field that may be left out, but may not be null.
OMITTED: Any = None

Reference = Annotated[
    str | None,
    BeforeValidator(lambda value: None if value == "" else value),
    Field(description='An id. `null` or `""` means none.'),
]


def _for_admins(value: T, info: ValidationInfo) -> T | None:
    assert info.context
    return value if info.context["request"].auth.is_staff else None


ADMIN_ONLY_NOTE = "`null` unless you are an admin."
AdminOnly = Annotated[T | None, AfterValidator(_for_admins), Field(description=ADMIN_ONLY_NOTE)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    # Fields that may be larger than any text, and state their own bounds.
    LARGE_FIELDS: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _bounded(cls, given: object) -> object:
        for name, value in given.items() if isinstance(given, dict) else ():
            if name in cls.model_fields and name not in cls.LARGE_FIELDS:
                require_bounded(name, value)
        return given

    def named(self) -> dict[str, Any]:
        """The fields that the caller sent."""
        return self.model_dump(exclude_unset=True)

    def changes(self, user: User, model: type[Configurable]) -> dict[str, Any]:
        """Return the fields that the caller sent. Refuse if the caller may not change all of them."""
        require_may_change(user, model, self.model_fields_set)
        return self.named()


class Deleted(BaseModel):
    deleted: bool = True


class Page(BaseModel):
    limit: int = Field(200, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=2**31)

    def of(self, plural: str, rows: QuerySet) -> dict[str, Any]:
        return {plural: list(rows[self.offset : self.offset + self.limit]), "total": rows.count()}


def listing(plural: str, schema: Any, title: str = "") -> type[BaseModel]:
    """The schema of what `Page.of` returns."""
    fields: dict[str, Any] = {plural: list[schema], "total": int}
    return create_model(f"{title or plural.title()}List", **fields)
