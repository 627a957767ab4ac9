from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from kandev.admin.base import ReadOnly, link_to_list
from kandev.admin.displays import as_json
from kandev.admin.site import site
from kandev.sessions.models import Attachment, Clock, Message, Prompt, Session

site.register(Clock, ReadOnly)


@admin.register(Session, site=site)
class SessionAdmin(ReadOnly):
    list_display = ["task", "state", "profile_name", "effective_model", "model_outcome", "cost_usd", "created_at"]
    list_select_related = ["task"]
    list_filter = ["ending", "model_outcome", "auto_approve", "task__workspace"]
    search_fields = ["task__title", "profile_name", "requested_model", "effective_model", "error", "=id"]
    ordering = ["-created_at"]
    fieldsets = [
        (None, {"fields": ["task", "state", "created_at", "error", "error_code", "conversation"]}),
        (
            "The profile as it was",
            {"fields": ["agent_profile", "profile_name", "profile_reason", "agent_name", "mode", "auto_approve"]},
        ),
        (
            "What ran",
            {"fields": ["requested_model", "effective_model", "model_outcome", "models_used", "effective_mode"]},
        ),
        ("Usage", {"fields": ["cost_usd", "context_used", "context_size"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Session]:
        sessions: QuerySet[Session] = Session.objects.with_cost()
        return sessions.order_by("-created_at")

    @admin.display
    def conversation(self, session: Session) -> str:
        return link_to_list(Message, "Messages", session__exact=session.pk)


@admin.register(Message, Prompt, site=site)
class MessageAdmin(ReadOnly):
    list_display = ["excerpt", "type", "status", "task", "created_at"]
    list_select_related = ["task"]
    list_filter = ["type", "task__workspace"]
    search_fields = ["text", "task__title"]
    ordering = ["-id"]
    show_full_result_count = False
    fields = ["task", "session", "type", "status", "created_at", "text", "shown_data", "shown_detail"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Message]:
        return super().get_queryset(request).defer("data", "detail")

    @admin.display(description="Text")
    def excerpt(self, message: Message) -> str:
        return Truncator(message.text[:200]).chars(100) or message.get_type_display()

    @admin.display(description="Data")
    def shown_data(self, message: Message) -> str:
        return as_json(message.facts)

    @admin.display(description="Detail")
    def shown_detail(self, message: Message) -> str:
        return as_json(message.detail)


@admin.register(Attachment, site=site)
class AttachmentAdmin(ReadOnly):
    list_display = ["task", "media_type", "created_at"]
    fields = ["task", "media_type", "created_at"]
    list_select_related = ["task"]
    search_fields = ["task__title"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Attachment]:
        return super().get_queryset(request).defer("content")
