from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from django.conf import settings
from django.db import models

from kandev.accounts.models import User
from kandev.agents.fields import profile_reference
from kandev.agents.models import ExecutorProfile
from kandev.core.live.events import publish
from kandev.core.records import Record

M = TypeVar("M", bound=models.Model)


def clones_folder() -> Path:
    return Path(settings.DATA_DIR, "repositories").resolve()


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

    @property
    def is_clone(self) -> bool:
        """Whether Kandev cloned it. An imported checkout of a person's own has a `url` too."""
        return Path(self.local_path).is_relative_to(clones_folder())

    def announce(self, change: str) -> None:
        data = {"id": self.pk, "workspace_id": self.workspace_id}
        publish(f"repository.{change}", data, workspace_id=self.workspace_id)

    def clean_fields(self, exclude: Iterable[str] | None = None) -> None:
        super().clean_fields(exclude)
        self.name = self.name or Path(self.local_path).name[:200]
