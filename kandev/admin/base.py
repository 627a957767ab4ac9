"""What the sections share: writes that go through services, and records that can only be read."""

from collections.abc import Collection
from typing import Any, cast

from django import forms
from django.contrib import admin
from django.db import models
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from kandev.accounts.models import User
from kandev.admin import json_text
from kandev.admin.forms import RecordForm, parsing_only
from kandev.core import records
from kandev.core.numbers import number_options
from kandev.errors import Refusal


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def link_to_list(model: type[models.Model], text: str, **lookups: object) -> str:
    address = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist", query=lookups)
    return format_html('<a href="{}">{}</a>', address, text)


class RecordAdmin(admin.ModelAdmin):
    """Saves through `create` and `update`. A section overrides them where its records have a service."""

    form = RecordForm
    # Chosen when the record is added, and read-only from then on.
    fixed_fields: Collection[str] = ()
    formfield_overrides = {
        models.JSONField: {
            "widget": forms.Textarea({"rows": 3, "class": "vLargeTextField"}),
            "decoder": json_text.BoundedDecoder,
            "error_messages": {"invalid": json_text.INVALID},
        }
    }

    def create(self, user: User, values: dict[str, Any]) -> Any:
        return records.create(self.model(**values))

    def update(self, user: User, record: Any, changes: dict[str, Any]) -> Any:
        return records.update(record, **changes)

    def relate(self, user: User, record: Any, name: str, related: list[Any]) -> None:
        """Save a many-to-many field."""
        getattr(record, name).set(related)

    def formfield_for_dbfield(self, db_field: models.Field, request: HttpRequest, **kwargs: Any) -> Any:
        return super().formfield_for_dbfield(db_field, request, **number_options(db_field) | kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*self.readonly_fields, *(self.fixed_fields if obj else ())]

    def before_write(self, request: HttpRequest, object_id: str | None) -> dict[str, Any]:
        """Run slow checks before the write lock is taken. The values that this returns replace the form's."""
        return {}

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        try:
            if request.method == "POST":
                request.checked = self.before_write(request, object_id)  # type: ignore[attr-defined]
            return super().changeform_view(request, object_id, *args, **kwargs)
        except Refusal as refusal:
            # Django cannot go back from saving to the form. The write is rolled back, and a second pass draws it.
            request.refusal = refusal  # type: ignore[attr-defined]
            return super().changeform_view(request, object_id, *args, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        made: Any = super().get_form(request, obj, change=change, **kwargs)
        if not issubclass(made, RecordForm):  # Django's own, for a new user
            return made
        form = parsing_only(made, self.model)
        form.refusal = getattr(request, "refusal", None)
        return form

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        values = form.values() | request.checked  # type: ignore[attr-defined]
        sets = {field.name: values.pop(field.name) for field in self.opts.many_to_many if field.name in values}
        user = user_of(request)
        record = self.update(user, form.instance, values) if change else self.create(user, values)
        for name, members in sets.items():
            # A service may have put in members of its own, such as who made the record.
            self.relate(user, record, name, [*members, *([] if change else getattr(record, name).all())])
        return record

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """Do nothing: `save_form` has saved the record."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Do nothing: `save_form` has saved the relations."""

    def construct_change_message(self, request: HttpRequest, form: Any, formsets: Any, add: bool = False) -> Any:
        if add:
            return [{"added": {}}]
        return [{"changed": {"fields": [str(form[name].label) for name in form.changes]}}] if form.changes else []

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        """Delete the records one at a time, so that each deletion is announced."""
        for record in queryset:
            self.delete_model(request, record)


class ExplainedDeletion(admin.ModelAdmin):
    """Confirms a deletion with what it means, instead of Django's list of related rows."""

    delete_confirmation_template = delete_selected_confirmation_template = "admin/explained_deletion.html"

    def consequences(self, record: Any) -> list[str]:
        raise NotImplementedError

    def obstacle(self, record: Any) -> str:
        return ""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        explained = [{"record": record, "consequences": self.consequences(record)} for record in objs]
        return explained, {}, set(), [obstacle for record in objs if (obstacle := self.obstacle(record))]


class NotEditable(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReadOnly(NotEditable):
    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
