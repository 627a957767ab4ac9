"""Puts a task in a step, without setting off the step's events."""

from django.db.models import Min

from kandev.board.models import Task, WorkflowStep
from kandev.conversations.states import store


def top_of(step: WorkflowStep) -> float:
    return (step.tasks.filter(archived_at=None).aggregate(top=Min("position"))["top"] or 0) - 1


def put_in(task: Task, step: WorkflowStep, *, own_profile: bool = False) -> None:
    """From here on the task runs on the step's profile if it names one, else, or if told so, on its own."""
    profile = None if own_profile else step.agent_profile
    repicked = task.profile_repicked and profile is None
    store(task, workflow_step=step, position=top_of(step), step_profile=profile, profile_repicked=repicked)
