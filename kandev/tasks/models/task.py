from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef, Prefetch, Q
from django.utils import timezone
from django.utils.functional import cached_property

from kandev.accounts.models import User
from kandev.agents.models import AgentProfile, Executor, ExecutorProfile
from kandev.checkouts.models import Checkout
from kandev.core.live.events import publish
from kandev.core.records import Record
from kandev.projects.models.workflow import WorkflowStep
from kandev.projects.models.workspace import InWorkspaceQuerySet, Workspace


class TaskState(models.TextChoices):
    IDLE = "idle", "Idle"
    BLOCKED = "blocked", "Blocked"
    AWAITING_APPROVAL = "awaiting_approval", "Needs approval"
    QUEUED = "queued", "Queued"
    RUNNING = "running", "Running"
    NEEDS_INPUT = "needs_input", "Needs you"
    FAILED = "failed", "Failed"


class ProfileSource(models.TextChoices):
    EXPLICIT = "explicit", "Named"
    CURRENT_TASK = "current_task", "Current task"
    WORKFLOW_STEP = "workflow_step", "Workflow step"
    WORKFLOW = "workflow", "Workflow"
    WORKSPACE = "workspace", "Workspace default"


class TaskQuerySet(InWorkspaceQuerySet["Task"]):
    def on_board(self) -> Self:
        return self.filter(archived_at=None)

    def unfinished(self) -> Self:
        """A task is done when it is in the last step of its workflow."""
        later = WorkflowStep.objects.filter(
            workflow=OuterRef("workflow_step__workflow"), position__gt=OuterRef("workflow_step__position")
        )
        return self.filter(Exists(later))

    def in_tree(self, tree_id: str) -> Self:
        return self.filter(Q(pk=tree_id) | Q(root_id=tree_id))

    def with_checkouts(self) -> Self:
        """Fetch each task's checkouts and their repositories in one more query."""
        checkouts = Checkout.objects.select_related("repository")
        return self.prefetch_related(Prefetch("checkouts", checkouts, to_attr="all_checkouts"))

    def still_needing_profile(self) -> Self:
        return self.on_board().unfinished()


class Task(Record):
    WORKSPACE = "workspace"

    workspace = models.ForeignKey(Workspace, models.PROTECT, related_name="tasks")
    workflow_step = models.ForeignKey(WorkflowStep, models.PROTECT, related_name="tasks", db_index=False)
    position = models.FloatField(default=0, help_text="Lower comes first in its column.")
    title = models.CharField(max_length=200)
    description = models.TextField("prompt", blank=True)
    state = models.CharField(max_length=24, choices=TaskState, default=TaskState.IDLE.value)
    state_since = models.DateTimeField(default=timezone.now)
    owner = models.ForeignKey(User, models.PROTECT, related_name="tasks")
    archived_at = models.DateTimeField(null=True, blank=True)
    active_at = models.DateTimeField(default=timezone.now, help_text="When it last moved, or a person acted on it.")

    # Where it stands in its workflow.
    prompt_due = models.BooleanField(default=True, help_text="Its agent has yet to get this step's prompt.")
    signalled = models.BooleanField(default=False, help_text="Its agent has said that this step is complete.")
    next_step = models.ForeignKey(
        WorkflowStep,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="waiting",
        help_text="It waits for room there.",
    )
    planning = models.BooleanField(default=False)
    plan_ready = models.BooleanField(default=False, help_text="Planning has ended, and nobody has acted on the plan.")
    step_mode = models.CharField(max_length=200, blank=True)
    context_from = models.BigIntegerField(default=0, help_text="Its agent is told nothing from before this place.")
    profile_context_from = models.JSONField(default=dict, blank=True, help_text="The same, for single profiles by id.")

    parent = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="subtasks")
    blockers = models.ManyToManyField("self", symmetrical=False, blank=True, related_name="blocked")
    external_id = models.CharField(max_length=300, blank=True)
    # Who made it. Limits count along these, so leaving out the parent resets nothing.
    agent_made = models.BooleanField(default=False)
    creator = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="created_tasks")
    root_id = models.CharField(max_length=64, blank=True, db_index=True, help_text="The task that began this family.")
    depth = models.PositiveIntegerField(default=0)
    attended = models.BooleanField(default=False, help_text="A person has started it or written to it.")
    agent_started = models.BooleanField(default=False)
    approval_reason = models.TextField(blank=True, help_text="Why a person must agree before this task runs.")
    approval_code = models.CharField(max_length=16, blank=True, help_text="rights, count, budget, loop or refused.")
    asked_by = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    allowance_usd = models.FloatField(default=0, help_text="What its family may spend past a budget, once approved.")
    halted = models.BooleanField(default=False, help_text="Stopped with its family, so that no step pulls it in.")
    report_due = models.BooleanField(default=False, db_index=True, help_text="Its parent has yet to hear how it ended.")
    automatic_turns = models.PositiveIntegerField(default=0, help_text="Turns since a person last acted on it.")

    agent_profile = models.ForeignKey(AgentProfile, models.PROTECT, null=True, blank=True, related_name="+")
    profile_source = models.CharField(max_length=16, choices=ProfileSource, blank=True)
    profile_trace = models.JSONField(default=list, blank=True)
    profile_policy = models.CharField(
        max_length=32, blank=True, help_text="The Task Actions choice that applied, if one did."
    )
    step_profile = models.ForeignKey(
        AgentProfile,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Named by the step that the task was moved into. It runs instead of the task's own.",
    )
    profile_repicked = models.BooleanField(
        default=False, help_text="A person changed its profile, so their next message does not bring a step's back."
    )
    runner = models.IntegerField(
        null=True, blank=True, db_index=True, help_text="The number of the process that has its agent, if one has."
    )
    latest_session = models.ForeignKey("sessions.Session", models.SET_NULL, null=True, blank=True, related_name="+")

    executor = models.ForeignKey(Executor, models.PROTECT, related_name="+")
    executor_profile = models.ForeignKey(ExecutorProfile, models.PROTECT, null=True, blank=True, related_name="+")

    objects: ClassVar = TaskQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]
        indexes = [
            models.Index(fields=["owner"], condition=Q(plan_ready=True), name="task_with_plan_ready"),
            models.Index(fields=["workflow_step", "archived_at", "position"], name="task_column"),
            models.Index(fields=["state", "owner"], name="task_attention"),
            models.Index(fields=["workspace", "archived_at", "created_at"], name="task_list"),
        ]
        constraints = [
            models.CheckConstraint(name="task_state_is_known", condition=Q(state__in=TaskState.values)),
            models.CheckConstraint(
                name="task_profile_has_a_source",
                condition=Q(agent_profile=None, profile_source="")
                | Q(agent_profile__isnull=False, profile_source__in=ProfileSource.values),
            ),
            models.UniqueConstraint(
                fields=["workspace", "external_id"], condition=~Q(external_id=""), name="external_id_once"
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/tasks/{self.pk}/"

    def announce(self, change: str) -> None:
        data = {"id": self.pk, "task_id": self.pk, "workspace_id": self.workspace_id, "state": self.state}
        publish(f"task.{change}", data | {"family": self.tree_id}, workspace_id=self.workspace_id)

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        self.__dict__.pop("all_checkouts", None)
        super().refresh_from_db(*args, **kwargs)

    @cached_property
    def all_checkouts(self) -> list[Checkout]:
        return list(self.checkouts.all())

    @property
    def checkout(self) -> Checkout:
        """The first of its checkouts. Every task has one."""
        return self.all_checkouts[0]

    @property
    def active_profile(self) -> AgentProfile | None:
        """The profile that the next turn runs on."""
        return self.step_profile or self.agent_profile

    @property
    def context_start(self) -> int:
        """The place from which the next turn's profile knows the conversation."""
        return int(
            max(self.context_from, self.profile_context_from.get(self.step_profile_id or self.agent_profile_id, 0))
        )

    @property
    def moment(self) -> str:
        """Differs after any turn or move."""
        return f"{self.workflow_step_id}-{self.state_since.timestamp()}"

    @property
    def archived(self) -> bool:
        return self.archived_at is not None

    @property
    def busy(self) -> bool:
        return self.state in (TaskState.QUEUED, TaskState.RUNNING, TaskState.NEEDS_INPUT)

    @property
    def tree_id(self) -> str:
        return self.root_id or self.pk
