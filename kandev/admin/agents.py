import shlex
from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from kandev.accounts.models import User
from kandev.admin.base import ExplainedDeletion, RecordAdmin, user_of
from kandev.admin.displays import lines, variables
from kandev.admin.forms import RecordForm
from kandev.admin.site import site
from kandev.agents import services
from kandev.agents.models import Agent, AgentProfile

FALLBACK_HELP = "With no fallback, an unavailable model stops the task. Automatic fallback wins over a named one."
LAUNCH_HELP = "Environment variables are changed on the profile's own page, under Settings → Agents and profiles."


class DeletedFilter(admin.SimpleListFilter):
    """Hides deleted records until they are asked for."""

    title = parameter_name = "deleted"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin) -> list[tuple[str, str]]:
        return [("yes", "Yes")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(deleted_at__isnull=self.value() != "yes")

    def choices(self, changelist: Any) -> Iterator[Any]:
        unfiltered, *others = super().choices(changelist)
        return iter([{**unfiltered, "display": "No"}, *others])


class SoftDeletedAdmin(ExplainedDeletion, RecordAdmin):
    """Shows deleted records read-only. The confirmation lists a record's dependents, so confirming forces deletion."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and obj.deleted_at) and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and obj.deleted_at) and super().has_delete_permission(request, obj)


@admin.register(Agent, site=site)
class AgentAdmin(SoftDeletedAdmin):
    list_display = ["name", "command_line", "installed", "version", "probed_at"]
    list_filter = [DeletedFilter, "kind"]
    search_fields = ["name", "kind", "=id"]
    readonly_fields = ["kind", "version", "offered_models", "probed_at", "probe_error", "deleted_at"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", "command", *(self.readonly_fields if obj else ())]

    @admin.display(description="Command")
    def command_line(self, agent: Agent) -> str:
        return shlex.join(agent.argv)

    @admin.display(boolean=True)
    def installed(self, agent: Agent) -> bool:
        return agent.installed

    @admin.display(description="Models at the last probe")
    def offered_models(self, agent: Agent) -> str:
        return lines(model["id"] for model in agent.models)

    def create(self, user: User, values: dict[str, Any]) -> Agent:
        return services.create_agent(user, **values)

    def update(self, user: User, record: Agent, changes: dict[str, Any]) -> Agent:
        return services.update_agent(user, record, **changes)

    def consequences(self, record: Agent) -> list[str]:
        return [
            sentence
            for profile in record.profiles.live()
            for sentence in (f"The profile “{profile.name}” is deleted with it.", *_dependents(profile))
        ]

    def delete_model(self, request: HttpRequest, obj: Agent) -> None:
        services.delete_agent(user_of(request), obj, force=True)


class ProfileForm(RecordForm):
    force = forms.BooleanField(
        label="Disable even if in use", required=False, help_text="What names the profile then refuses to run."
    )


@admin.register(AgentProfile, site=site)
class AgentProfileAdmin(SoftDeletedAdmin):
    form = ProfileForm
    list_display = ["name", "agent", "shown_model", "fallback", "mode", "auto_approve", "enabled"]
    list_filter = [DeletedFilter, ("agent", admin.RelatedOnlyFieldListFilter), "enabled", "auto_approve"]
    search_fields = ["name", "model", "fallback_model", "agent__name", "=id"]
    fixed_fields = AgentProfile.FIXED_FIELDS
    readonly_fields = [variables, "deleted_at"]  # type: ignore[list-item]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        state = ["deleted_at"] if obj and obj.deleted_at else ["enabled"]
        if obj and self.has_change_permission(request, obj):
            state.append("force")
        groups: list[tuple[str | None, dict[str, Any]]] = [
            (None, {"fields": ["name", "agent", *state]}),
            ("Model", {"fields": ["model", "fallback_model", "auto_fallback"], "description": FALLBACK_HELP}),
            ("Permissions", {"fields": ["mode", "auto_approve"]}),
            (
                "Launch",
                {"fields": ["config_options", "cli_flags", "command_prefix", variables], "description": LAUNCH_HELP},
            ),
        ]
        placed = {"enabled", *(name for _, group in groups for name in group["fields"])}
        others = [field.name for field in AgentProfile.setting_fields() if field.name not in placed]
        return [*groups, ("Other", {"fields": others})] if others else groups

    @admin.display(description="Model", ordering="model")
    def shown_model(self, profile: AgentProfile) -> str:
        gone = profile.agent.seems_gone(profile.model)
        return f"{profile.model} (unavailable)" if gone else profile.model or "The agent's default"

    @admin.display
    def fallback(self, profile: AgentProfile) -> str:
        return "Automatic" if profile.auto_fallback else profile.fallback_model or "None (strict)"

    def create(self, user: User, values: dict[str, Any]) -> AgentProfile:
        del values["force"]
        return services.create_profile(user, **values)

    def update(self, user: User, record: AgentProfile, changes: dict[str, Any]) -> AgentProfile:
        return services.update_profile(user, record, **changes)

    def consequences(self, record: AgentProfile) -> list[str]:
        return _dependents(record)

    def delete_model(self, request: HttpRequest, obj: AgentProfile) -> None:
        services.delete_profile(user_of(request), obj, force=True)


def _dependents(profile: AgentProfile) -> list[str]:
    outcome = "and will refuse to run until you choose another profile"
    return [f"The {one.kind} “{one.name}” names “{profile.name}”, {outcome}." for one in services.dependents(profile)]
