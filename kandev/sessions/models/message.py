from typing import Any, ClassVar, Self

from django.db import models

from kandev.core.records import Record
from kandev.projects.models.workspace import InWorkspaceQuerySet
from kandev.sessions.models.session import Session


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
    """The status of a prompt or of a request to a person. A tool call has its agent's own status instead."""

    QUEUED = "queued"  # it goes as soon as its task may run
    SENT = "sent"
    UNSENT = "unsent"  # it goes when its task is started again
    SET_ASIDE = "set_aside"
    OPEN = "open"
    ANSWERED = "answered"
    CANCELLED = "cancelled"


class MessageQuerySet(InWorkspaceQuerySet["Message"]):
    def with_prompts(self) -> Self:
        """Fetch what `facts` reads along with the messages."""
        return self.select_related("prompt__author", "prompt__turn")


class Message(models.Model):
    """An entry in a task's conversation. A message of the type `user` is a `Prompt`."""

    WORKSPACE = "task__workspace"

    task = models.ForeignKey("tasks.Task", models.CASCADE, related_name="messages", db_index=False)
    session = models.ForeignKey(
        Session,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="messages",
        db_index=False,
        help_text="Empty for a prompt that waits for its task's first session.",
    )
    type = models.CharField(max_length=16, choices=MessageType)
    text = models.TextField(blank=True)
    status = models.CharField(max_length=32, blank=True)
    data = models.JSONField(default=dict, blank=True)
    thread = models.CharField(max_length=64, blank=True, help_text="The key of the subagent that it is nested under.")
    detail = models.JSONField(default=dict, blank=True, help_text="What may be large, and is loaded on demand.")
    sequence = models.BigIntegerField(default=0, help_text="Its order. A queued prompt gets a new one when it is sent.")
    revision = models.BigIntegerField(default=0, help_text="When it last changed, by the clock below.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar = MessageQuerySet.as_manager()

    class Meta:
        ordering = ["sequence", "id"]
        indexes = [
            models.Index(fields=["task", "sequence"], name="message_order"),
            models.Index(fields=["session", "sequence"], name="message_order_in_session"),
            models.Index(fields=["task", "revision"], name="message_changes"),
            models.Index(fields=["session", "status"], name="message_status"),
            models.Index(fields=["task", "status", "sequence"], name="message_status_in_task"),
        ]

    def __str__(self) -> str:
        return f"{self.get_type_display()}: {self.text[:60]}"

    @property
    def facts(self) -> dict[str, Any]:
        """The message's `data`, plus a prompt's own fields."""
        return dict(self.data | self.prompt.describe() if self.type == MessageType.USER else self.data)

    @property
    def subagent(self) -> dict[str, object] | None:
        """The subagent's details, with the message's status, since a stop updates only that."""
        return self.data["subagent"] | {"status": self.status} if self.type == MessageType.SUBAGENT else None


class Attachment(Record):
    """An image that goes with a prompt, or that an agent sent."""

    WORKSPACE = "task__workspace"

    task = models.ForeignKey("tasks.Task", models.CASCADE, related_name="attachments")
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
