from typing import ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef

from kandev.accounts.models import User
from kandev.core.records import Record
from kandev.projects.models.workspace import InWorkspaceQuerySet
from kandev.sessions.models import Turn


class ApprovalKind(models.TextChoices):
    RIGHTS = "rights", "More rights than the agent that asked"
    COUNT = "count", "Too many tasks started by agents"
    LOOP = "loop", "Too many turns without a person"
    BUDGET = "budget", "A budget is spent"
    REFUSED = "refused", "It could not start by itself"
    PLAN = "plan", "A plan"


class ApprovalStatus(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"  # its cause went away


class ApprovalQuerySet(InWorkspaceQuerySet["Approval"]):
    def pending(self) -> Self:
        return self.filter(status=ApprovalStatus.PENDING)

    def holding(self) -> Self:
        """The approvals that keep a task's next turn from starting. A plan is approved by a move instead."""
        return self.pending().exclude(kind=ApprovalKind.PLAN)

    def plans(self) -> Self:
        return self.pending().filter(kind=ApprovalKind.PLAN)

    def rejections(self) -> Self:
        """The rejections that still apply: their task has had neither a turn nor an approval since."""
        task, since = OuterRef("task"), OuterRef("decided_at")
        turns = Turn.objects.filter(task=task, utility=False, created_at__gte=since)
        approved = Approval.objects.filter(task=task, status=ApprovalStatus.APPROVED, decided_at__gt=since)
        return self.filter(~Exists(turns), ~Exists(approved), status=ApprovalStatus.REJECTED)


class Approval(Record):
    """Something that a person must approve, and the decision."""

    WORKSPACE = "task__workspace"

    task = models.ForeignKey("tasks.Task", models.CASCADE, related_name="approvals")
    kind = models.CharField(max_length=16, choices=ApprovalKind)
    status = models.CharField(max_length=16, choices=ApprovalStatus, default=ApprovalStatus.PENDING.value)
    reason = models.TextField()
    asked_by = models.ForeignKey(
        "tasks.Task", models.SET_NULL, null=True, blank=True, related_name="+", help_text="The task whose agent asked."
    )
    allowed = models.JSONField(default=list, blank=True, help_text="The rights that would need no approval.")

    decided_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    decided_at = models.DateTimeField(null=True, blank=True)
    shown = models.JSONField(default=dict, blank=True, help_text="Exactly what the person decided on.")
    allowance_usd = models.FloatField(default=0, help_text="What the task tree may spend in all, past a budget.")

    objects: ClassVar = ApprovalQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]
        indexes = [models.Index(fields=["status", "kind"], name="approval_by_status")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.task}"

    def announce(self, change: str) -> None:
        self.task.announce("updated")


def reasons_of(approvals: list[Approval]) -> str:
    return " ".join(dict.fromkeys(approval.reason for approval in approvals))
