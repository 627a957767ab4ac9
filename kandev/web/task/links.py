"""What the views of a task and of its card share."""

from django.urls import reverse

from kandev.core.records import find
from kandev.sessions.models import Ending
from kandev.tasks.models import Task
from kandev.tasks.opening import is_step_prompt_due
from kandev.web.http import Request

AGAIN: dict[str, str] = {Ending.FAILED: "Retry", Ending.STOPPED: "Resume", Ending.INTERRUPTED: "Resume"}


def visible_task(request: Request, task_id: str) -> Task:
    return find(Task.objects.visible_to(request.user), task_id)


def board_url(task: Task) -> str:
    step = task.workflow_step
    return reverse("board", query={"workspace": task.workspace_id, "workflow": step.workflow_id, "step": step.pk})


def start_label(task: Task) -> str:
    """Nothing once a turn has ended well: the next step is then a message."""
    session = task.latest_session
    return "Start" if session is None or is_step_prompt_due(task) else AGAIN.get(session.ending, "")
