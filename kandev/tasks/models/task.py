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
from kandev.core.urls import page_url
from kandev.core.versions import version_of
from kandev.projects.models.workflow import WorkflowStep
from kandev.projects.models.workspace import InWorkspaceQuerySet, Workspace
from kandev.tasks.models.approval import Approval, reasons_of


class TaskState(models.TextChoices):
    IDLE = "idle", "Idle"
    BLOCKED = "blocked", "Blocked"
    AWAITING_APPROVAL = "awaiting_approval", "Needs approval"
    QUEUED = "queued", "Queued"
    RUNNING = "running", "Running"
    NEEDS_INPUT = "needs_input", "Needs you"
    MERGING = "merging", "Merging"
    COMMITTING = "committing", "Committing"
    FAILED = "failed", "Failed"


# The states in which a task has an agent, or is about to.
BUSY = (TaskState.QUEUED, TaskState.RUNNING, TaskState.NEEDS_INPUT)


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
        """The tasks that are not in the last step of their workflow."""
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

    def following_defaults(self) -> Self:
        return self.filter(profile_policy="").exclude(profile_source=ProfileSource.EXPLICIT)

    def still_needing_profile(self) -> Self:
        return self.on_board().unfinished()


class Task(Record):
    WORKSPACE = "workspace"

    workspace = models.ForeignKey(Workspace, models.PROTECT, related_name="tasks")
    workflow_step = models.ForeignKey(WorkflowStep, models.PROTECT, related_name="tasks", db_index=False)
    position = models.FloatField(default=0, help_text="Lower comes first in its column.")
    title = models.CharField(max_length=200)
    description = models.TextField("prompt", blank=True)
    state = models.CharField(max_length=24, choices=TaskState, default=TaskState.IDLE.value, editable=False)
    state_since = models.DateTimeField(default=timezone.now, editable=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="tasks")
    archived_at = models.DateTimeField(null=True, blank=True)
    next_step = models.ForeignKey(
        WorkflowStep,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="waiting",
        help_text="It waits for room there.",
    )
    planning = models.BooleanField(default=False, help_text="A step has turned plan mode on, and none has ended it.")

    parent = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="subtasks")
    blockers = models.ManyToManyField("self", symmetrical=False, blank=True, related_name="blocked")
    external_id = models.CharField(max_length=300, blank=True)
    # Who created the task. Limits follow these fields, so an agent cannot avoid them by omitting the parent.
    agent_made = models.BooleanField(default=False)
    creator = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="created_tasks")
    root_id = models.CharField(max_length=64, blank=True, db_index=True, help_text="The task that began this tree.")
    depth = models.PositiveIntegerField(default=0)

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
    executor = models.ForeignKey(Executor, models.PROTECT, related_name="+")
    executor_profile = models.ForeignKey(ExecutorProfile, models.PROTECT, null=True, blank=True, related_name="+")
    latest_session = models.ForeignKey("sessions.Session", models.SET_NULL, null=True, blank=True, related_name="+")

    objects: ClassVar = TaskQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]
        indexes = [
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

    def save(self, *args: Any, **kwargs: Any) -> None:
        fields = kwargs.get("update_fields")
        if not self._state.adding and (fields is None or "state" in fields):
            raise RuntimeError("Only `lifecycle.apply` changes a task's state. Name the other fields to save.")
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return page_url("task", self.pk)

    def announce(self, change: str) -> None:
        data = {"id": self.pk, "task_id": self.pk, "workspace_id": self.workspace_id, "state": self.state}
        publish(f"task.{change}", data | {"tree": self.tree_id}, workspace_id=self.workspace_id)

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        self.__dict__.pop("all_checkouts", None)
        super().refresh_from_db(*args, **kwargs)

    @cached_property
    def all_checkouts(self) -> list[Checkout]:
        return list(self.checkouts.all())

    @property
    def checkout(self) -> Checkout:
        """The task's first checkout. Every task has at least one."""
        return self.all_checkouts[0]

    @property
    def active_profile(self) -> AgentProfile | None:
        """The profile that the task last ran on in its step, or was given. `next_turn` says which runs next."""
        return self.step_profile or self.agent_profile

    @property
    def follows_defaults(self) -> bool:
        """Whether a person created the task without picking a profile, so that each step uses the current defaults."""
        return not self.profile_policy and self.profile_source != ProfileSource.EXPLICIT

    @property
    def holding_approvals(self) -> list[Approval]:
        """The approvals needed before the task's next turn. A list of tasks prefetches them as `listed_approvals`."""
        listed: list[Approval] | None = getattr(self, "listed_approvals", None)
        return list(self.approvals.holding()) if listed is None else listed

    @property
    def approval_reason(self) -> str:
        return reasons_of(self.holding_approvals)

    @property
    def plan_ready(self) -> bool:
        """Whether planning has ended, and nobody has acted on the plan."""
        return self.state == TaskState.IDLE and bool(self.approvals.plans().exists())

    @property
    def version(self) -> str:
        """A value that changes after any turn or move."""
        return version_of(self.workflow_step_id, self.state_since.timestamp())

    @property
    def archived(self) -> bool:
        return self.archived_at is not None

    @property
    def busy(self) -> bool:
        return self.state in BUSY

    @property
    def tree_id(self) -> str:
        return self.root_id or self.pk
