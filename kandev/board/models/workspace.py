from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from django.core.exceptions import ValidationError
from django.db import models

from kandev.accounts.models import User
from kandev.core.records import Record
from kandev.errors import Refusal
from kandev.git import repository
from kandev.live.events import publish
from kandev.profiles.fields import profile_reference
from kandev.profiles.models import ExecutorProfile

M = TypeVar("M", bound=models.Model)


class InWorkspaceQuerySet(models.QuerySet[M]):
    """For a model whose `WORKSPACE` is the lookup that leads to its workspace."""

    def visible_to(self, user: User) -> Self:
        if user.is_staff:
            return self.all()
        path = self.model.WORKSPACE  # type: ignore[attr-defined]
        return self.filter(**{f"{path}__in": Workspace.objects.filter(members=user).values("pk")})


class Workspace(Record):
    WORKSPACE = "pk"

    name = models.CharField(max_length=200)
    default_agent_profile = profile_reference(verbose_name="default profile")
    default_executor_profile = models.ForeignKey(
        ExecutorProfile,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        error_messages={"invalid": "There is no executor profile with the id %(value)r."},
    )
    members = models.ManyToManyField(User, blank=True, related_name="workspaces")

    objects: ClassVar = InWorkspaceQuerySet["Workspace"].as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/settings/workspaces/{self.pk}/"

    def announce(self, change: str) -> None:
        publish(f"workspace.{change}", {"id": self.pk, "workspace_id": self.pk}, workspace_id=self.pk)


class Repository(Record):
    WORKSPACE = "workspace"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="repositories")
    name = models.CharField(max_length=200, blank=True, help_text="Left empty, it is the folder's name.")
    local_path = models.CharField("folder", max_length=4000)
    default_branch = models.CharField(
        max_length=250, blank=True, help_text="Tasks branch from it. Left empty, it is read from the repository."
    )
    url = models.CharField("cloned from", max_length=2000, blank=True)
    setup_script = models.TextField("set-up script", blank=True, help_text="Runs in each new worktree.")
    copy_files = models.TextField(
        "files to copy",
        blank=True,
        help_text="Ignored files that each worktree needs, such as .env: one pattern a line.",
    )

    objects: ClassVar = InWorkspaceQuerySet["Repository"].as_manager()

    class Meta:
        verbose_name_plural = "repositories"
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "local_path"],
                name="repository_once_per_workspace",
                violation_error_message="This workspace has that repository already.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def announce(self, change: str) -> None:
        data = {"id": self.pk, "workspace_id": self.workspace_id}
        publish(f"repository.{change}", data, workspace_id=self.workspace_id)

    def clean_fields(self, exclude: Iterable[str] | None = None) -> None:
        skipped = set(exclude or ())
        super().clean_fields(skipped)
        try:
            if "local_path" not in skipped:
                self.local_path = str(repository.find_root(self.local_path))
            if "default_branch" not in skipped:
                path = Path(self.local_path)
                self.default_branch = self.default_branch or repository.default_branch(path)
                repository.resolve_branch(path, self.default_branch)
        except Refusal as refusal:
            field = "default_branch" if refusal.code == "no_branch" or "local_path" in skipped else "local_path"
            raise ValidationError({field: refusal.message}) from refusal
        self.name = self.name or Path(self.local_path).name[:200]
