"""Forms that write only what their user changed, and never overwrite a newer value unasked.

Each field has three values: its baseline (what was saved when the page was drawn, which travels in a hidden input
beside the control), what is saved now (the form's `initial`), and what was submitted.

    class NameForm(DraftMixin, forms.Form): ...          # or a ModelForm, as in the admin

    with transaction.atomic():                           # so that nothing is saved between the check and the write
        form = NameForm(request.POST, initial={"name": record.name})
        if form.is_valid():
            update(record, **form.changes)

An untouched field takes the value saved now, so even a plain `ModelForm.save()` undoes nobody's work. A field changed
on both sides makes the form invalid, once: the form then drawn keeps the draft, and submitting it overwrites.
`{{ form.name }}` includes the baseline. A control that is drawn by hand needs `{{ form.name.baseline }}` beside it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from django import forms
from django.http import QueryDict
from django.utils.choices import flatten_choices
from django.utils.html import format_html
from django.utils.safestring import SafeString

BASELINE = "baseline:"
CONFLICT = "conflict:"
# Buttons with these names settle the conflict of the field that their value names.
KEEP_MINE = "keep-mine"
USE_SAVED = "use-saved"

CHECKED = "on"
SHOWN, WARNED = "shown", "warned"


@dataclass(frozen=True)
class FieldStatus:
    changed: bool = False
    conflict: str = ""  # SHOWN, or WARNED once a save was refused for it


def compare(*, baseline: str, saved: str, submitted: str, conflict: str = "") -> FieldStatus:
    """Return the status of one field. `conflict` is the conflict that the page already showed for it."""
    if submitted in (baseline, saved):
        return FieldStatus()
    return FieldStatus(changed=True, conflict=conflict if baseline == saved else SHOWN)


class DraftField(forms.BoundField):
    form: "DraftMixin"

    def __str__(self) -> SafeString:
        return format_html("{}{}", self.as_widget(), self.baseline)

    @property
    def baseline(self) -> str:
        if self.field.disabled:
            return ""
        hidden = '<input type="hidden" name="{}" value="{}">'
        html = format_html(hidden, BASELINE + self.html_name, _text(self.saved_data))
        if self.status.conflict:
            html += format_html(hidden, CONFLICT + self.html_name, self.status.conflict)
        return html

    @property
    def status(self) -> FieldStatus:
        return self.form.statuses.get(self.name, FieldStatus())

    @property
    def saved_label(self) -> str:
        """The saved value, in words."""
        text = _text(self.saved_data)
        if isinstance(self._widget, forms.CheckboxInput):
            return "On" if text else "Off"
        if choices := getattr(self._widget, "choices", None):
            pairs: list[tuple[Any, Any]] = list(flatten_choices(choices))
            labels = {str(value): str(label) for value, label in pairs}
            text = ", ".join(labels.get(value, value) for value in text.split("\n"))
        return text or "Empty"

    @cached_property
    def saved_data(self) -> dict[str, list[str]]:
        """What a browser would submit for the saved value."""
        return _as_submitted(self._widget, self.html_name, self.field.prepare_value(self.initial))

    @property
    def _widget(self) -> forms.Widget:
        # The admin wraps the widgets of related fields.
        return cast(forms.Widget, getattr(self.field.widget, "widget", self.field.widget))

    def judge(self, data: QueryDict) -> FieldStatus:
        name, saved = self.html_name, _text(self.saved_data)
        baseline = data.get(BASELINE + name)
        sent = {key: data.getlist(key) for key in self.saved_data}
        # A cleared checkbox sends nothing, and neither does a control that is disabled or was never drawn.
        cleared = baseline is not None and not self._widget.value_omitted_from_data(data, self.form.files, name)
        if self.field.disabled or not (any(sent.values()) or cleared) or data.get(USE_SAVED) == name:
            return FieldStatus()
        if isinstance(self._widget, forms.CheckboxInput):
            sent = {name: [CHECKED] if self._widget.value_from_datadict(data, self.form.files, name) else []}
        status = compare(
            baseline=saved if baseline is None else _lines(baseline),
            saved=saved,
            submitted=_text(sent),
            conflict=data.get(CONFLICT + name, ""),
        )
        # The choice was made against the value on the page, and does not cover one saved since.
        if data.get(KEEP_MINE) == name and _lines(baseline or "") == saved:
            return replace(status, conflict="")
        return status


class DraftMixin(forms.BaseForm):
    bound_field_class = DraftField
    # False for a form that is only being drawn again: its conflicts then show, but refuse nothing.
    saving = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.submitted = _as_query(self.data)
        self.statuses: dict[str, FieldStatus] = {}

    @property
    def changes(self) -> dict[str, Any]:
        """The cleaned values that the user changed. The form must be valid."""
        return {name: self.cleaned_data[name] for name, status in self.statuses.items() if status.changed}

    @property
    def has_draft(self) -> bool:
        return any(status.changed for status in self.statuses.values())

    @property
    def has_conflict(self) -> bool:
        return any(status.conflict for status in self.statuses.values())

    def full_clean(self) -> None:
        drafted = [field for field in self if isinstance(field, DraftField)] if self.is_bound else []
        self.data = data = self.submitted.copy()
        for field in drafted:
            self.statuses[field.name] = field.judge(self.submitted)
            for key, saved in field.saved_data.items():
                sent = data.pop(key, None) or []
                if values := sent if field.status.changed else saved:
                    data.setlist(key, [_lines(value) for value in values])
        super().full_clean()
        for field in drafted:
            if self.saving and field.status.conflict == SHOWN:
                self.statuses[field.name] = replace(field.status, conflict=WARNED)
                message = f"“{field.label}” was changed elsewhere to “{field.saved_label}”. Save again to replace that."
                self.add_error(None, forms.ValidationError(message, code="conflict"))


def lost_drafts(data: QueryDict, present: list[DraftMixin]) -> bool:
    """Whether the user changed a field that none of these forms has any more, as in a row that was deleted."""
    known = {field.html_name for form in present for field in form}
    for key in data:
        name = key.removeprefix(BASELINE)
        if name != key and name not in known:
            baseline = _lines(data.get(key, ""))
            if _text({name: data.getlist(name)}) != baseline and (name in data or baseline == CHECKED):
                return True
    return False


def _as_submitted(widget: forms.Widget, name: str, value: Any) -> dict[str, list[str]]:
    if isinstance(widget, forms.MultiWidget):
        endings = widget.widgets_names  # type: ignore[attr-defined]
        parts = zip(widget.widgets, endings, widget.decompress(value) or [], strict=True)
        return {name + end: _as_submitted(part, name, item)[name] for part, end, item in parts}
    if isinstance(widget, forms.CheckboxInput):
        return {name: [CHECKED] if widget.check_test(value) else []}
    if isinstance(widget, forms.PasswordInput) and not widget.render_value:
        return {name: [""]}
    shown: Any = widget.format_value(value)
    if isinstance(shown, list):
        return {name: shown}
    # A one-line input drops the line breaks of its value.
    return {name: [_lines(shown or "").replace("\n", "") if isinstance(widget, forms.TextInput) else shown or ""]}


def _as_query(data: Any) -> QueryDict:
    if isinstance(data, QueryDict):
        return data
    query = QueryDict(mutable=True)
    for key, value in data.items():
        query.setlist(key, [str(item) for item in value] if isinstance(value, list) else [str(value)])
    return query


def _text(data: dict[str, list[str]]) -> str:
    return _lines("\n".join(value for values in data.values() for value in sorted(values)))


def _lines(text: str) -> str:
    """Normalise line breaks, which browsers submit as CRLF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
