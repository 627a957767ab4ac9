"""Request and response schemas made from a model's fields.

@takes_fields_of(Workspace)
class NewWorkspace(Body):
    name: str            # what the class declares is added, or replaces the model's field of that name
"""

from collections.abc import Callable, Collection
from copy import copy
from typing import Any, TypeVar, cast

from django.db import models
from pydantic import BaseModel, Field, create_model

from kandev.api.schemas import ADMIN_ONLY_NOTE, OMITTED, AdminOnly, Reference
from kandev.core.configurable import Configurable

S = TypeVar("S", bound=type[BaseModel])

TYPES: dict[type[models.Field], type] = {
    models.BooleanField: bool,
    models.IntegerField: int,
    models.FloatField: float,
    models.CharField: str,
    models.TextField: str,
    models.ForeignKey: str,
}
# By the type of a JSON field's default. A schema declares a field that holds anything else.
JSON_TYPES: dict[type, Any] = {list: list[str], dict: dict[str, str]}


def takes_fields_of(model: type[Configurable], *, without: Collection[str] = ()) -> Callable[[S], S]:
    """Give a request body each of the model's settings, as optional. The model validates the values."""
    fields = [field for field in model.setting_fields() if field.name not in without]
    return _adding({field.attname: _taken(model, field) for field in fields})


def shows_fields_of(model: type[Configurable], *, without: Collection[str] = ()) -> Callable[[S], S]:
    """Give a response the id and each editable field. Members get `null` for those that they may not read."""
    fields = [field for field in model.editable_fields() if field.name not in without]
    return _adding({"id": (str, ...)} | {field.attname: _shown(model, field) for field in fields})


def _taken(model: type[Configurable], field: models.Field) -> tuple[Any, Any]:
    about = f"{field.help_text} {'' if model.members_change(field.name) else 'Only an admin sets it.'}".strip()
    if field.is_relation:
        return Reference, Field(OMITTED, description=f'{about} An id. `null` or `""` means none.'.strip())
    choices: Any = {"enum": [value for value, _ in field.flatchoices]} if field.choices else None
    return _type(field), Field(OMITTED, description=about or None, json_schema_extra=choices)


def _shown(model: type[Configurable], field: models.Field) -> tuple[Any, Any]:
    if model.members_read(field.name):
        return _type(field), Field(description=str(field.help_text) or None)
    return cast(Any, AdminOnly)[_type(field)], Field(description=f"{field.help_text} {ADMIN_ONLY_NOTE}".strip())


def _type(field: models.Field) -> Any:
    if isinstance(field, models.JSONField):
        found = JSON_TYPES.get(type(field.get_default()))
    else:
        found = next((python for kind, python in TYPES.items() if isinstance(field, kind)), None)
    if found is None:
        raise TypeError(f"The API has no type for {field}. Add one in {__name__}.")
    return found | None if field.null else found


def _adding(derived: dict[str, Any]) -> Callable[[S], S]:
    def decorate(schema: S) -> S:
        own = cast(type[BaseModel], schema).model_fields
        fields: dict[str, Any] = derived | {name: (info.annotation, copy(info)) for name, info in own.items()}
        # As the later base, this one sets the order of the fields.
        ordered = create_model(f"{schema.__name__}Fields", **fields)
        return cast(S, create_model(schema.__name__, __base__=(schema, ordered), __module__=schema.__module__))

    return decorate
