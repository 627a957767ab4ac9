from functools import cached_property
from typing import ClassVar, Self

from django.db import models
from django.db.models import Sum
from django.db.models.functions import Round

from kandev.agents.models import AgentProfile
from kandev.core.live.events import publish
from kandev.core.records import Record
from kandev.projects.models.workspace import InWorkspaceQuerySet


class SessionState(models.TextChoices):
    QUEUED = "queued", "Queued"
    STARTING = "starting", "Starting"
    RUNNING = "running", "Running"
    NEEDS_INPUT = "needs_input", "Needs you"
    IDLE = "idle", "Idle"
    STOPPED = "stopped", "Stopped"
    INTERRUPTED = "interrupted", "Interrupted"
    FAILED = "failed", "Failed"


class Ending(models.TextChoices):
    STOPPED = "stopped", "Stopped"
    INTERRUPTED = "interrupted", "Interrupted"
    FAILED = "failed", "Failed"


class ModelOutcome(models.TextChoices):
    AS_REQUESTED = "as_requested", "As requested"
    AGENT_DEFAULT = "agent_default", "The agent's default"
    FALLBACK = "fallback", "Fallback"
    AUTO_FALLBACK = "auto_fallback", "Automatic fallback"
    REFUSED = "refused", "Refused"


class SessionQuerySet(InWorkspaceQuerySet["Session"]):
    def still_needing_profile(self) -> Self:
        """Return no sessions: a session only records what ran, and its task is what needs the profile."""
        return self.none()

    def with_cost(self) -> Self:
        """Fetch `cost_usd` along with the sessions."""
        return self.annotate(cost_usd=Round(Sum("turns__cost_usd"), 8)).order_by("created_at")


class Session(Record):
    """One conversation between a task and one profile."""

    WORKSPACE = "task__workspace"

    task = models.ForeignKey("tasks.Task", models.CASCADE, related_name="sessions")
    agent_profile = models.ForeignKey(AgentProfile, models.PROTECT, related_name="+")
    current_turn = models.ForeignKey("sessions.Turn", models.SET_NULL, null=True, blank=True, related_name="+")
    queued_at = models.DateTimeField(null=True, blank=True)
    ending = models.CharField(
        max_length=16, choices=Ending, blank=True, help_text="Why its agent was ended early, until it is queued again."
    )
    error = models.TextField(blank=True)
    error_code = models.CharField(max_length=32, blank=True)

    # The profile as it was. A profile that has changed since gets a new session.
    profile_name = models.CharField(max_length=200)
    profile_reason = models.TextField(blank=True, help_text="Why this is not the task's own profile.")
    profile_digest = models.CharField(max_length=64, editable=False)
    agent_name = models.CharField(max_length=200)
    mode = models.CharField(max_length=200, blank=True)
    planning = models.BooleanField(default=False)
    context_from = models.BigIntegerField(default=0, help_text="Its agent is told of no message before this sequence.")
    auto_approve = models.BooleanField(default=False)
    requested_model = models.CharField(max_length=300, blank=True)

    effective_model = models.TextField(blank=True)
    model_outcome = models.CharField(max_length=16, choices=ModelOutcome, blank=True)
    fell_back = models.BooleanField(default=False, help_text="Whether any of its turns ran on a fallback.")
    returns_to_model = models.TextField(blank=True, help_text="Its agent's model, if the last turn ran on another.")
    effective_mode = models.TextField(blank=True)
    in_plan_mode = models.BooleanField(default=False, help_text="Whether its agent's own plan mode is on.")
    models_used = models.JSONField(default=list, blank=True, help_text="As the agent reported them.")
    context_used = models.BigIntegerField(null=True, blank=True)
    context_size = models.BigIntegerField(null=True, blank=True)

    capabilities = models.JSONField(default=dict, blank=True, help_text="The agent's models, modes and commands.")

    # What a person decided for this session alone.
    chosen_model = models.TextField(blank=True)
    chosen_mode = models.TextField(blank=True)
    pending_switch = models.JSONField(default=dict, blank=True, help_text="The choices that the agent has yet to get.")
    allowed_scopes = models.JSONField(default=list, blank=True, help_text="Kinds of request that need no answer.")

    # The agent process. Stopping increments `epoch`, which invalidates the driver's claim.
    epoch = models.PositiveIntegerField(default=0)
    acp_session_id = models.TextField(blank=True)
    briefing_due = models.BooleanField(default=False, help_text="Its agent has yet to be told about the task.")
    token_digest = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    process_marker = models.CharField(max_length=64, blank=True)
    process_group = models.IntegerField(null=True, blank=True)

    objects: ClassVar = SessionQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"{self.profile_name} on {self.task}"

    @property
    def state(self) -> SessionState:
        """The session's state, derived from its task's state. Only the task's is stored."""
        if self.ending:
            return SessionState(self.ending)
        if self.task.latest_session_id != self.pk or not self.task.busy:
            return SessionState.IDLE
        state = SessionState(self.task.state)
        return SessionState.STARTING if state == SessionState.RUNNING and not self.current_turn_id else state

    @cached_property
    def cost_usd(self) -> float | None:
        """The sum of its turns, or `None` if the agent reported no cost."""
        total: float | None = self.turns.aggregate(total=Round(Sum("cost_usd"), 8))["total"]
        return total

    @property
    def next_model(self) -> str:
        return str(self.pending_switch.get("model", self.returns_to_model or self.effective_model))

    @property
    def next_mode(self) -> str:
        return str(self.pending_switch.get("mode", self.effective_mode))

    def announce(self, change: str) -> None:
        workspace_id = self.task.workspace_id
        data = {"id": self.pk, "task_id": self.task_id, "workspace_id": workspace_id, "state": self.state.value}
        publish("session.updated", data | {"tree": self.task.tree_id}, workspace_id=workspace_id)
