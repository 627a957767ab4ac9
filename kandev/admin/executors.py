from typing import Any

from django.contrib import admin

from kandev.accounts.models import User
from kandev.admin.base import ReadOnly, RecordAdmin
from kandev.admin.displays import variables
from kandev.admin.site import site
from kandev.agents import services
from kandev.agents.models import Executor, ExecutorProfile


@admin.register(Executor, site=site)
class ExecutorAdmin(ReadOnly):
    fields = list_display = ("type",)


@admin.register(ExecutorProfile, site=site)
class ExecutorProfileAdmin(RecordAdmin):
    list_display = ["name", "executor", "created_at"]
    list_filter = ["executor"]
    search_fields = ["name", "=id"]
    fixed_fields = ExecutorProfile.FIXED_FIELDS
    readonly_fields = [variables]  # type: ignore[list-item]

    def create(self, user: User, values: dict[str, Any]) -> ExecutorProfile:
        return services.create_executor_profile(user, **values)

    def update(self, user: User, record: ExecutorProfile, changes: dict[str, Any]) -> ExecutorProfile:
        return services.update_executor_profile(user, record, **changes)
