from typing import Any

from django import forms
from django.db import models

from kandev.agents.models import AgentProfile
from kandev.core.drafts import DraftMixin
from kandev.errors import Refusal


class RecordForm(DraftMixin, forms.ModelForm):
    """A form that only parses. The service that it calls validates, as it does for the pages and the API."""

    # Why the service refused this submission, when the form is drawn again to say so.
    refusal: Refusal | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {**forms.model_to_dict(self.instance, list(self.fields)), **self.initial}
        for name, field in self.fields.items():
            if isinstance(field, forms.ModelChoiceField) and getattr(field.queryset, "model", None) is AgentProfile:
                field.widget.choices = _profile_choices(self.initial.get(name))
                # That button looks as if it cleared the choice, but would delete the profile.
                field.widget.can_delete_related = False

    def clean(self) -> None:
        if refusal := self.refusal:
            self.add_error(refusal.field if refusal.field in self.fields else None, refusal.message)

    def values(self) -> dict[str, Any]:
        """Everything for a new record, and only what the user changed for a stored one."""
        values = self.cleaned_data if self.instance._state.adding else self.changes
        return {name: self._storable(name, value) for name, value in values.items()}

    def _storable(self, name: str, value: Any) -> Any:
        field = self.fields[name]
        if isinstance(field, forms.JSONField) and value in field.empty_values:
            return self.instance._meta.get_field(name).get_default()
        return value


def parsing_only(form: type[RecordForm], model: type[models.Model]) -> type[RecordForm]:
    """Return the form with its fields declared explicitly, and the model's fields excluded.

    Django then neither validates the record nor changes it. It would validate every field, so a profile that was
    deleted since would block a change to any other field.
    """
    meta = type("Meta", (), {"model": model, "exclude": [field.name for field in model._meta.get_fields()]})
    return type(form.__name__, (form,), {**form.base_fields, "Meta": meta})


def _profile_choices(named: str | None) -> list[tuple[str, str]]:
    """The live profiles, and the one that is named even if it is deleted."""
    profiles = AgentProfile.objects.live() | AgentProfile.objects.filter(pk=named)
    return [("", "None"), *((profile.pk, _label(profile)) for profile in profiles)]


def _label(profile: AgentProfile) -> str:
    return f"{profile.label} ({profile.problem})" if profile.problem else profile.label
