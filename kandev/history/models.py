from typing import ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q, Subquery

from kandev.accounts.models import User
from kandev.core.records import Record
from kandev.projects.models import Workspace


class Source(models.TextChoices):
    PAGE = "page"
    API = "api", "API"
    ADMIN = "admin"
    IMPORT = "import"


class Kind(models.TextChoices):
    SETTINGS = "settings"
    AGENT = "agent"
    PROFILE = "profile"
    EXECUTOR_PROFILE = "executor_profile", "Executor profile"
    UTILITY = "utility", "Utility agent"
    WORKSPACE = "workspace"
    REPOSITORY = "repository"
    WORKFLOW = "workflow"
    STEP = "step"


class Action(models.TextChoices):
    CREATED = "created"
    CHANGED = "changed"
    DELETED = "deleted"


class EntryQuerySet(models.QuerySet["Entry"]):
    def visible_to(self, user: User) -> Self:
        if user.is_staff:
            return self.all()
        workspaces = Workspace.objects.visible_to(user).values("pk")
        return self.filter(Q(owner=user) | Q(workspace_id__in=workspaces), admins_only=False)

    def listed(self, user: User, *, kind: str = "", source: str = "") -> Self:
        """Filter the entries, and annotate `undone` and `version`: the id of the latest entry about the same value."""
        filters = {name: value for name, value in {"kind": kind, "source": source}.items() if value}
        undone = Exists(Entry.objects.filter(undoes=OuterRef("pk")))
        same_value = Entry.objects.filter(
            kind=OuterRef("kind"), record_id=OuterRef("record_id"), field=OuterRef("field")
        )
        version = Subquery(same_value.order_by("-created_at").values("pk")[:1])
        return self.visible_to(user).filter(**filters).annotate(undone=undone, version=version)


class Entry(Record):
    """One changed value, creation or deletion. It keeps the names as they were, and outlives its record."""

    user_name = models.CharField("who", max_length=150)
    source = models.CharField(max_length=16, choices=Source)
    action = models.CharField(max_length=16, choices=Action)
    undoes = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    kind = models.CharField(max_length=32, choices=Kind)
    record_id = models.CharField(max_length=64)
    name = models.TextField()
    place = models.TextField(blank=True, help_text="The workspace and workflow that it is in.")

    label = models.TextField("value", blank=True)
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    # What an undo needs. A change without a `field` cannot be undone.
    field = models.CharField(max_length=64, blank=True)
    stored_before = models.JSONField(null=True, blank=True)
    stored_after = models.JSONField(null=True, blank=True)

    # Who sees it, besides the admins.
    owner = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    workspace_id = models.CharField(max_length=64, blank=True, db_index=True)
    admins_only = models.BooleanField(default=False)

    objects: ClassVar = EntryQuerySet.as_manager()

    class Meta:
        verbose_name = "history entry"
        verbose_name_plural = "history entries"
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["-created_at"], name="history_newest_first"),
            models.Index(fields=["record_id", "field", "-created_at"], name="history_by_value"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} “{self.name}” {self.action}"
