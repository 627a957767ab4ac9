from typing import Any

from django.db import models

from kandev.accounts.models import User
from kandev.sessions.models.message import Message


class PromptKind(models.TextChoices):
    TASK = "task", "The task's own prompt"
    STEP = "step", "A workflow step's prompt"
    MESSAGE = "message", "A person's message"
    AGENT = "agent", "A message from another task's agent"
    REPORT = "report", "A report on subtasks"
    CONTINUE = "continue", "A request to continue"


class Prompt(Message):
    """A message to a task's agent. Each is sent at most once, and then has a turn."""

    kind = models.CharField(max_length=16, choices=PromptKind)
    author = models.ForeignKey(
        User, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Who wrote it, or started the task."
    )
    sender_id = models.CharField(max_length=64, blank=True, help_text="The task whose agent wrote it.")
    step_name = models.CharField(max_length=200, blank=True)
    image_ids = models.JSONField(default=list, blank=True)
    subtask_ids = models.JSONField(default=list, blank=True, help_text="Those that a report is about.")
    repeats = models.OneToOneField(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="repeat",
        help_text="The prompt whose turn failed, which this one retries.",
    )

    def describe(self) -> dict[str, Any]:
        """Return the prompt's fields for the API, without the empty ones."""
        turn = getattr(self, "turn", None)
        facts = {
            "kind": self.kind,
            "author": self.author and self.author.get_username(),
            "from_task": self.sender_id,
            "step": self.step_name,
            "images": self.image_ids,
            "subtasks": self.subtask_ids,
        }
        facts = {name: value for name, value in facts.items() if value}
        if turn:
            facts |= {"turn_id": turn.pk, "model": turn.effective_model, "handed_over": turn.handed_over}
        return facts
