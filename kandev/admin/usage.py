from django.contrib import admin

from kandev.admin.base import ReadOnly
from kandev.admin.site import site
from kandev.sessions.models import Turn


@admin.register(Turn, site=site)
class TurnAdmin(ReadOnly):
    list_display = ["day", "title", "user", "profile_name", "effective_model", "outcome", "cost_usd", "output_tokens"]
    list_select_related = ["user"]
    list_filter = ["day", "outcome", "agent_made", "utility"]
    search_fields = ["title", "profile_name", "effective_model"]
    ordering = ["-created_at"]
