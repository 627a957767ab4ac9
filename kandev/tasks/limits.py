"""Applies the limits on what agents start. Call these inside the write that they guard."""

from dataclasses import replace

from kandev.agents.launch.spec import PLAN_MODE
from kandev.agents.models import AgentProfile, ExecutorType
from kandev.errors import Forbidden
from kandev.preferences.services import limits_of
from kandev.tasks.caller import Caller
from kandev.tasks.limit_rule import UNKNOWN, Rights, gains, spawn_refusal, start_hold
from kandev.tasks.models import ProfileSource, Task
from kandev.tasks.profile_choice import choose_for_agent
from kandev.tasks.steps import modes_on_entering


def require_room_under(creator: Task) -> None:
    limits = limits_of(creator.owner)
    refusal = spawn_refusal(
        depth=creator.depth + 1,
        max_depth=limits.max_spawn_depth,
        tree_size=Task.objects.filter(root_id=creator.tree_id).count(),
        max_tree_size=limits.max_spawned_tasks,
    )
    if refusal:
        raise Forbidden(refusal, code="limit_reached")


def auto_start_hold(task: Task) -> str:
    """Why an agent may not start this task unasked, for the number that agents have started in its family."""
    if task.agent_started or task.attended or not task.root_id:
        return ""
    started = Task.objects.filter(root_id=task.root_id, agent_started=True).count()
    return start_hold(started=started, max_started=limits_of(task.owner).max_auto_started_tasks)


def rights_hold(caller: Caller, task: Task) -> str:
    """Why a person must agree before the task runs as it now would, when an agent's arguments led to that."""
    session, profile = caller.session, task.active_profile
    if session is None or profile is None:
        return ""
    mine = _rights(session.agent_profile, session.chosen_mode or session.mode, planning=session.planning)
    wanted = _rights(profile, task.step_mode or profile.mode, planning=task.planning)
    mine = replace(mine, auto_approve=session.auto_approve and not session.planning)
    usual = _usual_rights(caller, task)
    found = [] if usual and not gains(usual, wanted) else gains(mine, wanted)
    # A step's mode or plan mode ends with the step, and the profile's own rights come out again.
    if not (found or usual or profile == session.agent_profile):
        my_own = _rights(session.agent_profile, session.chosen_mode or session.agent_profile.mode, planning=False)
        found = gains(
            replace(my_own, auto_approve=session.auto_approve), _rights(profile, profile.mode, planning=False)
        )
    reasons = []
    if found:
        reasons.append(f"The profile “{profile.name}” {' and '.join(found)}, unlike the agent that asked for it.")
    if task.executor_id == ExecutorType.LOCAL and session.task.executor_id != ExecutorType.LOCAL:
        reasons.append("It would work in your own checkout, unlike the agent that asked for it.")
    return " ".join(reasons)


def _usual_rights(caller: Caller, task: Task) -> Rights | None:
    """Those of a task that the agent creates with no arguments, if the user's own defaults give it this profile."""
    assert caller.task
    if task == caller.task or task.profile_source == ProfileSource.EXPLICIT:
        return None
    step, profile = caller.task.workflow_step.workflow.start_step(), task.active_profile
    usual = choose_for_agent(caller, step, None, None).winner
    if usual is None or profile is None or usual.profile_id != profile.pk:
        return None
    modes = modes_on_entering(step)
    return _rights(profile, modes["step_mode"] or profile.mode, planning=modes["planning"])


def _rights(profile: AgentProfile, mode: str, *, planning: bool) -> Rights:
    entry = profile.agent.entry
    asks = bool(entry and entry.can_be_made_to_ask)
    if planning:
        return Rights(profile.agent_id, PLAN_MODE, -UNKNOWN, auto_approve=False, asks=asks)
    if not mode:
        freedom = 0
    elif entry and mode in entry.modes:
        freedom = entry.freedom(mode) - entry.freedom("")
    else:
        freedom = UNKNOWN
    return Rights(profile.agent_id, mode, freedom, profile.auto_approve, asks)
