from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from kandev.accounts.models import User
from kandev.core.records import Record
from kandev.sessions.models.prompt import Prompt
from kandev.sessions.models.session import ModelOutcome, Session


class TurnOutcome(models.TextChoices):
    RUNNING = "running"
    COMPLETED = "completed"
    CUT_SHORT = "cut_short", "Cut short"  # by the agent: a token limit, or a model that declined
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


class TurnQuerySet(models.QuerySet["Turn"]):
    def visible_to(self, user: User) -> Self:
        """The turns in this user's usage reports. Whoever can see a task can also see its turns."""
        return self.all() if user.is_staff else self.filter(user=user)


class Turn(Record):
    """One prompt and its answer, or one utility call. A turn outlives its task, since its cost still counts."""

    task = models.ForeignKey("tasks.Task", models.SET_NULL, null=True, blank=True, related_name="turns")
    session = models.ForeignKey(Session, models.SET_NULL, null=True, blank=True, related_name="turns")
    prompt = models.OneToOneField(Prompt, models.SET_NULL, null=True, blank=True, related_name="turn")
    outcome = models.CharField(max_length=16, choices=TurnOutcome, default=TurnOutcome.RUNNING.value)
    ended_at = models.DateTimeField(null=True, blank=True)
    cancel_reason = models.TextField(blank=True, help_text="Why Kandev has asked the agent to end it.")
    handed_over = models.BooleanField(default=False, help_text="A new agent was told the conversation so far.")

    # What ran.
    profile_name = models.CharField(max_length=200)
    agent_name = models.CharField(max_length=200, blank=True)
    requested_model = models.CharField(max_length=300, blank=True)
    effective_model = models.TextField(blank=True, help_text="Empty if the agent did not name it.")
    model_outcome = models.CharField(max_length=16, choices=ModelOutcome, blank=True)
    models_used = models.JSONField(default=list, blank=True, help_text="As the agent reported them.")
    mode = models.TextField(blank=True)
    auto_approve = models.BooleanField(default=False)
    executor = models.CharField(max_length=16, blank=True)

    # What the turn used. What the agent did not report is empty, never 0.
    cost_usd = models.FloatField(null=True, blank=True)
    input_tokens = models.BigIntegerField(null=True, blank=True, help_text="Cached ones included.")
    output_tokens = models.BigIntegerField(null=True, blank=True)
    reported_total_usd = models.FloatField(default=0, help_text="The agent's running total, which survives a resume.")

    # The fields that usage reports and budgets group by.
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False, help_text="Whose usage it is.")
    day = models.DateField(default=timezone.localdate)
    source_id = models.CharField(max_length=64, help_text="The session or the utility call.")
    title = models.CharField(max_length=200, help_text="Of the task, or of the utility.")
    tree_id = models.CharField(max_length=64, blank=True, db_index=True)
    agent_made = models.BooleanField(default=False)
    utility = models.BooleanField(default=False)

    objects: ClassVar = TurnQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]
        indexes = [
            models.Index(fields=["user", "day"], name="turn_by_user"),
            models.Index(fields=["day"], name="turn_by_day"),
        ]

    def __str__(self) -> str:
        return f"{self.title} on {self.day}"
