"""Loads the inputs of the profile rule, for real tasks and for the preview."""

import logging
from dataclasses import dataclass
from typing import Any

from django.db import DatabaseError
from django.db.models import QuerySet, Value

from kandev.accounts.models import User
from kandev.agents.models import AgentProfile
from kandev.errors import Conflict, Invalid
from kandev.preferences import services as preferences
from kandev.projects.models import WorkflowStep, Workspace
from kandev.tasks.caller import Caller
from kandev.tasks.models import Task
from kandev.tasks.profile_rule import PERSON, Choice, Holding, choose, choose_named, obstacle

logger = logging.getLogger(__name__)

BY_A_PERSON = "by a person"


def holding(holder: str, profile: AgentProfile | None) -> Holding:
    if profile is None:
        return Holding(holder)
    return Holding(holder, profile.pk, profile.name, profile.model, profile.problem)


def choose_at(step: WorkflowStep, policy: str, current: Holding | None = None) -> Choice:
    """Choose the profile for a new task in `step` that names none."""
    workflow, workspace = step.workflow, step.workflow.workspace
    holdings = {
        "current_task": current or Holding(),
        "workflow_step": holding(step.name, step.agent_profile),
        "workflow": holding(workflow.name, workflow.agent_profile),
        "workspace": holding(workspace.name, workspace.default_agent_profile),
    }
    return choose(policy, holdings)


def choose_for_person(step: WorkflowStep, picked: AgentProfile | None, named_by: str = BY_A_PERSON) -> Choice:
    return choose_named(holding(named_by, picked)) if picked else choose_at(_as_it_is_now(step), PERSON)


def choose_for_agent(caller: Caller, step: WorkflowStep, parent: Task | None, named: AgentProfile | None) -> Choice:
    if named:
        return choose_named(holding("by the agent that created the task", named))
    return choose_at(_as_it_is_now(step), _read_policy(caller.user), _current_task(caller, parent))


def require_for_person(choice: Choice) -> None:
    if not choice.usable:
        way_out = "Pick a profile for the task, or set a default profile under Settings → Workspaces."
        raise Invalid(f"{obstacle(choice)} {way_out}", code=_code(choice), field="agent_profile")


def require_for_agent(choice: Choice) -> None:
    if not choice.usable:
        setting = "repair that profile choice" if choice.winner else "set a default profile for the workspace"
        raise Invalid(
            f"No task was created. {obstacle(choice)} Either call again with an agent_profile_id from "
            f"list_agent_profiles_kandev, or ask the user to {setting} in Kandev's settings.",
            code=_code(choice),
        )


def as_task_fields(choice: Choice) -> dict[str, Any]:
    return {
        "agent_profile_id": choice.winner.profile_id if choice.winner else None,
        "profile_source": choice.source,
        "profile_trace": choice.trace,
        "profile_policy": choice.policy,
    }


@dataclass(frozen=True)
class Preview:
    """What a task that an agent creates in a workspace's first workflow would get."""

    workspace: Workspace
    step: WorkflowStep
    choice: Choice
    # The profile when the call has no current task, as from an outside client.
    without_current_task: Choice


def preview(user: User, policy: str) -> list[Preview]:
    """Return one preview per workspace, assuming a current task with a working profile."""
    some_task = Holding(profile_id="current")
    workspaces = (
        Workspace.objects.visible_to(user)
        .select_related("default_agent_profile")
        .prefetch_related("workflows__agent_profile", "workflows__steps__agent_profile")
    )
    rows = []
    for workspace in workspaces:
        workflow = next(iter(workspace.workflows.all()), None)
        if workflow and workflow.steps.all():
            step = workflow.start_step()
            rows.append(Preview(workspace, step, choose_at(step, policy, some_task), choose_at(step, policy)))
    return rows


def steps_to_show() -> QuerySet[WorkflowStep]:
    """Return steps for a read-only page. They are not reloaded for each profile choice."""
    return WorkflowStep.objects.select_related("agent_profile__agent").annotate(only_shown=Value(True))


def default_for_person(step: WorkflowStep) -> tuple[Choice, AgentProfile | None]:
    """Return the choice that the defaults give in this step, and its profile."""
    step = _as_it_is_now(step)
    choice, workflow = choose_at(step, PERSON), step.workflow
    profiles = (step.agent_profile, workflow.agent_profile, workflow.workspace.default_agent_profile)
    return choice, next((one for one in profiles if one and choice.winner and one.pk == choice.winner.profile_id), None)


def _as_it_is_now(step: WorkflowStep) -> WorkflowStep:
    if hasattr(step, "only_shown"):
        return step
    profiles = ("agent_profile", "workflow__agent_profile", "workflow__workspace__default_agent_profile")
    return WorkflowStep.objects.select_related(*profiles).get(pk=step.pk)


def _current_task(caller: Caller, parent: Task | None) -> Holding | None:
    current = parent or caller.task
    if current is None:
        return None
    runs = caller.session.agent_profile if caller.session and current == caller.task else current.agent_profile
    return holding(current.title, runs)


def _read_policy(user: User) -> str:
    try:
        return preferences.profile_default_of(user).value
    except DatabaseError as error:
        logger.exception("Could not read the Task Actions choice of %s", user)
        raise Conflict(
            "No task was created: Kandev could not read the user's Task Actions setting, and does not guess. "
            "Try again, or call with an agent_profile_id.",
            code="setting_unreadable",
        ) from error


def _code(choice: Choice) -> str:
    return "profile_unavailable" if choice.winner else "no_profile"
