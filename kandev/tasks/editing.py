"""Changes to a task's own fields."""

from typing import Any

from django.db import transaction

from kandev.board.models import Task
from kandev.core import records
from kandev.profiles.models import AgentProfile
from kandev.tasks import profile_choice, running
from kandev.tasks.profile_choice import BY_A_PERSON


@transaction.atomic
def update_task(task: Task, *, named_by: str = BY_A_PERSON, **changes: Any) -> Task:
    """Change `title`, `description` or `agent_profile_id`. A new profile applies from the next turn."""
    task = running.locked(task)
    if "agent_profile_id" in changes:
        profile_id = changes.pop("agent_profile_id") or None
        if profile_id != task.agent_profile_id or task.step_profile:
            changes |= _profile_fields(task, profile_id, named_by)
    return records.update(task, **changes)


def _profile_fields(task: Task, profile_id: str | None, named_by: str) -> dict[str, Any]:
    picked = records.find(AgentProfile.objects.all(), profile_id) if profile_id else None
    choice = profile_choice.choose_for_person(task.workflow_step, picked, named_by)
    if picked or task.latest_session_id:
        profile_choice.require_for_person(choice)
    return profile_choice.as_task_fields(choice) | {"step_profile": None, "profile_repicked": bool(picked)}
