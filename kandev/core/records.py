"""The base of every record, and the writes that save one. All interfaces go through them."""

import secrets
from collections.abc import Iterable
from typing import Any, TypeVar

from django.core.exceptions import NON_FIELD_ERRORS, ObjectDoesNotExist, ValidationError
from django.db import IntegrityError, models, transaction

from kandev.core.bounds import size_problem
from kandev.errors import Invalid, NotFound

M = TypeVar("M", bound=models.Model)


def new_id() -> str:
    return secrets.token_hex(6)


class Record(models.Model):
    id = models.CharField(primary_key=True, max_length=64, default=new_id, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        adding = self._state.adding
        super().save(*args, **kwargs)
        self.announce("created" if adding else "updated")

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        with transaction.atomic():
            self.announce("deleted")
            return super().delete(*args, **kwargs)

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().refresh_from_db(*args, **kwargs)
        except ObjectDoesNotExist:
            raise self.deleted_error() from None

    def deleted_error(self) -> NotFound:
        """Return the error for a record that was deleted after the request found it."""
        return NotFound(f"That {self._meta.verbose_name} has just been deleted.")

    def announce(self, change: str) -> None:
        """Publish that this record was `created`, `updated` or `deleted`."""

    def clean_fields(self, exclude: Iterable[str] | None = None) -> None:
        skipped = set(exclude or ())
        errors = {}
        for field in self._meta.concrete_fields:
            value = getattr(self, field.attname)
            # Kandev fills in the JSON that is not editable, such as what an agent offers.
            if field.name in skipped or not (isinstance(value, str) or field.editable):
                continue
            if isinstance(value, str) and isinstance(field, models.CharField):
                setattr(self, field.attname, value.strip())
            if problem := text_problem(value) if isinstance(value, str) else size_problem(value):
                errors[field.name] = problem
        if errors:
            raise ValidationError(errors)
        super().clean_fields(skipped)


def text_problem(text: str) -> str:
    """Return why the database cannot store this text, or ""."""
    if problem := size_problem(text):
        return problem
    if "\0" in text or text.encode(errors="replace").decode() != text:
        return "This holds a NUL or a broken character. Remove it."
    return ""


def create(record: M) -> M:
    """Validate and store a new record."""
    _store(record, exclude=set(), force_insert=True)
    return record


@transaction.atomic
def update(record: M, **changes: Any) -> M:
    """Validate and store the named fields, and leave the others as they now are in the database.

    Other fields are not validated either, so a stale value in one never blocks a change to another.
    """
    record.refresh_from_db(from_queryset=type(record)._base_manager.select_for_update())
    if not changes:
        return record
    for name, value in changes.items():
        setattr(record, name, value)
    named = {record._meta.get_field(name).name for name in changes}
    try:
        _store(record, exclude={field.name for field in record._meta.concrete_fields} - named, update_fields=named)
    except Invalid:
        record.refresh_from_db()
        raise
    return record


def store(record: models.Model, **fields: Any) -> None:
    """Save fields that Kandev computed itself. What people and agents submit goes through `update`."""
    for name, value in fields.items():
        setattr(record, name, value)
    record.save(update_fields=list(fields))


def find(records: models.QuerySet[M], pk: object) -> M:
    """The record with this id, among those that the caller may see."""
    try:
        found = None if text_problem(str(pk)) else records.filter(pk=pk).first()
    except ValueError:  # its key is a number, which callers need not know
        found = None
    if found is None:
        kind = records.model._meta.verbose_name
        raise NotFound(
            f"That {kind} has been deleted, or you do not have access to it.",
            api_message=f"There is no {kind} with the id {pk!r}.",
        )
    return found


def _store(record: models.Model, exclude: set[str], **how: Any) -> None:
    """Validate and save. The database checks constraints. Django's slower check runs only to explain a violation."""
    try:
        try:
            with transaction.atomic():
                record.full_clean(exclude=exclude, validate_unique=False, validate_constraints=False)
                record.save(**how)
        except IntegrityError:
            record.validate_unique()
            record.validate_constraints()
            raise
    except ValidationError as error:
        field, problems = next(iter(error.error_dict.items()))
        raise Invalid(
            " ".join(map(_for_people, problems)),
            api_message=" ".join(error.message_dict[field]),
            field="" if field == NON_FIELD_ERRORS else field,
        ) from error


def _for_people(problem: ValidationError) -> str:
    """Reword the errors that quote an id or a stored value."""
    if problem.code == "invalid_choice":
        return "That is not one of the choices. Choose another."
    if problem.code == "invalid" and "pk" in (params := problem.params or {}):
        return f"That {params['model']} has been deleted. Choose another."
    return " ".join(problem.messages)
