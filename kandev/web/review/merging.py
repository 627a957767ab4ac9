"""The dialogs that commit and merge a task's work."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from kandev.git.failures import Failure
from kandev.git.merging import MergeConflict
from kandev.review import base_branch, drafting, merging, missing_base
from kandev.review.changes import Work
from kandev.review.merge_preview import preview_merge
from kandev.review.merge_records import MergeNotRecorded
from kandev.review.targets import merge_target
from kandev.tasks.models import Task
from kandev.web.board.new_task import PromptField
from kandev.web.http import Request, go
from kandev.web.review.dialogs import WorkForm, conflict_dialog, failure_dialog, finished, work_dialog
from kandev.web.review.markers import ask_about_markers
from kandev.web.task.links import visible_task


class CommitForm(WorkForm):
    message = PromptField(label="Commit message", required=False, widget=forms.Textarea({"rows": 7, "class": "code"}))
    utilities: tuple[str, ...] = drafting.COMMIT
    heading = verb = "Commit"

    def __init__(self, data: Any, task: Task, suggested: dict[str, str]) -> None:
        super().__init__(data, task, suggested)
        self.lead = f"Commits everything that is uncommitted in {task.checkout.branch or 'your own checkout'}."
        ask_about_markers(self, task, uncommitted=not self.shares_all_changes)

    def defaults(self, task: Task) -> dict[str, str]:
        return {"message": task.title}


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

    def facts(self, task: Task, work: Work) -> dict[str, Any]:
        return super().facts(task, work) | {"preview": preview_merge(task.checkout)}


def commit(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, **entered: Any) -> HttpResponse:
        return finished(request, task, f"Committed as {merging.commit(task.checkout, **entered)[:7]}.")

    return work_dialog(request, task_id, CommitForm, partial(drafting.draft_commit, whole_branch=False), act)


def merge(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, strategy: str, **entered: Any) -> HttpResponse:
        try:
            merged = merging.merge(task.checkout, squash=strategy == "squash", **entered).checkout
        except MergeNotRecorded as unrecorded:
            return finished(request, task, unrecorded.message, messages.WARNING)
        news = f"Merged into {merged.base_branch} as {merged.merged_commit[:7]}. {base_branch.merge_note(merged)}"
        return finished(request, task, news.strip())

    return work_dialog(request, task_id, MergeForm, partial(drafting.draft_commit, whole_branch=True), act)


@require_POST
def update(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    try:
        updated = merging.update_from_base(task.checkout, seen=request.POST.get("seen", ""))
    except MergeConflict as conflict:
        return conflict_dialog(request, task, conflict)
    except Failure as failure:
        return failure_dialog(request, task, failure)
    news = f"Updated from {task.checkout.base_branch}." if updated else "It is up to date already."
    return finished(request, task, news)


@require_POST
def replace_base(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    missing_base.replace_base(task.checkout, request.POST.get("branch", ""))
    return finished(request, task, f"The base branch is now {task.checkout.base_branch}.")


@require_POST
def resolve(request: Request, task_id: str) -> HttpResponse:
    return go(
        request, merging.ask_to_resolve(request.user, visible_task(request, task_id).checkout).task.get_absolute_url()
    )
