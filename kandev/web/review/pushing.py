"""The dialog that pushes a task's work."""

from django import forms
from django.http import HttpResponse

from kandev.review import drafting, pushing
from kandev.tasks.models import Task
from kandev.web.board.new_task import PromptField
from kandev.web.http import Request, page
from kandev.web.rendering import EXACT_TEXT
from kandev.web.review.dialogs import WorkForm, work_dialog


class PushForm(WorkForm):
    title = forms.CharField(label="Pull request title", max_length=250)
    body = PromptField(label="Description", required=False, widget=forms.Textarea({"rows": 7}))
    branch = forms.CharField(label="Branch on the remote", max_length=250, widget=forms.TextInput(EXACT_TEXT))
    utilities = drafting.PULL_REQUEST
    heading = "Push, and open a pull request"
    verb = "Push"
    shares_all_changes = pushes = True
    lead = "Commits what is uncommitted and pushes the branch. You then create the pull request on your forge."

    def defaults(self, task: Task) -> dict[str, str]:
        return {"title": task.title, "branch": task.checkout.pushed_branch or task.checkout.branch}


def push(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, **entered: str) -> HttpResponse:
        address = pushing.push(task.checkout, **entered)
        return page(request, "merging/pushed.html", {"task": task, "address": address}, "dialog")

    return work_dialog(request, task_id, PushForm, drafting.draft_pull_request, act)
