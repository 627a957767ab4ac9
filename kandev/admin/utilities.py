from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from kandev.accounts.models import User
from kandev.admin.base import ReadOnly, RecordAdmin, user_of
from kandev.admin.site import site
from kandev.utilities import services
from kandev.utilities.models import Utility, UtilityCall


@admin.register(Utility, site=site)
class UtilityAdmin(RecordAdmin):
    list_display = ["name", "builtin", "enabled", "profile_binding_state", "agent_profile"]
    list_select_related = ["agent_profile"]
    list_filter = ["profile_binding_state", "builtin", "enabled"]
    search_fields = ["name", "prompt", "=id"]
    fields = ["name", "description", "prompt", "enabled", "agent_profile", "profile_binding_state"]
    readonly_fields = ["profile_binding_state"]

    actions = ["use_default"]

    @admin.action(description="Use the default profile for the selected built-ins", permissions=["change"])
    def use_default(self, request: HttpRequest, utilities: QuerySet[Utility]) -> None:
        for utility in utilities.filter(builtin=True):
            services.update_utility(user_of(request), utility, agent_profile_id=None)

    def create(self, user: User, values: dict[str, Any]) -> Utility:
        return services.create_utility(user, **_by_id(values))

    def update(self, user: User, record: Utility, changes: dict[str, Any]) -> Utility:
        return services.update_utility(user, record, **_by_id(changes))

    def has_delete_permission(self, request: HttpRequest, obj: Utility | None = None) -> bool:
        return not (obj and obj.builtin) and super().has_delete_permission(request, obj)

    def delete_model(self, request: HttpRequest, obj: Utility) -> None:
        services.delete_utility(user_of(request), obj)


def _by_id(values: dict[str, Any]) -> dict[str, Any]:
    if "agent_profile" in values:
        profile = values.pop("agent_profile")
        values["agent_profile_id"] = profile and profile.pk
    return values


@admin.register(UtilityCall, site=site)
class UtilityCallAdmin(ReadOnly):
    list_display = [
        "utility_name",
        "user",
        "profile_name",
        "effective_model",
        "model_outcome",
        "cost_usd",
        "created_at",
    ]
    list_select_related = ["user"]
    list_filter = ["model_outcome", "utility"]
    search_fields = ["utility_name", "profile_name", "effective_model", "error", "=id"]
    exclude = ["process_marker"]
