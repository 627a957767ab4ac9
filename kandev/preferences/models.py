from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from kandev.accounts.models import User
from kandev.agents.fields import profile_reference
from kandev.core.configurable import Configurable
from kandev.core.live.events import publish
from kandev.core.urls import page_url


class ProfileDefault(models.TextChoices):
    CURRENT_TASK = "current_task", "Current task profile"
    WORKSPACE_DEFAULT = "workspace_default", "Workspace default profile"


class ProfileDefaultField(models.CharField):
    """Reads an unknown stored value as the default, for every interface alike. A submitted one is still refused."""

    def from_db_value(self, value: str | None, *_: Any) -> str:
        return value if value and value in ProfileDefault.values else ProfileDefault.CURRENT_TASK.value


def limit(name: str, default: int, least: int, most: int, help_text: str) -> "models.PositiveIntegerField[int, int]":
    return models.PositiveIntegerField(
        name, default=default, validators=[MinValueValidator(least), MaxValueValidator(most)], help_text=help_text
    )


def validate_budget(usd: float) -> None:
    if not 0 < usd <= 10**9:  # as written, it also refuses NaN
        raise ValidationError("Give an amount of dollars above 0, or leave it empty for no limit.")


def budget(name: str, help_text: str) -> "models.FloatField[float | None, float | None]":
    return models.FloatField(name, null=True, blank=True, validators=[validate_budget], help_text=help_text)


class UserSettings(Configurable):
    FIXED_FIELDS = ("user",)

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    mcp_task_agent_profile_default = ProfileDefaultField(
        "profile for tasks that agents create",
        max_length=32,
        choices=ProfileDefault,
        default=ProfileDefault.CURRENT_TASK.value,
        help_text="Where a task gets its profile when an agent creates it and names none.",
        error_messages=dict.fromkeys(
            ["invalid_choice", "blank", "null"],
            "That is not one of the choices. Use current_task or workspace_default.",
        ),
    )
    confirm_task_archive = models.BooleanField(
        "confirm before archiving",
        default=True,
        help_text="Kandev asks before it archives a task for you. Turn this off to archive in one step.",
    )
    free_merged_folders = models.BooleanField(
        "free the folders of merged tasks",
        default=True,
        help_text="Once a task is merged and done, its folder and branch go. They come back if the task goes on.",
    )
    default_utility_agent_profile = profile_reference(
        verbose_name="default utility profile",
        help_text="Each member has their own. A quick, cheap model suits these short jobs.",
    )
    max_running_agents = limit("agents working at once", 4, 1, 500, "Further tasks wait in a queue.")
    max_spawn_depth = limit("levels of agent-made tasks", 3, 0, 100, "Yours is level 0. Deeper ones are refused.")
    max_auto_started_tasks = limit(
        "tasks agents may start, per task of yours", 10, 0, 10_000, "Further tasks wait for your approval."
    )
    max_spawned_tasks = limit(
        "tasks agents may create, per task of yours", 100, 0, 10_000, "Further tasks are refused."
    )
    task_budget_usd = budget("budget per task, in US dollars", "Counts the tasks that its agents create too.")
    daily_budget_usd = budget("budget per day, in US dollars", "Counts all your agents.")
    agents_paused = models.BooleanField("pause all agents", default=False)

    class Meta:
        verbose_name = verbose_name_plural = "user settings"

    def __str__(self) -> str:
        return f"Settings of {self.user}"

    def get_absolute_url(self) -> str:
        return page_url("utilities")

    def announce(self, change: str) -> None:
        saved = UserSettings() if change == "deleted" else UserSettings.objects.get(pk=self.pk)
        publish("user.settings.updated", {"settings": saved.as_dict()}, user_id=self.user_id)

    @classmethod
    def members_read(cls, name: str) -> bool:
        """Each user reads only their own settings, and all of them."""
        return True

    def as_dict(self) -> dict[str, Any]:
        return {field.attname: getattr(self, field.attname) for field in self.setting_fields()}
