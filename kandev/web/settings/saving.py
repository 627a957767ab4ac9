"""One "Save changes" for a page: several forms in one `<form>`, saved all or nothing.

A form says how its changes are written, and a view says how to build the page's context from what is saved now:

    class NameForm(DraftForm):
        name = forms.CharField()

        def __init__(self, data, workspace):
            super().__init__(data, prefix=workspace.pk, initial={"name": workspace.name})
            self.workspace = workspace

        def apply(self, user):
            update_workspace(self.workspace, **self.changes)

    def view(request):
        def build(data):                       # called more than once: read the records in here
            return {"rows": [NameForm(data, workspace) for workspace in Workspace.objects.all()]}

        return saving_page(request, "settings/names.html", build)

Every `DraftForm` that is a value of the context, or in a list that is, takes part. The template has a partial `form`:

    {% block head %}{{ block.super }}{% include "settings/save_bar.html#head" %}{% endblock %}
    {% partialdef form inline %}
    <form id="draft" class="stack loose" method="post" autocomplete="off" novalidate data-draft
      data-live="workspace.updated">
      {% include "settings/save_bar.html#start" %}
      {% for row in rows %}{{ row.name.as_field_group }}{% endfor %}
      {% include "settings/save_bar.html#bar" %}
    </form>{% endpartialdef %}

The form is drawn again, with its drafts kept and nothing saved, on each event in `data-live`, when a control with
`data-redraw` changes, and by any `<button name="redraw" value="…">`. Give each row that may come or go an `id`.

Fields are slow to draw, so those in a `<details>` can wait until it is opened. One that is not drawn keeps its value.

    {% if row.prefix in unfolded %}…{% endif %}{% include "settings/save_bar.html#fold" with form=row %}
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect

from kandev.accounts.models import User
from kandev.core.drafts import KEEP_MINE, USE_SAVED, DraftMixin, lost_drafts
from kandev.errors import Refusal
from kandev.web.http import Request, refused
from kandev.web.settings.index import settings_page

Context = dict[str, Any]
Build = Callable[[QueryDict | None], Context]

REDRAW = "redraw"
UNFOLDED = "unfolded"
LOST = "Something that you changed was deleted elsewhere, and that change with it."


class DraftForm(DraftMixin, forms.Form):
    starts_unfolded = False

    def apply(self, user: User) -> None:
        """Write `self.changes`, which is not empty, through a service. A `Refusal` undoes the whole save."""
        raise NotImplementedError


@dataclass(frozen=True)
class Bar:
    """The save bar. `state` is `clean`, `unsaved`, `conflict`, `saved` or `failed`."""

    state: str = "clean"
    reasons: list[str] = field(default_factory=list)

    @property
    def explanation(self) -> str:
        return "\n".join(self.reasons)


def saving_page(request: Request, template: str, build: Build) -> HttpResponse:
    if request.method != "POST":
        context, bar = build(None), Bar()
    elif {REDRAW, KEEP_MINE, USE_SAVED} & set(request.POST):
        context, bar = _redraw(request.POST, build)
    else:
        context, bar = _save(request, build)
    if bar.state == "saved" and not request.htmx:
        messages.success(request, "Changes saved.")
        return redirect(request.get_full_path())
    unfolded = {*request.POST.getlist(UNFOLDED), request.POST.get(REDRAW)}
    unfolded |= {form.prefix for form in _forms_in(context) if form.has_draft or form.errors or form.starts_unfolded}
    response = settings_page(request, template, context | {"bar": bar, UNFOLDED: unfolded}, "form")
    return refused(response) if bar.state == "failed" else response


def _redraw(data: QueryDict, build: Build) -> tuple[Context, Bar]:
    context = build(data)
    parts = _forms_in(context)
    for form in parts:
        form.saving = False
        form.full_clean()
    drafted = [form for form in parts if form.has_draft]
    state = "conflict" if any(form.has_conflict for form in drafted) else "unsaved" if drafted else "clean"
    return context, Bar(state, [LOST] if lost_drafts(data, [*parts]) else [])


def _save(request: Request, build: Build) -> tuple[Context, Bar]:
    applying = None
    try:
        with transaction.atomic():
            context = build(request.POST)
            if reasons := _obstacles(request.POST, _forms_in(context)):
                return context, Bar("failed", reasons)
            for applying in _forms_in(context):
                if applying.has_draft:
                    applying.apply(request.user)
    except Refusal as refusal:
        if applying is None:
            raise
        return _refused(request.POST, build, applying, refusal)
    return build(None) if request.htmx else {}, Bar("saved")


def _obstacles(data: QueryDict, parts: list[DraftForm]) -> list[str]:
    reasons = [LOST] if lost_drafts(data, [*parts]) else []
    for form in parts:
        # A form that the user did not touch never stands in the way.
        if not form.is_valid() and form.has_draft:
            reasons += [str(error) for error in form.non_field_errors()]
            reasons += [f"{bound.label}: {error}" for bound in form for error in bound.errors]
    return reasons


def _refused(data: QueryDict, build: Build, failed: DraftForm, refusal: Refusal) -> tuple[Context, Bar]:
    # Build the forms again: the first ones have records whose writes were rolled back.
    context, _ = _redraw(data, build)
    for form in _forms_in(context):
        if (type(form), form.prefix) == (type(failed), failed.prefix) and refusal.field in form.fields:
            form.add_error(refusal.field, refusal.message)
            return context, Bar("failed", [f"{form[refusal.field].label}: {refusal.message}"])
    return context, Bar("failed", [refusal.message])


def _forms_in(context: Context) -> list[DraftForm]:
    items = [item for value in context.values() for item in (value if isinstance(value, list) else [value])]
    return list(dict.fromkeys(item for item in items if isinstance(item, DraftForm)))
