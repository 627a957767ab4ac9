from django.contrib import admin

from kandev.admin.base import ReadOnly
from kandev.admin.site import site
from kandev.history.models import Entry


@admin.register(Entry, site=site)
class EntryAdmin(ReadOnly):
    list_display = ["created_at", "user_name", "source", "action", "kind", "name", "label"]
    list_filter = ["kind", "source", "action"]
    search_fields = ["name", "user_name", "label"]
