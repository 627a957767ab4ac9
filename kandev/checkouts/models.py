from typing import ClassVar

from django.db import models

from kandev.core.records import Record
from kandev.projects.models import Repository


class CheckoutQuerySet(models.QuerySet["Checkout"]):
    def first_of_task(self, field: str) -> models.Subquery:
        """Return a subquery for this field of each task's first checkout."""
        return models.Subquery(self.filter(task=models.OuterRef("pk")).values(field)[:1])


class Checkout(Record):
    """One repository in one task. A task with no repository has one too, for its plain folder."""

    task = models.ForeignKey("tasks.Task", models.CASCADE, related_name="checkouts")
    repository = models.ForeignKey(Repository, models.PROTECT, null=True, blank=True, related_name="checkouts")
    path = models.CharField(max_length=4000, blank=True, help_text="Its folder, once that is complete.")
    branch = models.CharField(max_length=250, blank=True)
    base_branch = models.CharField(max_length=250, blank=True)
    base_follows_parent = models.BooleanField(default=False, help_text="Its parent had no branch yet to start from.")
    saved_work = models.CharField(max_length=64, blank=True, help_text="The commit that its next worktree restores.")
    kept_reason = models.TextField(blank=True, help_text="Why its folder could not be freed.")
    kept_at = models.DateTimeField(null=True, blank=True, help_text="When its folder or branch was last left in place.")
    freed_at = models.DateTimeField(null=True, blank=True, help_text="When its folder was freed, until it is back.")
    branch_freed = models.BooleanField(default=False, help_text="Its merged branch is deleted, until it is needed.")
    left_out = models.JSONField(default=list, blank=True, help_text="The rebuildable folders that were not saved.")
    pushed_branch = models.TextField(blank=True, help_text="Its branch's name on the remote.")
    merged_commit = models.CharField(max_length=64, blank=True, help_text="What last landed on the base branch.")
    merged_head = models.CharField(max_length=64, blank=True, help_text="Its own branch at that time.")
    merging_commit = models.CharField(max_length=64, blank=True, help_text="What is about to land, or just has.")
    merging_head = models.CharField(max_length=64, blank=True, help_text="Its own branch at that time.")
    prepared = models.BooleanField(default=False, help_text="Whether its folder has been set up.")
    hook_failed = models.BooleanField(default=False, help_text="Its post-checkout hook is to run again after set-up.")

    objects: ClassVar = CheckoutQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["task", "repository"], name="repository_once_in_a_task")]

    def __str__(self) -> str:
        return self.branch or self.path or "No folder yet"

    @property
    def started(self) -> bool:
        """Whether it has a folder, or had one that comes back when it is needed."""
        return bool(self.path or self.saved_work)

    def announce(self, change: str) -> None:
        if change == "updated":  # it is created and deleted along with its task
            self.task.announce("updated")
