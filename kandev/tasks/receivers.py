"""Keeps tasks in line with the settings that they depend on, whichever interface changes those."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from kandev.accounts.models import User
from kandev.core.live.events import publish
from kandev.preferences.models import UserSettings
from kandev.projects.models import Invitation, Workflow, WorkflowStep, Workspace
from kandev.projects.workflows import steps_reordered
from kandev.tasks import blockers, profile_choice
from kandev.tasks.models import Task, TaskState
from kandev.tasks.scheduling import settle

# For each model: the field that names a profile, and the lookup from a step to that model.
DEFAULTS: dict[type, tuple[str, str]] = {
    WorkflowStep: ("agent_profile", "pk"),
    Workflow: ("agent_profile", "workflow"),
    Workspace: ("default_agent_profile", "workflow__workspace"),
}


@receiver(steps_reordered)
@receiver(post_delete, sender=WorkflowStep)
@transaction.atomic
def last_step_may_have_changed(**_: Any) -> None:
    blockers.release_unblocked()


@receiver(post_save, sender=WorkflowStep)
def step_saved(update_fields: Collection[str] | None, created: bool, **_: Any) -> None:
    if not created and _may_change(update_fields, "position"):
        last_step_may_have_changed()


@receiver(post_delete, sender=User)
@receiver(post_delete, sender=Invitation)
def left_the_team(instance: User | Invitation, **_: Any) -> None:
    """Tell open pages. The event goes to everyone, so it names nobody."""
    publish(f"{instance._meta.model_name}.deleted", {})


@receiver([post_save, post_delete], sender=UserSettings)
@transaction.atomic
def limits_changed(instance: UserSettings, **_: Any) -> None:
    """Recheck the tasks that await approval, so that they continue once a limit is raised or removed."""
    for task in Task.objects.filter(owner=instance.user_id, state=TaskState.AWAITING_APPROVAL).order_by("state_since"):
        settle(task)


@receiver(post_save, sender=WorkflowStep)
@receiver(post_save, sender=Workflow)
@receiver(post_save, sender=Workspace)
def default_profile_changed(
    sender: type, instance: Any, update_fields: Collection[str] | None, created: bool, **_: Any
) -> None:
    """Update the profile shown on cards that follow the defaults and have never run."""
    field, lookup = DEFAULTS[sender]
    if created or not _may_change(update_fields, field):
        return
    unstarted = Task.objects.following_defaults().filter(latest_session=None)
    for step in WorkflowStep.objects.filter(Q(pk__in=unstarted.values("workflow_step")), **{lookup: instance.pk}):
        cards = unstarted.filter(workflow_step=step)
        cards.update(**profile_choice.as_task_fields(profile_choice.choose_for_person(step, None)))
        cards.exclude(step_profile=None).update(step_profile=step.agent_profile_id)


def _may_change(update_fields: Collection[str] | None, name: str) -> bool:
    return update_fields is None or name in update_fields or f"{name}_id" in update_fields
