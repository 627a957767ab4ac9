"""The dialog that pushes a task's work, and the ways out of a failed commit, merge or push."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from kandev.git.failures import Failure
from kandev.review import drafting, fixing, pushing
from kandev.review.changes import Work
from kandev.tasks.models import Task
from kandev.web.board.new_task import PromptField
from kandev.web.http import Request, go, page
from kandev.web.rendering import EXACT_TEXT
from kandev.web.review.dialogs import WorkForm, failure_dialog, finished, work_dialog
from kandev.web.review.markers import ask_about_markers
from kandev.web.task.links import visible_task


class PushForm(WorkForm):
    title = forms.CharField(label="Pull request title", max_length=250)
    body = PromptField(label="Description", required=False, widget=forms.Textarea({"rows": 7}))
    branch = forms.CharField(label="Branch on the remote", max_length=250, widget=forms.TextInput(EXACT_TEXT))
    replace = forms.CharField(required=False, widget=forms.HiddenInput)  # drawn with the refusal that offers it
    utilities = drafting.PULL_REQUEST
    heading = "Push, and open a pull request"
    verb = "Push"
    shares_all_changes = pushes = True
    lead = "Commits what is uncommitted and pushes the branch. You then create the pull request on your forge."

    def __init__(self, data: Any, task: Task, suggested: dict[str, str]) -> None:
        super().__init__(data, task, suggested)
        ask_about_markers(self, task)

    def defaults(self, task: Task) -> dict[str, str]:
        return {"title": task.title, "branch": task.checkout.pushed_branch or task.checkout.branch}

    def facts(self, task: Task, work: Work) -> dict[str, Any]:
        return {"pull_request": pushing.preview_pull_request(task.checkout, work)}


def push(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, **entered: Any) -> HttpResponse:
        address = pushing.push(task.checkout, **entered)
        return page(request, "merging/pushed.html", {"task": task, "address": address}, "dialog")

    return work_dialog(request, task_id, PushForm, drafting.draft_pull_request, act)


@require_POST
def pull(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    try:
        count = len(pushing.pull(task.checkout))
    except Failure as failure:
        return failure_dialog(request, task, failure)
    brought = f"Brought in {count:,} commit{pluralize(count)}. Review the changes, then push again."
    return finished(request, task, brought if count else "This branch has all of the remote's commits.")


@require_POST
def fix(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    fixing.ask_to_fix(request.user, task, request.POST.get("fix", ""), request.POST.get("output", ""))
    return go(request, task.get_absolute_url())
