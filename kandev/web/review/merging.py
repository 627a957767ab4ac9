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

from kandev.core.urls import page_url
from kandev.errors import Refusal
from kandev.git.merging import MergeConflict
from kandev.review import drafting, merging
from kandev.review.merge_preview import merge_target
from kandev.review.merge_records import MergeNotRecorded
from kandev.review.shown import preview_push, with_base_commits, work_of
from kandev.tasks.models import Task
from kandev.web.board.new_task import PromptField
from kandev.web.http import Request, go, page, refusals_on, seen
from kandev.web.rendering import EXACT_TEXT
from kandev.web.task.links import visible_task


class CommitForm(forms.Form):
    message = PromptField(label="Commit message", required=False, widget=forms.Textarea({"rows": 7, "class": "code"}))
    utilities: tuple[str, ...] = drafting.COMMIT
    heading = verb = "Commit"
    shares_all_changes = False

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
    shares_all_changes = True

    def __init__(self, data: Any, task: Task, suggested: dict[str, str]) -> None:
        super().__init__(data, task, suggested)
        self.verb = f"Merge into {merge_target(task.checkout)}"
        self.lead = "Commits what is uncommitted, merges all of the work, and moves the card to the last step."


class PushForm(forms.Form):
    title = forms.CharField(label="Pull request title", max_length=250)
    body = PromptField(label="Description", required=False, widget=forms.Textarea({"rows": 7}))
    branch = forms.CharField(label="Branch on the remote", max_length=250, widget=forms.TextInput(EXACT_TEXT))
    utilities = drafting.PULL_REQUEST
    heading = "Push, and open a pull request"
    verb = "Push"
    shares_all_changes = True
    lead = "Commits what is uncommitted and pushes the branch. You then create the pull request on your forge."

    def __init__(self, data: Any, task: Task, suggested: dict[str, str]) -> None:
        super().__init__(
            data,
            initial={"title": task.title, "branch": task.checkout.pushed_branch or task.checkout.branch} | suggested,
        )


def commit(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, **entered: str) -> HttpResponse:
        return _finished(request, task, f"Committed as {merging.commit(task.checkout, **entered)[:7]}.")

    return _dialog(request, task_id, CommitForm, partial(drafting.draft_commit, whole_branch=False), act)


def merge(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, message: str, strategy: str, seen: str) -> HttpResponse:
        try:
            merged = merging.merge(task.checkout, message, squash=strategy == "squash", seen=seen).checkout
        except MergeNotRecorded as unrecorded:
            return _finished(request, task, unrecorded.message, messages.WARNING)
        return _finished(request, task, f"Merged into {merged.base_branch} as {merged.merged_commit[:7]}.")

    return _dialog(request, task_id, MergeForm, partial(drafting.draft_commit, whole_branch=True), act)


def push(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, **entered: str) -> HttpResponse:
        address = merging.push(task.checkout, **entered)
        return page(request, "merging/pushed.html", {"task": task, "address": address}, "dialog")

    return _dialog(request, task_id, PushForm, drafting.draft_pull_request, act)


@require_POST
def update(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    try:
        updated = merging.update_from_base(task.checkout, seen=request.POST.get("seen", ""))
    except MergeConflict as conflict:
        return _conflict(request, task, conflict)
    news = f"Updated from {task.checkout.base_branch}." if updated else "It is up to date already."
    return _finished(request, task, news)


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
) -> HttpResponse:
    """Show or submit a commit, merge or push dialog. A suggestion costs money, so it is requested by a later POST."""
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
                return act(task, seen=request.POST.get("seen", ""), **form.cleaned_data)
            except MergeConflict as conflict:
                return _conflict(request, task, conflict)
    suggest = not posted and bool(request.htmx) and drafting.can_draft(request.user, form.utilities)
    context = {"task": task, "form": form, "drafting": suggest, "unsent": task.comments.filter(sent_at=None).count()}
    return page(request, "merging/form.html", context | _shown(request, task, form), "dialog")


def _shown(request: Request, task: Task, form: forms.Form) -> dict[str, Any]:
    """What the dialog would act on, and the version that it sends."""
    with suppress(Refusal):  # the action is then refused too, and says why
        if work := work_of(task.checkout):
            # The files are those of the page behind the dialog. The base's commits are listed in the dialog itself.
            commits = preview_push(task.checkout, work).base_commits if isinstance(form, PushForm) else []
            version = with_base_commits(seen(request, form, work.version), commits)
            return {"work": work, "base_commits": commits, "seen": version}
    return {}


def _conflict(request: Request, task: Task, conflict: MergeConflict) -> HttpResponse:
    context = {"task": task, "target": merge_target(task.checkout), "files": conflict.files}
    return page(request, "merging/conflict.html", context, "dialog")


def _finished(request: Request, task: Task, news: str, level: int = messages.SUCCESS) -> HttpResponse:
    messages.add_message(request, level, news)
    return go(request, page_url("changes", task.pk))
