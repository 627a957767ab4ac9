"""The dialogs that commit, merge and push a task's work."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from kandev.errors import Refusal
from kandev.git.merging import MergeConflict
from kandev.review import drafting, merging
from kandev.review.changes import changes_of
from kandev.tasks.models import Task
from kandev.web.board.new_task import PromptField
from kandev.web.http import Request, go, page, refusals_on, seen
from kandev.web.rendering import EXACT_TEXT
from kandev.web.task.links import visible_task


class CommitForm(forms.Form):
    message = PromptField(label="Commit message", required=False, widget=forms.Textarea({"rows": 7, "class": "code"}))
    utilities: tuple[str, ...] = drafting.COMMIT
    heading = verb = "Commit"

    def __init__(self, data: Any, task: Task, suggested: dict[str, str]) -> None:
        super().__init__(data, initial={"message": task.title} | suggested)
        self.lead = f"Commits everything that is uncommitted in {task.checkout.branch or 'your own checkout'}."


class MergeForm(CommitForm):
    strategy = forms.ChoiceField(
        label="How",
        choices=[("squash", "Squash into one commit"), ("merge", "Keep its commits, under a merge commit")],
        initial="squash",
        widget=forms.RadioSelect,
    )
    heading = "Merge"

    def __init__(self, data: Any, task: Task, suggested: dict[str, str]) -> None:
        super().__init__(data, task, suggested)
        self.verb = f"Merge into {task.checkout.base_branch}"
        self.lead = "Commits what is uncommitted, lands all of the work, and moves the card to the last step."


class PushForm(forms.Form):
    title = forms.CharField(label="Pull request title", max_length=250)
    body = PromptField(label="Description", required=False, widget=forms.Textarea({"rows": 7}))
    branch = forms.CharField(label="Branch on the remote", max_length=250, widget=forms.TextInput(EXACT_TEXT))
    utilities = drafting.PULL_REQUEST
    heading = "Push, and open a pull request"
    verb = "Push"
    lead = "Commits what is uncommitted and pushes the branch. You then create the pull request on your forge."

    def __init__(self, data: Any, task: Task, suggested: dict[str, str]) -> None:
        super().__init__(
            data,
            initial={"title": task.title, "branch": task.checkout.pushed_branch or task.checkout.branch} | suggested,
        )


def commit(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, message: str) -> HttpResponse:
        return _finished(request, task, f"Committed as {merging.commit(task.checkout, message)[:7]}.")

    return _dialog(request, task_id, CommitForm, partial(drafting.draft_commit, whole_branch=False), act)


def merge(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, message: str, strategy: str) -> HttpResponse:
        task = merging.merge(task.checkout, message, squash=strategy == "squash", seen=request.POST.get("seen", ""))
        return _finished(
            request, task, f"Merged into {task.checkout.base_branch} as {task.checkout.merged_commit[:7]}."
        )

    def what_lands(task: Task, form: forms.Form) -> dict[str, Any]:
        changes = None
        with suppress(Refusal):  # merging is then refused too, and says why
            changes = changes_of(task.checkout)
        return {"changes": changes, "seen": seen(request, form, changes.fingerprint if changes else "")}

    return _dialog(request, task_id, MergeForm, partial(drafting.draft_commit, whole_branch=True), act, what_lands)


def push(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, **entered: str) -> HttpResponse:
        return page(
            request, "merging/pushed.html", {"task": task, "address": merging.push(task.checkout, **entered)}, "dialog"
        )

    return _dialog(request, task_id, PushForm, drafting.draft_pull_request, act)


@require_POST
def update(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    try:
        updated = merging.update_from_base(task.checkout)
    except MergeConflict as conflict:
        return _conflict(request, task, conflict)
    return _finished(
        request, task, f"Updated from {task.checkout.base_branch}." if updated else "It is up to date already."
    )


@require_POST
def resolve(request: Request, task_id: str) -> HttpResponse:
    return go(
        request, merging.ask_to_resolve(request.user, visible_task(request, task_id).checkout).task.get_absolute_url()
    )


def _dialog(
    request: Request,
    task_id: str,
    form_class: type[CommitForm | PushForm],
    draft: Callable[..., drafting.Draft],
    act: Callable[..., HttpResponse],
    more: Callable[[Task, forms.Form], dict[str, Any]] = lambda task, form: {},
) -> HttpResponse:
    """A suggestion costs money, so the dialog asks for it with a POST once it is open."""
    task, posted = visible_task(request, task_id), request.method == "POST"
    if posted and "draft" in request.GET:
        drafted = draft(request.user, task)
        return render(
            request, "merging/form.html#fields", {"form": form_class(None, task, drafted.values), "draft": drafted}
        )
    form = form_class(request.POST if posted else None, task, {})
    if form.is_valid():
        with refusals_on(form):
            try:
                return act(task, **form.cleaned_data)
            except MergeConflict as conflict:
                return _conflict(request, task, conflict)
    suggest = not posted and bool(request.htmx) and drafting.can_draft(request.user, form.utilities)
    context = {"task": task, "form": form, "drafting": suggest, "unsent": task.comments.filter(sent_at=None).count()}
    return page(request, "merging/form.html", context | more(task, form), "dialog")


def _conflict(request: Request, task: Task, conflict: MergeConflict) -> HttpResponse:
    return page(request, "merging/conflict.html", {"task": task, "files": conflict.files}, "dialog")


def _finished(request: Request, task: Task, news: str) -> HttpResponse:
    messages.success(request, news)
    return go(request, f"/tasks/{task.pk}/changes/")
