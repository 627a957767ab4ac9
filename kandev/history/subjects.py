"""What the history follows. A field that nobody can edit, such as a probe's result, is not recorded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kandev.accounts.models import User
from kandev.agents import services as profiles
from kandev.agents.models import Agent, AgentProfile, ExecutorProfile
from kandev.core import records
from kandev.core.configurable import Configurable
from kandev.errors import Conflict
from kandev.history.models import Kind
from kandev.preferences.models import UserSettings
from kandev.preferences.services import update_settings
from kandev.projects import workflows
from kandev.projects.models import Repository, Workflow, WorkflowStep, Workspace
from kandev.utilities.models import BindingState, Utility
from kandev.utilities.services import update_utility

# Two values that are not one column: a utility's state with its profile, and the order of a workflow's steps.
BINDING, ORDER = "binding", "order"


@dataclass(frozen=True)
class Subject:
    model: type[records.Record]
    fields: list[str]
    update: Callable[..., object]  # (user, record, **changes)


def value_of(record: Any, field: str) -> Any:
    if field == BINDING:
        return [record.profile_binding_state, record.agent_profile_id]
    if field == ORDER:
        return list(record.steps.values_list("pk", flat=True))
    return getattr(record, field)


def _update(user: User, record: records.Record, **changes: Any) -> object:
    return records.update(record, **changes)


def _update_settings(user: User, settings: UserSettings, **changes: Any) -> object:
    return update_settings(settings.user, **changes)


def _update_utility(user: User, utility: Utility, **changes: Any) -> object:
    if BINDING in changes:
        state, changes["agent_profile_id"] = changes.pop(BINDING)
        if state == BindingState.UNCONFIGURED:
            raise Conflict(f"“{utility}” was unavailable before, which cannot be chosen. Give it a profile instead.")
    return update_utility(user, utility, **changes)


def _update_workflow(user: User, workflow: Workflow, **changes: Any) -> object:
    if ORDER not in changes:
        return records.update(workflow, **changes)
    return workflows.reorder_steps(workflow, changes[ORDER])


def _update_step(user: User, step: WorkflowStep, **changes: Any) -> object:
    from kandev.tasks.flow import change_step  # every command imports this module, and few need the tasks

    return change_step(step, **changes)


def _settings(model: type[Configurable], update: Callable[..., object]) -> Subject:
    return Subject(model, [field.attname for field in model.setting_fields()], update)


SUBJECTS = {
    Kind.SETTINGS: _settings(UserSettings, _update_settings),
    Kind.AGENT: Subject(Agent, ["name", "command"], profiles.update_agent),
    Kind.PROFILE: _settings(AgentProfile, profiles.update_profile),
    Kind.EXECUTOR_PROFILE: _settings(ExecutorProfile, profiles.update_executor_profile),
    Kind.UTILITY: Subject(Utility, ["name", "description", "prompt", "enabled", BINDING], _update_utility),
    Kind.WORKSPACE: _settings(Workspace, _update),
    Kind.REPOSITORY: _settings(Repository, _update),
    Kind.WORKFLOW: _settings(Workflow, _update_workflow),
    Kind.STEP: _settings(WorkflowStep, _update_step),
}
KINDS = {subject.model: kind for kind, subject in SUBJECTS.items()}
