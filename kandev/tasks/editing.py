"""Changes to a task's own fields."""

from typing import Any

from django.db import transaction

from kandev.accounts.models import User
from kandev.agents.models import AgentProfile
from kandev.checkouts import folders
from kandev.core import records
from kandev.errors import Conflict
from kandev.tasks import activity, owners, profile_choice, rights
from kandev.tasks.models import ActivityKind, Task
from kandev.tasks.placement import place_again
from kandev.tasks.profile_choice import BY_A_PERSON
from kandev.tasks.scheduling import locked, settle


def update_task(task: Task, *, user: User | None = None, **changes: Any) -> Task:
    """Change `title`, `description`, `agent_profile_id`, `owner_id`, `repository_id` or `base_branch` for a person.

    A new profile applies from the next turn. The last two fields run git, so change them outside a transaction.
    """
    where = None
    if changes.keys() & {"repository_id", "base_branch"}:
        where = place_again(
            task, changes.pop("repository_id", task.checkout.repository_id), changes.pop("base_branch", None)
        )
    with transaction.atomic():
        task = locked(task)
        if where:
            _require_no_folder(task)
            records.update(task.checkout, **where.git_fields(task.parent))
        if "owner_id" in changes:
            assert user
            owners.reassign(user, task, changes.pop("owner_id"))
        settle(change_fields(task, changes))
        return task


def change_fields(task: Task, changes: dict[str, Any], *, named_by: str = BY_A_PERSON) -> Task:
    """Change a locked task's title, prompt or profile. The caller then settles it."""
    changes = dict(changes)
    if "agent_profile_id" in changes:
        profile_id = changes.pop("agent_profile_id") or None
        if profile_id != task.agent_profile_id or task.step_profile or task.follows_defaults:
            changes |= _pick_profile(task, profile_id, named_by)
    return records.update(task, **changes)


def _require_no_folder(task: Task) -> None:
    if folders.has_folder(task.checkout):
        raise Conflict(
            "This task already has a folder, so its repository and base branch stay. Duplicate it, and edit the copy.",
            code="has_folder",
        )
    if task.busy:
        raise Conflict("This task is starting. Stop it before you change where it works.", code="already_running")


def _pick_profile(task: Task, profile_id: str | None, named_by: str) -> dict[str, Any]:
    picked = records.find(AgentProfile.objects.all(), profile_id) if profile_id else None
    choice = profile_choice.choose_for_person(task.workflow_step, picked, named_by)
    if picked or task.latest_session_id:
        profile_choice.require_for_person(choice)
    if picked:
        activity.record(task, ActivityKind.PROFILE_PICKED)
    if picked and named_by == BY_A_PERSON:
        rights.allow_profile(task, picked)
    return profile_choice.as_task_fields(choice) | {"step_profile": None}
