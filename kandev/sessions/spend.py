from typing import ClassVar, Self

from django.db import models

from kandev.accounts.models import User


class SpendQuerySet(models.QuerySet["Spend"]):
    def visible_to(self, user: User) -> Self:
        return self.all() if user.is_staff else self.filter(user=user)


class Spend(models.Model):
    """What one session, or one utility call, used on one model in one day. It outlives its task."""

    day = models.DateField()
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    source_id = models.CharField(max_length=64, help_text="The session or the utility call.")
    task = models.ForeignKey("tasks.Task", models.SET_NULL, null=True, blank=True, related_name="+")
    title = models.CharField(max_length=200, help_text="Of the task, or of the utility.")
    tree_id = models.CharField(max_length=64, blank=True, db_index=True)
    agent_made = models.BooleanField(default=False)
    utility = models.BooleanField(default=False)
    profile_name = models.CharField(max_length=200)
    model = models.CharField(max_length=300, blank=True, help_text="Empty if the agent did not name it.")

    turns = models.PositiveIntegerField(default=0)
    cost_usd = models.FloatField(null=True, blank=True, help_text="Empty when the agent reports none.")
    input_tokens = models.BigIntegerField(null=True, blank=True)
    output_tokens = models.BigIntegerField(null=True, blank=True)

    objects: ClassVar = SpendQuerySet.as_manager()

    class Meta:
        ordering = ["-day", "-id"]
        indexes = [
            models.Index(fields=["user", "day"], name="spend_by_day"),
            models.Index(fields=["day"], name="spend_day"),
        ]
        constraints = [models.UniqueConstraint(fields=["source_id", "day", "model"], name="one_spend_a_day")]

    def __str__(self) -> str:
        return f"{self.title} on {self.day}"
