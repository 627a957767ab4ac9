from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from django.conf import settings
from django.db import models

from kandev.accounts.models import User
from kandev.agents.fields import profile_reference
from kandev.agents.models import ExecutorProfile
from kandev.core.configurable import Configurable
from kandev.core.live.events import publish
from kandev.core.urls import page_url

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


class Workspace(Configurable):
    WORKSPACE = "pk"
    MEMBERS_READ = ("name", "default_agent_profile", "default_executor_profile")

    name = models.CharField(max_length=200)
    default_agent_profile = profile_reference(
        verbose_name="default profile", help_text="For a new task that gets no profile from anywhere else."
    )
    default_executor_profile = models.ForeignKey(
        ExecutorProfile,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Where agents work. A worktree gives each task its own folder and branch. In your checkout, "
        "agents edit the very files that you have open.",
        error_messages={"invalid": "There is no executor profile with the id %(value)r."},
    )
    members = models.ManyToManyField(User, blank=True, related_name="workspaces")

    objects: ClassVar = InWorkspaceQuerySet["Workspace"].as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return page_url("workspace", self.pk)

    def announce(self, change: str) -> None:
        publish(f"workspace.{change}", {"id": self.pk, "workspace_id": self.pk}, workspace_id=self.pk)


class Repository(Configurable):
    WORKSPACE = "workspace"
    FIXED_FIELDS = ("workspace", "url")
    MEMBERS_READ = ("workspace", "name", "local_path", "default_branch", "url", "copy_files")
    ADMINS_CHANGE = ("copy_files",)  # it reads files that a person kept out of git

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="repositories")
    name = models.CharField(max_length=200, blank=True, help_text="Left empty, it is the folder's name.")
    local_path = models.CharField(
        "folder",
        max_length=4000,
        help_text="A git checkout on the machine that runs Kandev. If it has moved, give its new place: its tasks "
        "follow.",
    )
    default_branch = models.CharField(
        "base branch",
        max_length=250,
        blank=True,
        help_text="New tasks branch from it, and others keep the branch that they started from. Left empty, it is "
        "read from the repository.",
    )
    url = models.CharField("cloned from", max_length=2000, blank=True)
    setup_script = models.TextField(
        "set-up script",
        blank=True,
        help_text="Runs in each new worktree, after the files are copied. Its output shows in the conversation, "
        "and if it fails, the agent does not start.",
    )
    copy_files = models.TextField(
        "files to copy",
        blank=True,
        help_text="Ignored files that a worktree needs, as .gitignore patterns: one a line, or with commas between. "
        "Those in the repository’s .worktreeinclude are copied too.",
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
        """Whether Kandev cloned the repository. `url` does not tell, since an imported checkout has one too."""
        return Path(self.local_path).is_relative_to(clones_folder())

    def announce(self, change: str) -> None:
        data = {"id": self.pk, "workspace_id": self.workspace_id}
        publish(f"repository.{change}", data, workspace_id=self.workspace_id)

    def clean_fields(self, exclude: Iterable[str] | None = None) -> None:
        super().clean_fields(exclude)
        self.name = self.name or Path(self.local_path).name[:200]
