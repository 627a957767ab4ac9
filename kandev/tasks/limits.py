"""Applies the limits on what agents start. Call these inside the write that they guard."""

from kandev.board.models import Task
from kandev.conversations.models import Session
from kandev.errors import Forbidden
from kandev.preferences.services import limits_of
from kandev.profiles.models import Agent, AgentProfile, ExecutorType
from kandev.tasks.limit_rule import UNKNOWN, Rights, gains, spawn_refusal, start_hold


def require_room_under(creator: Task) -> None:
    limits = limits_of(creator.owner)
    refusal = spawn_refusal(
        depth=creator.depth + 1,
        max_depth=limits.max_spawn_depth,
        family_size=Task.objects.filter(root_id=creator.family_id).count(),
        max_family_size=limits.max_spawned_tasks,
    )
    if refusal:
        raise Forbidden(refusal, code="limit_reached")


def auto_start_hold(task: Task) -> str:
    """Why an agent may not start this task unasked, for the number that agents have started in its family."""
    if task.agent_started or task.attended or not task.root_id:
        return ""
    started = Task.objects.filter(root_id=task.root_id, agent_started=True).count()
    return start_hold(started=started, max_started=limits_of(task.owner).max_auto_started_tasks)


def profile_hold(caller: Session, profile: AgentProfile) -> str:
    mine = _rights(caller.agent_profile.agent, caller.chosen_mode or caller.mode, caller.auto_approve)
    found = gains(mine, _rights(profile.agent, profile.mode, profile.auto_approve))
    if not found:
        return ""
    return f"The profile “{profile.name}” {' and '.join(found)}, unlike the agent that asked for it."


def executor_hold(caller: Session, executor_id: str) -> str:
    if executor_id == ExecutorType.LOCAL and caller.task.executor_id != ExecutorType.LOCAL:
        return "It would work in your own checkout, unlike the agent that asked for it."
    return ""


def _rights(agent: Agent, mode: str, auto_approve: bool) -> Rights:
    entry = agent.entry
    if not mode:
        freedom = 0
    elif entry and mode in entry.modes:
        freedom = entry.freedom(mode) - entry.freedom("")
    else:
        freedom = UNKNOWN
    return Rights(agent.pk, mode, freedom, auto_approve)
