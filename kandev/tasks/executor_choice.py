"""Chooses where a new task runs. Neither Task Actions nor the agent profile affects this."""

from typing import NamedTuple

from kandev.agents.models import ExecutorProfile, ExecutorType
from kandev.projects.models import Workspace
from kandev.tasks.models import Task


class ExecutorChoice(NamedTuple):
    executor_id: str
    executor_profile_id: str | None


def choose_executor(named: ExecutorProfile | None, current: Task | None, workspace: Workspace) -> ExecutorChoice:
    if current and not named:
        return ExecutorChoice(current.executor_id, current.executor_profile_id)
    if profile := named or workspace.default_executor_profile:
        return ExecutorChoice(profile.executor_id, profile.pk)
    return ExecutorChoice(ExecutorType.WORKTREE.value, None)
