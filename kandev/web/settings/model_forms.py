"""Forms made from a model's settings.

    class ExecutorForm(RecordForm):
        model = ExecutorProfile
        widgets = {"prepare_script": forms.Textarea({"rows": 5})}

It is no `ModelForm`, which would validate fields that the user did not touch, and change the record before a service
has seen it. A field that the class declares is added, or replaces the model's field of that name.
"""

import shlex
from collections.abc import Collection, Mapping
from copy import deepcopy
from functools import cache
from typing import Any, ClassVar

from django import forms
from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator
from django.db import models
from django.http import QueryDict
from django.utils.text import capfirst

from kandev.accounts.models import User
from kandev.agents.validators import validate_command_line
from kandev.core.configurable import Configurable
from kandev.core.numbers import number_options
from kandev.executors.arguments import split_arguments
from kandev.web.choices import NO_LONGER_OFFERED
from kandev.web.rendering import EXACT_TEXT
from kandev.web.settings.saving import DraftForm


class ArgumentsField(forms.Field):
    """A list of strings, typed on one line with a shell's quoting."""

    widget = forms.TextInput(EXACT_TEXT)

    def prepare_value(self, value: Any) -> Any:
        return shlex.join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        validate_command_line(value or "")
        return split_arguments(value or "")


class LinesField(forms.CharField):
    """Text that is kept as typed, apart from the CRLF that browsers submit."""

    def to_python(self, value: Any) -> str:
        return (value or "").replace("\r\n", "\n")


class RecordForm(DraftForm):
    model: ClassVar[type[Configurable]]
    # A form has every setting, unless it names those that it has or those that are edited in another way.
    only: ClassVar[Collection[str] | None] = None
    without: ClassVar[Collection[str]] = ()
    widgets: ClassVar[dict[str, forms.Widget]] = {}

    def __init__(self, data: QueryDict | None, record: Any, user: User, *, prefix: str | None = None) -> None:
        derived = {
            name: field
            for name, field in self.model_fields().items()
            if user.is_staff or self.model.members_change(name)
        }
        super().__init__(data, prefix=prefix, initial=forms.model_to_dict(record, list(derived)))
        self.record = record
        self.fields = deepcopy(derived) | self.fields

    @classmethod
    @cache
    def model_fields(cls) -> dict[str, forms.Field]:
        fields = [field for field in cls.model.setting_fields() if cls.only is None or field.name in cls.only]
        return {
            field.name: form_field(field, cls.widgets.get(field.name))
            for field in fields
            if field.name not in cls.without
        }

    def offer_records(
        self, name: str, records: Mapping[str, Any], choices: Any, widget: forms.Widget | None = None
    ) -> None:
        """Fill a reference's picker from records that the page has read already, so that it costs no query."""
        field = self.fields[name]
        self.fields[name] = forms.TypedChoiceField(
            label=field.label,
            help_text=field.help_text,
            required=field.required,
            choices=choices,
            coerce=records.get,
            empty_value=None,
            widget=widget,
            error_messages=NO_LONGER_OFFERED,
        )


def form_field(field: models.Field, widget: forms.Widget | None = None) -> forms.Field:
    """The field with its model's label, help text and validators."""
    # The form field has validators of its own for these limits.
    limits = MaxLengthValidator | MinValueValidator | MaxValueValidator
    options: dict[str, Any] = {"validators": [check for check in field.validators if not isinstance(check, limits)]}
    if isinstance(field, models.JSONField) and isinstance(field.get_default(), list):
        label = capfirst(field.verbose_name)
        return ArgumentsField(
            label=label, help_text=field.help_text, required=not field.blank, widget=widget, **options
        )
    if field.choices:
        message = "That is not one of the choices. Pick one of them."
        options["error_messages"] = dict.fromkeys(["required", "invalid_choice"], message)
    elif isinstance(field, models.IntegerField):
        options |= _whole_number(field)
    elif isinstance(field, models.TextField):
        options["form_class"] = LinesField
    if widget:
        options["widget"] = widget
    made = field.formfield(**number_options(field) | options)
    assert made
    return made


def _whole_number(field: models.IntegerField) -> dict[str, Any]:
    least = max(check.limit_value for check in field.validators if isinstance(check, MinValueValidator))
    most = min(check.limit_value for check in field.validators if isinstance(check, MaxValueValidator))
    message = f"Enter a whole number from {least:,} to {most:,}."
    return {
        "min_value": least,
        "max_value": most,
        "error_messages": dict.fromkeys(["required", "min_value", "max_value"], message),
    }
