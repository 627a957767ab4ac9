from django.contrib import admin

from kandev.admin.base import ReadOnly
from kandev.admin.site import site
from kandev.sessions.spend import Spend


@admin.register(Spend, site=site)
class SpendAdmin(ReadOnly):
    list_display = [
        "day",
        "title",
        "user",
        "profile_name",
        "model",
        "turns",
        "cost_usd",
        "input_tokens",
        "output_tokens",
    ]
    list_select_related = ["user"]
    list_filter = ["day", "agent_made", "utility"]
    search_fields = ["title", "profile_name", "model"]
