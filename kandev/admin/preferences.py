from django.contrib import admin

from kandev.admin.base import RecordAdmin
from kandev.admin.site import site
from kandev.preferences.models import UserSettings


@admin.register(UserSettings, site=site)
class UserSettingsAdmin(RecordAdmin):
    list_display = ["user", "mcp_task_agent_profile_default", "confirm_task_archive", "max_running_agents"]
    list_filter = ["mcp_task_agent_profile_default", "confirm_task_archive"]
    search_fields = ["user__username"]
    radio_fields = {"mcp_task_agent_profile_default": admin.VERTICAL}
    fixed_fields = UserSettings.FIXED_FIELDS
