from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from kandev.accounts.models import User
from kandev.admin.base import NotEditable, RecordAdmin
from kandev.admin.site import site
from kandev.review.comments import edit_comment
from kandev.review.models import Comment, ViewedFile


@admin.register(Comment, site=site)
class CommentAdmin(RecordAdmin):
    list_display = ["__str__", "task", "author", "reviewer", "sent_at"]
    list_select_related = ["task", "author"]
    search_fields = ["text", "path", "task__title", "=id"]
    readonly_fields = ["task", "author", "reviewer", "path", "side", "line", "quote", "sent_at"]
    fields = [*readonly_fields, "text"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def update(self, user: User, record: Comment, changes: dict[str, Any]) -> Comment:
        return edit_comment(record, **changes) if changes else record


@admin.register(ViewedFile, site=site)
class ViewedFileAdmin(NotEditable):
    list_display = ["path", "task", "user", "created_at"]
    list_select_related = ["task", "user"]
    search_fields = ["path", "task__title", "=id"]
