import shutil
from collections.abc import Iterable
from typing import Any, ClassVar, Self, TypeVar

from django.core.exceptions import ValidationError
from django.db import models as db
from django.db import transaction
from django.utils import timezone

from kandev.agents.catalogue import CATALOGUE, Entry
from kandev.agents.validators import validate_arguments, validate_command_line, validate_options
from kandev.core.configurable import Configurable
from kandev.core.live.events import publish
from kandev.core.records import Record
from kandev.errors import Conflict

S = TypeVar("S", bound="SoftDeleted")


class SoftDeletedQuerySet(db.QuerySet[S]):
    def live(self) -> Self:
        return self.filter(deleted_at=None)

    @transaction.atomic
    def delete(self) -> tuple[int, dict[str, int]]:
        count = sum(record.delete()[0] for record in self.live())
        return count, {self.model._meta.label: count}


class SoftDeleted(Record):
    """A record whose deletion only marks the row, so that references keep the id and fail closed."""

    deleted_at = db.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        abstract = True

    @transaction.atomic
    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        if self.deleted_at:
            return 0, {}
        self.deleted_at = timezone.now()
        self.save(update_fields=["deleted_at"])
        return 1, {self._meta.label: 1}


class Agent(SoftDeleted):
    """A program that speaks ACP: one from the catalogue, or a command added by hand."""

    name = db.CharField(max_length=200)
    kind = db.CharField(max_length=32, blank=True, editable=False, help_text="Its key in the catalogue, if any.")
    command = db.JSONField(
        default=list,
        blank=True,
        validators=[validate_arguments],
        help_text="The program and its arguments. Left empty, an agent from the catalogue uses its usual command.",
    )
    # What the last probe saw. A hint for forms: the live session decides.
    models = db.JSONField(default=list, blank=True, editable=False)
    modes = db.JSONField(default=list, blank=True, editable=False)
    options = db.JSONField(default=list, blank=True, editable=False)
    version = db.CharField(max_length=200, blank=True, editable=False)
    probed_at = db.DateTimeField(null=True, blank=True, editable=False)
    probe_error = db.TextField(blank=True, editable=False)
    probe_code = db.CharField(max_length=32, blank=True, editable=False)

    objects: ClassVar = SoftDeletedQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    def announce(self, change: str) -> None:
        publish(f"agent.{'deleted' if self.deleted_at else change}", {"id": self.pk})

    @transaction.atomic
    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        self.profiles.all().delete()
        return super().delete()

    def clean_fields(self, exclude: Iterable[str] | None = None) -> None:
        skipped = set(exclude or ())
        super().clean_fields(skipped)
        if "command" not in skipped and not self.entry and not (self.command and self.command[0]):
            raise ValidationError({"command": "Give the command that starts the agent in ACP mode."})

    @property
    def entry(self) -> Entry | None:
        return CATALOGUE.get(self.kind)

    @property
    def argv(self) -> list[str]:
        return list(self.command or (self.entry.command if self.entry else ()))

    @property
    def installed(self) -> bool:
        return shutil.which(self.argv[0]) is not None

    @property
    def scripted(self) -> bool:
        return bool(self.entry and self.entry.scripted)

    def seems_gone(self, model: str) -> bool:
        """Whether the last probe listed models, and not this one."""
        return bool(model and self.models) and all(offered["id"] != model for offered in self.models)


class AgentProfileQuerySet(SoftDeletedQuerySet["AgentProfile"]):
    def usable(self) -> Self:
        return self.live().filter(enabled=True)


class AgentProfile(SoftDeleted, Configurable):
    """A named way to run an agent."""

    FIXED_FIELDS = ("agent",)
    MEMBERS_READ = (
        "agent",
        "name",
        "model",
        "fallback_model",
        "auto_fallback",
        "mode",
        "auto_approve",
        "enabled",
        "config_options",
    )

    agent = db.ForeignKey(Agent, db.PROTECT, related_name="profiles", limit_choices_to={"deleted_at": None})
    name = db.CharField(max_length=200, help_text="Cards show it, and agents see it when they pick a profile.")
    model = db.CharField(
        max_length=300, blank=True, help_text="The model’s exact id. Leave it empty to let the agent choose."
    )
    fallback_model = db.CharField(
        max_length=300,
        blank=True,
        default="",
        db_default="",
        help_text="Runs when the profile’s own model is unavailable. With none, the task stops and says why.",
    )
    auto_fallback = db.BooleanField(
        "automatic fallback",
        default=False,
        db_default=False,
        help_text="Lets the agent pick instead, which may cost more. The fallback model is then kept, but not used.",
    )
    mode = db.CharField(
        max_length=200,
        blank=True,
        help_text="A mode sets what the agent may do unasked. If the agent lacks this one, nothing runs.",
    )
    auto_approve = db.BooleanField(
        "auto-approve",
        default=False,
        help_text="Kandev says yes to every request, so the agent can run any command and change or delete any file "
        "that you can, also outside the task’s folder. Text in a repository or on a web page can mislead it into that.",
    )
    enabled = db.BooleanField(
        default=True,
        help_text="A disabled profile cannot be picked and runs nothing. Kandev never picks another in its place.",
    )
    config_options = db.JSONField("options", default=dict, blank=True, validators=[validate_options])
    cli_flags = db.JSONField(
        "flags",
        default=list,
        blank=True,
        validators=[validate_arguments],
        help_text="Added after the agent’s command. No shell runs them, so ~ and $NAME are not expanded. A flag can "
        "change what the agent does unasked. Put keys in a secret, not here.",
    )
    command_prefix = db.CharField(
        max_length=4000,
        blank=True,
        validators=[validate_command_line],
        help_text="A program that starts the agent, such as a sandbox or “nice -n 10”.",
    )
    env_vars = db.JSONField("environment variables", default=list, blank=True, editable=False)

    objects: ClassVar = AgentProfileQuerySet.as_manager()

    class Meta:
        verbose_name = "profile"
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    def announce(self, change: str) -> None:
        publish(f"agent_profile.{'deleted' if self.deleted_at else change}", {"id": self.pk})

    @transaction.atomic
    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        AgentProfile.objects.filter(pk=self.pk).update(env_vars=[])  # nobody could remove its secrets afterwards
        return super().delete()

    @property
    def label(self) -> str:
        return f"{self.name} · {self.model or 'default model'}"

    @property
    def problem(self) -> str:
        """Why the profile cannot run: `deleted`, `disabled`, or empty if it can."""
        return "deleted" if self.deleted_at else "" if self.enabled else "disabled"

    def require_usable(self) -> None:
        if self.problem:
            way_out = "Choose another profile." if self.deleted_at else "Enable it, or choose another profile."
            raise Conflict(f"The profile “{self.name}” is {self.problem}. {way_out}", code="profile_unavailable")


class ExecutorType(db.TextChoices):
    WORKTREE = "worktree", "Worktree"
    LOCAL = "local", "Local checkout"


class Executor(Record):
    """Where an agent runs. There is one of each type, and its id is its type."""

    type = db.CharField(max_length=16, choices=ExecutorType, unique=True)

    class Meta:
        ordering = ["-type"]

    def __str__(self) -> str:
        return self.get_type_display()


class ExecutorProfile(Configurable):
    FIXED_FIELDS = ("executor",)
    MEMBERS_READ = ("executor", "name")

    executor = db.ForeignKey(Executor, db.PROTECT, related_name="profiles")
    name = db.CharField(max_length=200)
    prepare_script = db.TextField(
        blank=True, help_text="A shell script that runs in the task’s folder before its first agent starts."
    )
    env_vars = db.JSONField("environment variables", default=list, blank=True, editable=False)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    def announce(self, change: str) -> None:
        publish(f"executor_profile.{change}", {"id": self.pk})
