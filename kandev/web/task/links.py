"""What the views of a task and of its card share."""

from django.urls import reverse

from kandev.core.records import find
from kandev.tasks.models import Task
from kandev.web.http import Request


def visible_task(request: Request, task_id: str) -> Task:
    return find(Task.objects.visible_to(request.user), task_id)


def board_url(task: Task) -> str:
    """The board with this task's card in view."""
    step = task.workflow_step
    query = {"workspace": task.workspace_id, "workflow": step.workflow_id, "step": step.pk, "card": task.pk}
    return reverse("board", query=query)
