"""The checkbox with which a person agrees to conflict markers, in the dialogs that commit, merge and push."""

from contextlib import suppress

from django import forms

from kandev.errors import Refusal
from kandev.git.command import named
from kandev.review.changes import work_of
from kandev.review.shown import conflict_markers
from kandev.tasks.models import Task

FIELD = "allow_conflict_markers"


def ask_about_markers(form: forms.Form, task: Task, *, uncommitted: bool = False) -> None:
    """Add the checkbox to the form if the work, or only its uncommitted part, has conflict markers."""
    with suppress(Refusal):  # the action is then refused too, and says why
        if (work := work_of(task.checkout)) and (files := conflict_markers(work, uncommitted=uncommitted)):
            form.fields[FIELD] = forms.BooleanField(
                label=f"The conflict markers in {named(files)} are meant to be there",
                help_text="Lines such as <<<<<<< are usually left over from a conflict that was not resolved.",
                required=False,
            )
            form.initial[FIELD] = False
