from typing import ClassVar, Self

from django.db import models

from kandev.accounts.models import User
from kandev.core.live.events import publish
from kandev.core.records import Record
from kandev.tasks.models import Task


class Side(models.TextChoices):
    OLD = "old"
    NEW = "new"


class CommentQuerySet(models.QuerySet["Comment"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(task__in=Task.objects.visible_to(user))


class Comment(Record):
    """A comment on one line of a task's changes or, without a path, on all of them."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    reviewer = models.TextField(blank=True, help_text="The profile and model that wrote it, if an agent did.")
    path = models.TextField(blank=True)
    side = models.CharField(max_length=3, choices=Side, default=Side.NEW)
    line = models.PositiveIntegerField(null=True, blank=True, help_text="Its number when the comment was written.")
    quote = models.TextField(blank=True, help_text="The line's text when the comment was written.")
    line_hashes = models.TextField(
        blank=True, editable=False, help_text="A hash of each line of the file then, to follow the line through edits."
    )
    text = models.TextField()
    sent_at = models.DateTimeField(null=True, blank=True)

    objects: ClassVar = CommentQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"Comment on {self.path}:{self.line}" if self.path else "General comment"

    def announce(self, change: str) -> None:
        publish("comment.updated", {"id": self.pk, "task_id": self.task_id}, workspace_id=self.task.workspace_id)


class ViewedFile(Record):
    """A user's "viewed" mark on a file. It applies only while the file is still at this version."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="viewed_files")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    path = models.TextField()
    version = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "user", "path"], name="one_mark_for_a_file")]

    def __str__(self) -> str:
        return self.path
