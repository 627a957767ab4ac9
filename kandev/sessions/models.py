from typing import ClassVar, Self

from django.db import models
from django.db.models import Q

from kandev.agents.models import AgentProfile
from kandev.core.live.events import publish
from kandev.core.records import Record
from kandev.projects.models.workspace import InWorkspaceQuerySet
from kandev.tasks.models import Task


class SessionState(models.TextChoices):
    QUEUED = "queued", "Queued"
    STARTING = "starting", "Starting"
    RUNNING = "running", "Running"
    NEEDS_INPUT = "needs_input", "Needs you"
    IDLE = "idle", "Idle"
    STOPPED = "stopped", "Stopped"
    INTERRUPTED = "interrupted", "Interrupted"
    FAILED = "failed", "Failed"


WORKING = (SessionState.STARTING, SessionState.RUNNING)
IN_TURN = (*WORKING, SessionState.NEEDS_INPUT)
BUSY = (SessionState.QUEUED, *IN_TURN)


class ModelOutcome(models.TextChoices):
    AS_REQUESTED = "as_requested", "As requested"
    AGENT_DEFAULT = "agent_default", "The agent's default"
    FALLBACK = "fallback", "Fallback"
    AUTO_FALLBACK = "auto_fallback", "Automatic fallback"
    REFUSED = "refused", "Refused"


class SessionQuerySet(InWorkspaceQuerySet["Session"]):
    def still_needing_profile(self) -> Self:
        """None: a session is a record of what ran, and it is its task that needs the profile."""
        return self.none()


class Session(Record):
    """One conversation between a task and one profile."""

    WORKSPACE = "task__workspace"

    task = models.ForeignKey(Task, models.CASCADE, related_name="sessions")
    agent_profile = models.ForeignKey(AgentProfile, models.PROTECT, related_name="+")
    state = models.CharField(max_length=16, choices=SessionState, default=SessionState.IDLE.value, db_index=True)
    in_turn = models.BooleanField(default=False, help_text="Whether the agent has a prompt that it has not finished.")
    queued_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)
    error_code = models.CharField(max_length=32, blank=True)

    # The profile as it was. A profile that has changed since gets a new session.
    profile_name = models.CharField(max_length=200)
    profile_reason = models.TextField(blank=True, help_text="Why this is not the task's own profile.")
    profile_digest = models.CharField(max_length=64, editable=False)
    agent_name = models.CharField(max_length=200)
    mode = models.CharField(max_length=200, blank=True)
    planning = models.BooleanField(default=False)
    context_from = models.BigIntegerField(default=0)
    auto_approve = models.BooleanField(default=False)
    requested_model = models.CharField(max_length=300, blank=True)

    effective_model = models.TextField(blank=True)
    model_outcome = models.CharField(max_length=16, choices=ModelOutcome, blank=True)
    fell_back = models.BooleanField(default=False, help_text="Whether any of its turns ran on a fallback.")
    effective_mode = models.TextField(blank=True)
    models_used = models.JSONField(default=list, blank=True, help_text="As the agent reported them.")
    cost_usd = models.FloatField(null=True, blank=True, help_text="Empty when the agent reports none.")
    reported_cost_usd = models.FloatField(default=0, help_text="The agent's running total, which survives a resume.")
    context_used = models.BigIntegerField(null=True, blank=True)
    context_size = models.BigIntegerField(null=True, blank=True)

    capabilities = models.JSONField(default=dict, blank=True, help_text="The agent's models, modes and commands.")

    # What a person decided for this session alone.
    chosen_model = models.TextField(blank=True)
    chosen_mode = models.TextField(blank=True)
    pending_switch = models.JSONField(default=dict, blank=True, help_text="The choices that the agent has yet to get.")
    allowed_scopes = models.JSONField(default=list, blank=True, help_text="Kinds of request that need no answer.")

    # The agent process. Stopping raises `epoch`, which takes the session away from whoever drives it.
    epoch = models.PositiveIntegerField(default=0)
    acp_session_id = models.TextField(blank=True)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    process_marker = models.CharField(max_length=64, blank=True)
    process_group = models.IntegerField(null=True, blank=True)

    objects: ClassVar = SessionQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]
        constraints = [
            models.CheckConstraint(name="session_state_is_known", condition=Q(state__in=SessionState.values)),
            models.UniqueConstraint(fields=["task"], condition=Q(state__in=BUSY), name="one_busy_session_per_task"),
        ]

    def __str__(self) -> str:
        return f"{self.profile_name} on {self.task}"

    @property
    def next_model(self) -> str:
        return str(self.pending_switch.get("model", self.effective_model))

    @property
    def next_mode(self) -> str:
        return str(self.pending_switch.get("mode", self.effective_mode))

    def announce(self, change: str) -> None:
        workspace_id = self.task.workspace_id
        data = {"id": self.pk, "task_id": self.task_id, "workspace_id": workspace_id, "state": self.state}
        publish("session.updated", data | {"family": self.task.tree_id}, workspace_id=workspace_id)


class MessageType(models.TextChoices):
    USER = "user"
    AGENT = "agent"
    THOUGHT = "thought"
    TOOL_CALL = "tool_call"
    SUBAGENT = "subagent"
    PLAN = "plan"
    PERMISSION = "permission"
    QUESTION = "question"
    WARNING = "warning"
    ERROR = "error"


class Status(models.TextChoices):
    """Of a prompt, and of a request to a person. A tool call has its agent's own status instead."""

    QUEUED = "queued"
    SENT = "sent"
    UNSENT = "unsent"
    SET_ASIDE = "set_aside"
    OPEN = "open"
    ANSWERED = "answered"
    CANCELLED = "cancelled"


class Message(models.Model):
    WORKSPACE = "task__workspace"

    task = models.ForeignKey(Task, models.CASCADE, related_name="messages", db_index=False)
    session = models.ForeignKey(Session, models.CASCADE, related_name="messages", db_index=False)
    type = models.CharField(max_length=16, choices=MessageType)
    text = models.TextField(blank=True)
    status = models.CharField(max_length=32, blank=True)
    data = models.JSONField(default=dict, blank=True)
    thread = models.CharField(max_length=64, blank=True, help_text="The key of the subagent that it is nested under.")
    detail = models.JSONField(default=dict, blank=True, help_text="What may be large, and is loaded on demand.")
    sequence = models.BigIntegerField(default=0, help_text="Its order. A queued prompt gets a new one when it is sent.")
    revision = models.BigIntegerField(default=0, help_text="When it last changed, by the clock below.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar = InWorkspaceQuerySet["Message"].as_manager()

    class Meta:
        ordering = ["sequence", "id"]
        indexes = [
            models.Index(fields=["task", "sequence"], name="message_order"),
            models.Index(fields=["session", "sequence"], name="message_order_in_session"),
            models.Index(fields=["task", "revision"], name="message_changes"),
            models.Index(fields=["session", "status"], name="message_status"),
        ]

    def __str__(self) -> str:
        return f"{self.get_type_display()}: {self.text[:60]}"

    @property
    def subagent(self) -> dict[str, object] | None:
        """A stop cancels the message without a word from the agent, so the status is the message's."""
        return self.data["subagent"] | {"status": self.status} if self.type == MessageType.SUBAGENT else None


class Attachment(Record):
    """An image that a prompt names in its data."""

    WORKSPACE = "task__workspace"

    task = models.ForeignKey(Task, models.CASCADE, related_name="attachments")
    media_type = models.CharField(max_length=32)
    content = models.BinaryField()

    objects: ClassVar = InWorkspaceQuerySet["Attachment"].as_manager()

    def __str__(self) -> str:
        return f"Image for {self.task}"


class Clock(models.Model):
    """One row that counts writes to messages, in commit order, so a page can ask what changed since it looked."""

    revision = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Revision {self.revision}"


from kandev.sessions import spend  # noqa: E402, F401
