from django.db import models

from kandev.accounts.models import User


class ActivityKind(models.TextChoices):
    ACTED = "acted", "A person started it, wrote to it or approved it"
    MOVED = "moved", "It entered a step"
    AUTOMATIC_TURN = "automatic_turn", "A turn was asked for without a person"
    AGENT_STARTED = "agent_started", "An agent started it before any person had"
    SIGNALLED = "signalled", "Its agent said that the step is complete"
    HALTED = "halted", "It was stopped with its task tree"
    PROFILE_PICKED = "profile_picked", "Another profile was picked for it"
    CONTEXT_RESET = "context_reset", "Its agent's context was reset"
    UNARCHIVED = "unarchived", "It was unarchived"


class Activity(models.Model):
    """Something that happened to a task. `tasks/activity.py` derives facts about the task from these rows."""

    task = models.ForeignKey("tasks.Task", models.CASCADE, related_name="activity", db_index=False)
    kind = models.CharField(max_length=16, choices=ActivityKind)
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    profile_id = models.CharField(max_length=64, blank=True, help_text="The step's profile, for a move or a reset.")
    sequence = models.BigIntegerField(default=0, help_text="For a reset, where in the conversation it was.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "activity"
        indexes = [models.Index(fields=["task", "kind"], name="activity_by_kind")]

    def __str__(self) -> str:
        return self.get_kind_display()


class PendingReport(models.Model):
    """A subtask whose result has not been reported to its parent yet."""

    task = models.OneToOneField("tasks.Task", models.CASCADE, primary_key=True, related_name="pending_report")

    def __str__(self) -> str:
        return f"Report on {self.task}"
