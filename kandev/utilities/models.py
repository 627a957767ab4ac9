from typing import ClassVar, Self

from django.db import models
from django.db.models import Q

from kandev.accounts.models import User
from kandev.agents.fields import profile_reference
from kandev.agents.models import AgentProfile
from kandev.core.live.events import publish
from kandev.core.records import Record
from kandev.core.urls import page_url
from kandev.sessions.models import ModelOutcome
from kandev.utilities import binding_rule
from kandev.utilities.builtins import BUILTINS
from kandev.utilities.prompts import validate_prompt


class BindingState(models.TextChoices):
    INHERIT = binding_rule.INHERIT, "The default utility profile"
    EXPLICIT = binding_rule.EXPLICIT, "A profile of its own"
    UNCONFIGURED = binding_rule.UNCONFIGURED, "Unavailable"


class Utility(Record):
    name = models.CharField(max_length=200)
    description = models.CharField(max_length=1000, blank=True)
    prompt = models.TextField(validators=[validate_prompt])
    builtin = models.BooleanField(default=False, editable=False)
    enabled = models.BooleanField(default=True)
    agent_profile = profile_reference(verbose_name="profile")
    profile_binding_state = models.CharField("binding", max_length=16, choices=BindingState)

    class Meta:
        verbose_name = "utility agent"
        ordering = ["-builtin", "created_at"]
        constraints = [
            models.CheckConstraint(
                name="utility_binding_is_whole",
                condition=Q(profile_binding_state=BindingState.INHERIT.value, builtin=True, agent_profile=None)
                | Q(profile_binding_state=BindingState.EXPLICIT.value, agent_profile__isnull=False)
                | Q(profile_binding_state=BindingState.UNCONFIGURED.value),
                violation_error_message="A custom utility needs a profile of its own. Choose one.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return page_url("utilities")

    def announce(self, change: str) -> None:
        publish(f"utility.{change}", {"id": self.pk})

    @property
    def edited(self) -> bool:
        """Whether a built-in's prompt differs from the one that it came with."""
        return self.pk in BUILTINS and self.prompt != BUILTINS[self.pk].prompt

    def resolve(self, default: AgentProfile | None) -> binding_rule.Resolution:
        return binding_rule.resolve(self.profile_binding_state, _facts(self.agent_profile), _facts(default))


def _facts(profile: AgentProfile | None) -> binding_rule.Profile | None:
    return binding_rule.Profile(profile.pk, profile.name, profile.problem) if profile else None


class UtilityCallQuerySet(models.QuerySet["UtilityCall"]):
    def visible_to(self, user: User) -> Self:
        return self.all() if user.is_staff else self.filter(user=user)

    def still_needing_profile(self) -> Self:
        return self.none()


class UtilityCall(Record):
    """The record of one call. It outlives its utility and its task, since what it cost still counts."""

    utility = models.ForeignKey(Utility, models.SET_NULL, null=True, related_name="calls")
    utility_name = models.CharField(max_length=200)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    task = models.ForeignKey("tasks.Task", models.SET_NULL, null=True, blank=True, related_name="+")
    agent_profile = models.ForeignKey(AgentProfile, models.PROTECT, null=True, blank=True, related_name="+")
    profile_name = models.CharField(max_length=200, blank=True)
    requested_model = models.CharField(max_length=300, blank=True)
    effective_model = models.TextField(blank=True)
    model_outcome = models.CharField(max_length=16, choices=ModelOutcome, blank=True)
    models_used = models.JSONField(default=list, blank=True)
    mode = models.TextField(blank=True)
    warning = models.TextField(blank=True, help_text="Why a fallback model ran.")

    response = models.TextField(blank=True)
    error = models.TextField(blank=True)
    duration_ms = models.PositiveIntegerField(null=True, blank=True, help_text="Empty while it runs.")
    cost_usd = models.FloatField(null=True, blank=True, help_text="Empty when the agent reports none.")
    input_tokens = models.BigIntegerField(null=True, blank=True)
    output_tokens = models.BigIntegerField(null=True, blank=True)

    runner = models.IntegerField(null=True, blank=True, help_text="The number of the process that makes the call.")
    process_marker = models.CharField(max_length=64, blank=True)

    objects: ClassVar = UtilityCallQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["utility", "-created_at"], name="utility_history"),
            models.Index(fields=["runner"], condition=Q(duration_ms=None), name="unfinished_calls"),
        ]

    def __str__(self) -> str:
        return f"{self.utility_name} at {self.created_at:%Y-%m-%d %H:%M}"

    def announce(self, change: str) -> None:
        publish("utility_call.updated", {"id": self.pk, "utility_id": self.utility_id}, user_id=self.user_id)

    @property
    def ran_with(self) -> str:
        """The profile and the model, to show beside what the call wrote."""
        model = self.effective_model or "model not reported"
        return f"{self.profile_name} · {model}{' (a fallback)' if self.warning else ''}"

    @property
    def success(self) -> bool:
        return self.duration_ms is not None and not self.error
