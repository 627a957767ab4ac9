"""Requires a person's approval where an agent's call leads to more rights than that agent has.

Call these functions inside the transaction that they guard.
"""

from collections.abc import Iterable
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
from kandev.tasks.sessions import upcoming_session


def require_approval_of_gain(caller: Caller, task: Task) -> None:
    """Require approval if the task would have more rights than the calling agent.

    Call it after an agent has created, changed, moved or written to the task. The caller then settles the task.
    """
    if caller.session is None or not (wanted := _upcoming_access(task)):
        return
    allowed = [_session_access(caller.session), *_default_access(caller, task, wanted)]
    if reason := _gain(allowed, wanted):
        fields = {"reason": reason, "allowed": [asdict(one) for one in allowed]}
        task.approvals.update_or_create(
            kind=ApprovalKind.RIGHTS, status=ApprovalStatus.PENDING, asked_by=caller.task, defaults=fields
        )


def ask_again(task: Task, approvals: Iterable[Approval]) -> None:
    """Create new pending approvals on the task for the rights in `approvals`, which nobody granted."""
    for old in approvals:
        if old.kind == ApprovalKind.RIGHTS:
            task.approvals.create(kind=old.kind, reason=old.reason, asked_by_id=old.asked_by_id, allowed=old.allowed)


def allow_profile(task: Task, profile: AgentProfile) -> None:
    """Allow the rights of a profile that a person picked for the task. Its executor may still need approval.

    Picking a profile that the task already has approves nothing, since that page does not show the added rights.
    """
    pending = list(task.approvals.pending().filter(kind=ApprovalKind.RIGHTS).exclude(allowed=[]))
    if pending and all(one.profile_id != profile.pk for one in _upcoming_access(task)):
        picked = _access(task, profile, profile.mode, planning=False)
        for approval in pending:
            store(approval, allowed=[*approval.allowed, asdict(picked)])


def remaining_gain(task: Task, approval: Approval) -> str:
    """Describe the rights that the task would still gain, or return "". If that is unknown, the old reason stays."""
    wanted = _upcoming_access(task)
    if not (wanted and approval.allowed):
        return approval.reason
    return _gain([Access.from_json(one) for one in approval.allowed], wanted)


def _gain(allowed: list[Access], wanted: list[Access]) -> str:
    return next(filter(None, (rights_reason(allowed, one) for one in wanted)), "")


def _upcoming_access(task: Task) -> list[Access]:
    """Return the access of the task's next turn, plus its own profile's if a step's profile replaces that for now."""
    turn = next_turn(task)
    found = [_session_access(upcoming_session(task, turn))] if turn.profile else []
    if not task.follows_defaults and (own := task.agent_profile) and own != turn.profile:
        found.append(_access(task, own, own.mode, planning=False))
    return found


def _session_access(session: Session) -> Access:
    """Return a session's access. A mode that a person chose overrides the step's and the profile's."""
    profile, planning = session.agent_profile, session.planning and not session.chosen_mode
    now = _rights(profile, session.chosen_mode or session.mode, planning=planning)
    own = _rights(profile, session.chosen_mode or profile.mode, planning=False)
    return replace(
        _access(session.task, profile, "", planning=False),
        now=replace(now, auto_approve=session.auto_approve and not session.planning),
        own=replace(own, auto_approve=session.auto_approve),
    )


def _default_access(caller: Caller, task: Task, wanted: list[Access]) -> list[Access]:
    """Return the access of a task that the agent creates with no arguments, if that gets a wanted profile."""
    assert caller.task
    if task == caller.task or task.profile_source == ProfileSource.EXPLICIT:
        return []
    step = caller.task.workflow_step.workflow.start_step()
    default = choose_for_agent(caller, step, None, None).winner
    if default is None or all(one.profile_id != default.profile_id for one in wanted):
        return []
    profile = AgentProfile.objects.get(pk=default.profile_id)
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
