"""Requires a person's approval where an agent's call leads to more rights than that agent has.

Call these inside the write that they guard.
"""

from dataclasses import asdict, replace

from kandev.agents.effects import unranked_rights
from kandev.agents.launch.spec import PLAN_MODE
from kandev.agents.models import AgentProfile, ExecutorType
from kandev.core.records import store
from kandev.sessions.models import Session
from kandev.tasks import steps
from kandev.tasks.caller import Caller
from kandev.tasks.limit_rule import UNKNOWN, Access, Rights, rights_reason
from kandev.tasks.models import Approval, ApprovalKind, ApprovalStatus, ProfileSource, Task
from kandev.tasks.next_turn import next_turn
from kandev.tasks.profile_choice import choose_for_agent


def require_approval_of_gain(caller: Caller, task: Task) -> None:
    """After an agent has created, changed, moved or written to the task. The caller then settles it."""
    if caller.session is None or (wanted := _wanted(task)) is None:
        return
    allowed = [_of_session(caller.session), *_usual(caller, task, wanted)]
    if reason := rights_reason(allowed, wanted):
        fields = {"reason": reason, "allowed": [asdict(one) for one in allowed]}
        task.approvals.update_or_create(
            kind=ApprovalKind.RIGHTS, status=ApprovalStatus.PENDING, asked_by=caller.task, defaults=fields
        )


def allow_profile(task: Task, profile: AgentProfile) -> None:
    """A person has picked this profile for the task, so its own rights need no approval. Where it runs still may."""
    picked = _access(task, profile, profile.mode, planning=False)
    for approval in task.approvals.pending().filter(kind=ApprovalKind.RIGHTS):
        store(approval, allowed=[*approval.allowed, asdict(picked)] if approval.allowed else [])


def remaining_gain(task: Task, approval: Approval) -> str:
    """What the task would still gain if it ran now, or nothing. Where that cannot be told, the gain stands."""
    wanted = _wanted(task)
    if wanted is None or not approval.allowed:
        return approval.reason
    allowed = [Access.from_json(one) for one in approval.allowed]
    reason = rights_reason(allowed, wanted)
    # A step's profile runs only while the task is in that step, and then the task's own is back.
    if not reason and not task.follows_defaults and (own := task.agent_profile) and own.pk != wanted.profile_id:
        return rights_reason(allowed, _access(task, own, own.mode, planning=False))
    return reason


def _wanted(task: Task) -> Access | None:
    turn = next_turn(task)
    return _access(task, turn.profile, turn.mode, planning=turn.planning) if turn.profile else None


def _of_session(session: Session) -> Access:
    profile = session.agent_profile
    now = _rights(profile, session.chosen_mode or session.mode, planning=session.planning)
    own = _rights(profile, session.chosen_mode or profile.mode, planning=False)
    return replace(
        _access(session.task, profile, "", planning=False),
        now=replace(now, auto_approve=session.auto_approve and not session.planning),
        own=replace(own, auto_approve=session.auto_approve),
    )


def _usual(caller: Caller, task: Task, wanted: Access) -> list[Access]:
    """That of a task that the agent creates with no arguments, if the user's own defaults give it this profile."""
    assert caller.task
    if task == caller.task or task.profile_source == ProfileSource.EXPLICIT:
        return []
    step = caller.task.workflow_step.workflow.start_step()
    usual = choose_for_agent(caller, step, None, None).winner
    if usual is None or usual.profile_id != wanted.profile_id:
        return []
    profile = AgentProfile.objects.get(pk=usual.profile_id)
    planning = steps.planning_on_entering(step)
    return [_access(caller.task, profile, steps.mode_of(step) or profile.mode, planning=planning)]


def _access(task: Task, profile: AgentProfile, mode: str, *, planning: bool) -> Access:
    return Access(
        profile_id=profile.pk,
        profile_name=profile.name,
        now=_rights(profile, mode, planning=planning),
        own=_rights(profile, profile.mode, planning=False),
        local=task.executor_id == ExecutorType.LOCAL,
        executor=unranked_rights(task.executor_profile),
    )


def _rights(profile: AgentProfile, mode: str, *, planning: bool) -> Rights:
    entry = profile.agent.entry
    asks, unranked = bool(entry and entry.can_be_made_to_ask), unranked_rights(profile)
    if planning:
        return Rights(profile.agent_id, PLAN_MODE, -UNKNOWN, False, asks, unranked)
    if not mode:
        freedom = 0
    elif entry and mode in entry.modes:
        freedom = entry.freedom(mode) - entry.freedom("")
    else:
        freedom = UNKNOWN
    return Rights(profile.agent_id, mode, freedom, profile.auto_approve, asks, unranked)
