"""A person's answer to a task that awaits approval. Nothing else approves more rights."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from kandev.accounts.models import User
from kandev.agents.effects import launch_digest
from kandev.core.records import store
from kandev.core.versions import require_seen, version_of
from kandev.errors import Conflict
from kandev.preferences.models import UserSettings
from kandev.preferences.services import limits_of
from kandev.sessions import prompts
from kandev.sessions.models import Prompt, PromptKind, Status
from kandev.tasks import editing, limits, opening, profile_choice, rights, scheduling, stopping
from kandev.tasks.models import Approval, ApprovalKind, ApprovalStatus, Task, TaskState
from kandev.tasks.models.approval import reasons_of
from kandev.tasks.next_turn import NextTurn, next_turn, with_run_in_step
from kandev.tasks.sessions import upcoming_session
from kandev.usage import totals


@dataclass(frozen=True)
class Launch:
    """How the task would run."""

    profile_id: str
    profile_name: str
    model: str
    mode: str
    planning: bool
    auto_approve: bool
    flags: list[str]
    command_prefix: str
    variables: list[str]  # their names
    executor: str
    digest: str  # of all that its profiles hold, secrets included


@dataclass(frozen=True)
class Proposal:
    """What approving a task would do."""

    title: str
    approvals: list[Approval]
    turn: NextTurn
    launch: Launch | None
    prompts: list[str]
    more_usd: float | None  # that its task tree may then spend, where a budget holds it

    @property
    def shown(self) -> dict[str, Any]:
        """All that a person weighs before approving."""
        return {
            "title": self.title,
            "reasons": [approval.reason for approval in self.approvals],
            "launch": self.launch and asdict(self.launch),
            "prompts": self.prompts,
            "more_usd": self.more_usd,
        }

    @property
    def version(self) -> str:
        return version_of([approval.pk for approval in self.approvals], self.shown)

    @property
    def reason(self) -> str:
        return reasons_of(self.approvals)

    @property
    def asked_by(self) -> Task | None:
        return next((one.asked_by for one in reversed(self.approvals) if one.asked_by_id), None)

    @property
    def kinds(self) -> set[str]:
        return {approval.kind for approval in self.approvals}


def proposal_of(task: Task) -> Proposal:
    if task.state != TaskState.AWAITING_APPROVAL:
        raise Conflict("This task is not waiting for approval.", code="not_waiting")
    return _proposal(task, list(prompts.queued(task)), limits_of(task.owner))


def proposals_of(task_ids: Sequence[str]) -> dict[str, Proposal]:
    """Return the proposals of those tasks that await approval, by task id, in a fixed number of queries."""
    steps = profile_choice.steps_to_show().select_related(
        "workflow__agent_profile__agent", "workflow__workspace__default_agent_profile__agent"
    )
    approvals = Approval.objects.holding().select_related("asked_by__latest_session")
    tasks = (
        with_run_in_step(Task.objects.filter(pk__in=task_ids, state=TaskState.AWAITING_APPROVAL))
        .select_related("agent_profile__agent", "step_profile__agent", "executor_profile", "latest_session")
        .prefetch_related(
            Prefetch("workflow_step", steps), Prefetch("approvals", approvals, to_attr="listed_approvals")
        )
    )
    queued: list[Prompt] = list(QuerySet(Prompt).filter(task__in=task_ids, status=Status.QUEUED))
    settings = {one.user_id: one for one in UserSettings.objects.filter(user__in=[task.owner_id for task in tasks])}
    return {
        task.pk: _proposal(
            task, [one for one in queued if one.task_id == task.pk], settings.get(task.owner_id) or UserSettings()
        )
        for task in tasks
    }


def _proposal(task: Task, queued: list[Prompt], settings: UserSettings) -> Proposal:
    approvals, turn = task.holding_approvals, next_turn(task)
    by_budget = any(approval.kind == ApprovalKind.BUDGET for approval in approvals)
    return Proposal(
        title=task.title,
        approvals=approvals,
        turn=turn,
        launch=_launch(task, turn),
        prompts=[opening.current_text(task, prompt) for prompt in queued],
        more_usd=limits.budget_extension(settings) if by_budget else None,
    )


@transaction.atomic
def approve_task(user: User, task: Task, agent_profile_id: str | None = None, *, seen: str | None = None) -> Task:
    """Approve the task's turn, on another profile if one is given. `seen` is the version that the person was shown."""
    task = scheduling.locked(task)
    proposal = _as_seen(task, seen, "approve")
    allowance = totals.spent_by_tree(task.tree_id) + proposal.more_usd if proposal.more_usd else 0
    shown = proposal.shown
    scheduling.note_person(user, task)
    if agent_profile_id:
        editing.change_fields(task, {"agent_profile_id": agent_profile_id})
        chosen = _launch(task, next_turn(task))
        shown["approved_instead"] = chosen and asdict(chosen)
    _decide(user, proposal, status=ApprovalStatus.APPROVED, shown=shown, allowance_usd=allowance)
    next_turn(task).usable_profile()
    scheduling.settle(task)
    return task


@transaction.atomic
def reject_task(user: User, task: Task, *, seen: str | None = None) -> Task:
    """Reject the task's turn. The task stays on the board, and a repeated request needs approval again."""
    task = scheduling.locked(task)
    proposal = _as_seen(task, seen, "reject")
    _decide(user, proposal, status=ApprovalStatus.REJECTED, shown=proposal.shown)
    rights.ask_again(task, proposal.approvals)  # whatever starts it next
    # Otherwise the agents' prompts would be sent with the person's next message.
    prompts.change(task, prompts.waiting(task).filter(kind=PromptKind.AGENT), status=Status.SET_ASIDE)
    return stopping.stop_task(task)


def _as_seen(task: Task, seen: str | None, verb: str) -> Proposal:
    proposal = proposal_of(task)
    require_seen(seen, proposal.version, f"This task has changed since you looked. Read it again, then {verb}.")
    return proposal


def _decide(user: User, proposal: Proposal, **fields: Any) -> None:
    for approval in proposal.approvals:
        store(approval, decided_by=user, decided_at=timezone.now(), **fields)


def _launch(task: Task, turn: NextTurn) -> Launch | None:
    if (profile := turn.profile) is None:
        return None
    latest, chosen_model, chosen_mode = task.latest_session, "", ""
    if latest and (latest.chosen_model or latest.chosen_mode):  # rare, and the check takes a query
        session = upcoming_session(task, turn)
        chosen_model, chosen_mode = session.chosen_model, session.chosen_mode
    variables = [*(task.executor_profile.env_vars if task.executor_profile else []), *profile.env_vars]
    return Launch(
        profile_id=profile.pk,
        profile_name=profile.name,
        model=chosen_model or profile.model,
        mode=chosen_mode or turn.mode,
        planning=turn.planning and not chosen_mode,
        auto_approve=profile.auto_approve and not turn.planning,
        flags=profile.cli_flags,
        command_prefix=profile.command_prefix,
        variables=list(dict.fromkeys(variable["key"] for variable in variables)),
        executor=task.executor_id,
        digest=launch_digest(profile, task.executor_profile),
    )
