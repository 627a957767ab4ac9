from django.contrib import admin

from kandev.admin.base import NotEditable
from kandev.admin.site import site
from kandev.notifications.models import Event, Notification, Target


@admin.register(Target, site=site)
class TargetAdmin(NotEditable):
    """Notification targets, which each user sets for themselves. Not even an admin sees a URL."""

    list_display = ("name", "user", "masked_url", "last_sent_at", "last_error")
    fields = (*list_display, "last_error_at", *Event.values)
    list_select_related = ["user"]
    search_fields = ["name", "user__username"]


@admin.register(Notification, site=site)
class NotificationAdmin(NotEditable):
    list_display = ("title", "target", "created_at", "attempts", "due_at")
    list_select_related = ["target"]
    search_fields = ["title"]
