"""What the dialogs that commit, merge and push share."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from kandev.core.urls import page_url
from kandev.errors import Refusal
from kandev.git.failures import Failure
from kandev.git.hooks import hook_warnings
from kandev.git.merging import MergeConflict
from kandev.review import drafting
from kandev.review.changes import Work, work_of
from kandev.review.shown import preview_push, with_base_commits
from kandev.review.targets import merge_target
from kandev.tasks.models import Task
from kandev.web.http import Request, go, page, refusals_on, refused, seen
from kandev.web.review.base_branch import notice_facts
from kandev.web.task.links import visible_task

KEPT_TEXT = "kept_dialog_text"
TYPED = ("message", "strategy", "title", "body", "branch")  # what a person agreed to is asked again


class WorkForm(forms.Form):
    """The fields of a dialog, and what it says and shows."""

    utilities: tuple[str, ...] = ()
    shares_all_changes = False
    pushes = False

    def __init__(self, data: Any, task: Task, suggested: dict[str, str]) -> None:
        super().__init__(data, initial=self.defaults(task) | suggested)

    def defaults(self, task: Task) -> dict[str, str]:
        return {}

    def facts(self, task: Task, work: Work) -> dict[str, Any]:
        """What else the dialog shows."""
        return notice_facts(task, fetch=not self.is_bound) if self.shares_all_changes else {}


def work_dialog(
    request: Request,
    task_id: str,
    form_class: type[WorkForm],
    draft: Callable[..., drafting.Draft],
    act: Callable[..., HttpResponse],
) -> HttpResponse:
    """Show or submit a commit, merge or push dialog. A suggestion costs money, so it is requested by a later POST."""
    task, posted = visible_task(request, task_id), request.method == "POST"
    if posted and "draft" in request.GET:
        drafted = draft(request.user, task)
        return render(
            request, "merging/form.html#fields", {"form": form_class(None, task, drafted.values), "draft": drafted}
        )
    name, failure = f"{form_class.__name__} {task.pk}", None
    kept = request.session.get(KEPT_TEXT, {}).get(name, {})
    form = form_class(request.POST if posted else None, task, kept)
    if form.is_valid():
        with refusals_on(form):
            try:
                response = act(task, seen=request.POST.get("seen", ""), **form.cleaned_data)
            except (MergeConflict, Failure) as error:
                # The way out leads away from the dialog, and the person will come back to it.
                request.session[KEPT_TEXT] = {
                    name: {key: form.cleaned_data[key] for key in TYPED if key in form.fields}
                }
                if isinstance(error, MergeConflict):
                    return conflict_dialog(request, task, error)
                failure = error
            else:
                if kept:
                    del request.session[KEPT_TEXT]
                return response
    suggest = not (posted or kept) and bool(request.htmx) and drafting.can_draft(request.user, form.utilities)
    context = {"task": task, "form": form, "drafting": suggest, "kept": kept, "failure": failure}
    context |= {"unsent": task.comments.filter(sent_at=None).count()} | _shown(request, task, form)
    response = page(request, "merging/form.html", context, "dialog")
    return refused(response, failure.code) if failure else response


def _shown(request: Request, task: Task, form: WorkForm) -> dict[str, Any]:
    """What the dialog would act on, and the version that it sends."""
    with suppress(Refusal):  # the action is then refused too, and says why
        if work := work_of(task.checkout):
            # The files are those of the page behind the dialog. The base's commits are listed in the dialog itself.
            commits = preview_push(task.checkout, work).base_commits if form.pushes else []
            version = with_base_commits(seen(request, form, work.version), commits)
            facts = form.facts(task, work) | {"hook_warnings": hook_warnings(work.folder)}
            return {"work": work, "base_commits": commits, "seen": version} | facts
    return {}


def conflict_dialog(request: Request, task: Task, conflict: MergeConflict) -> HttpResponse:
    context = {"task": task, "target": merge_target(task.checkout), "files": conflict.files}
    return refused(page(request, "merging/conflict.html", context, "dialog"), "conflict")


def failure_dialog(request: Request, task: Task, failure: Failure) -> HttpResponse:
    """Show the failure of an action that has no dialog of its own."""
    return refused(page(request, "merging/failed.html", {"task": task, "failure": failure}, "dialog"), failure.code)


def finished(request: Request, task: Task, news: str, level: int = messages.SUCCESS) -> HttpResponse:
    messages.add_message(request, level, news)
    return go(request, page_url("changes", task.pk))
