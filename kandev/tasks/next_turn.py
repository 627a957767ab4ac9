"""The profile and mode that a task's next turn would run with, as things are now."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from kandev.agents.models import AgentProfile
from kandev.core.records import store
from kandev.projects.models import WorkflowStep
from kandev.sessions.models import Turn
from kandev.tasks import activity, profile_choice, steps
from kandev.tasks.models import Activity, ActivityKind, Task
from kandev.tasks.profile_rule import Choice


@dataclass(frozen=True)
class NextTurn:
    step: WorkflowStep
    choice: Choice | None  # for a task with no picked profile, until its first turn in the step
    profile: AgentProfile | None
    from_step: bool  # the task was moved into a step that names the profile
    planning: bool

    @property
    def mode(self) -> str:
        return steps.mode_of(self.step) or (self.profile.mode if self.profile else "")

    def usable_profile(self) -> AgentProfile:
        if self.choice and not self.from_step and self.profile is None:
            profile_choice.require_for_person(self.choice)
        assert self.profile
        self.profile.require_usable()
        return self.profile


def next_turn(task: Task) -> NextTurn:
    """Return the next turn in the task's current step. Nothing is written."""
    undecided = task.follows_defaults and (task.active_profile is None or not _has_run_in_step(task))
    if undecided:
        return _by_defaults(task.workflow_step, moved=bool(task.step_profile_id), planning=task.planning)
    return NextTurn(task.workflow_step, None, task.active_profile, bool(task.step_profile_id), task.planning)


def next_turn_in(task: Task, step: WorkflowStep, *, own_profile: bool = False) -> NextTurn:
    """Return the next turn if the task entered this step now. `own_profile` keeps a picked profile over the step's."""
    planning = steps.planning_on_entering(step, task)
    if task.follows_defaults:
        return _by_defaults(step, moved=True, planning=planning)
    named = None if own_profile else step.agent_profile
    return NextTurn(step, None, named or task.agent_profile, bool(named), planning)


def next_turn_on_start(task: Task) -> NextTurn:
    """Return the next turn if a person pressed Start, which uses the profile that was picked or stored at creation."""
    step = steps.step_for_start(task)
    return next_turn_in(task, step, own_profile=True) if step else next_turn(task)


def next_turn_on_message(task: Task) -> NextTurn:
    step = steps.step_for_message(task)
    if step is None:
        return next_turn(task)
    return next_turn_in(task, step, own_profile=bool(step.agent_profile_id) and activity.keeps_picked_profile(task))


def adopt(task: Task, turn: NextTurn) -> None:
    """Store the profile that the defaults now give, with its trace."""
    if turn.choice is None:
        return
    fields = profile_choice.as_task_fields(turn.choice)
    fields["step_profile_id"] = turn.profile.pk if turn.profile and turn.from_step else None
    if changes := {name: value for name, value in fields.items() if getattr(task, name) != value}:
        store(task, **changes)


def with_run_in_step(tasks: QuerySet[Task]) -> QuerySet[Task]:
    """Annotate whether each task has had a turn in its step, which saves `next_turn` a query per task."""
    moves = Activity.objects.filter(task=OuterRef(OuterRef("pk")), kind=ActivityKind.MOVED).order_by("-id")
    entered = Coalesce(Subquery(moves.values("created_at")[:1]), OuterRef("created_at"))
    turns = Turn.objects.filter(task=OuterRef("pk"), utility=False, created_at__gte=entered)
    return tasks.annotate(has_run_in_step=Exists(turns))


def _by_defaults(step: WorkflowStep, *, moved: bool, planning: bool) -> NextTurn:
    choice, profile = profile_choice.default_for_person(step)
    return NextTurn(step, choice, profile, moved and choice.source == "workflow_step", planning)


def _has_run_in_step(task: Task) -> bool:
    if task.latest_session_id is None:
        return False
    if (fetched := getattr(task, "has_run_in_step", None)) is not None:
        return bool(fetched)
    return with_run_in_step(Task.objects.filter(pk=task.pk)).filter(Q(has_run_in_step=True)).exists()
