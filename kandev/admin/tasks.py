from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from kandev.accounts.models import User
from kandev.admin.base import ExplainedDeletion, RecordAdmin, link_to_list
from kandev.admin.displays import lines
from kandev.admin.site import site
from kandev.board.models import ProfileSource, Task
from kandev.conversations.models import Message, Session
from kandev.errors import Refusal
from kandev.tasks import approvals, editing, flow, shelving

EDITABLE: dict[str | None, Any] = {None: ["title", "description"]}
RECORD: dict[str | None, Any] = {
    "Where it stands": ["state", "approval_reason", "workspace", "workflow_step", "archived_at", "conversation"],
    "Why this profile": ["agent_profile", "profile_source", "profile_policy", "trace", "step_profile"],
    "Who made it": ["owner", "created_at", "agent_made", "creator", "parent", "depth", "blockers", "external_id"],
    "Where it runs": ["repository", "executor", "executor_profile", "base_branch", "branch", "worktree_path"],
}


def action(service: Callable[[Task], Task], verb: str, done: str) -> Any:
    """Calls the service for each selected task. One that refuses does not hold up the others."""

    @admin.action(description=f"{verb} selected tasks", permissions=["change"])
    def act(model_admin: admin.ModelAdmin, request: HttpRequest, tasks: QuerySet[Task]) -> None:
        count = 0
        for task in tasks:
            try:
                service(task)
            except Refusal as refusal:
                messages.error(request, f"“{task}”: {refusal.message}")
            else:
                model_admin.log_change(request, task, f"{done}.")
                count += 1
        if count:
            messages.success(request, f"{done} {count} task{pluralize(count)}.")

    act.__name__ = verb.lower()
    return act


@admin.register(Task, site=site)
class TaskAdmin(ExplainedDeletion, RecordAdmin):
    list_display = ["title", "state", "workspace", "workflow_step", "agent_profile", "profile_source", "created_at"]
    list_select_related = ["workspace", "workflow_step", "agent_profile"]
    list_per_page = 25
    list_filter = ["state", "workspace", "profile_source", "agent_made", ("archived_at", admin.EmptyFieldListFilter)]
    search_fields = ["title", "description", "branch", "=id", "=external_id"]
    ordering = ["-created_at"]
    fieldsets = [(title, {"fields": names}) for title, names in (EDITABLE | RECORD).items()]
    readonly_fields = [name for names in RECORD.values() for name in names]
    actions = [
        action(flow.start_task, "Start", "Started"),
        action(flow.stop_task, "Stop", "Stopped"),
        action(approvals.approve_task, "Approve", "Approved"),
        action(shelving.archive_task, "Archive", "Archived"),
        action(shelving.unarchive_task, "Unarchive", "Unarchived"),
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def view_on_site(self, task: Task) -> str:
        return task.get_absolute_url()

    @admin.display(description="Sources tried")
    def trace(self, task: Task) -> str:
        return lines(map(_trace_line, task.profile_trace))

    @admin.display
    def conversation(self, task: Task) -> str:
        lists = [(Session, "Sessions"), (Message, "Messages")]
        return lines(link_to_list(model, text, task__exact=task.pk) for model, text in lists)

    def update(self, user: User, record: Task, changes: dict[str, Any]) -> Task:
        return editing.update_task(record, **changes)

    def obstacle(self, record: Task) -> str:
        if record.busy:
            return f"“{record}” is not at rest. Stop it first."
        if record.worktree_path:
            return f"“{record}” has work in {record.worktree_path}. Archive it instead."
        if record.branch:
            return f"“{record}” has a branch. Delete it on its own page, which shows what would be lost."
        return ""

    def consequences(self, record: Task) -> list[str]:
        count = record.sessions.count()
        return [f"The record of what ran, {count} session{pluralize(count)}, is deleted with it."] if count else []


def _trace_line(entry: dict[str, Any]) -> str:
    holder = f" “{entry['holder']}”" if entry["holder"] else ""
    held = entry["profile_name"] or "no profile"
    return f"{ProfileSource(entry['source']).label}{holder}: {held}{' (chosen)' if entry['won'] else ''}"
