from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize

from kandev.accounts.models import User
from kandev.admin.base import ExplainedDeletion, ReadOnly, RecordAdmin, link_to_list
from kandev.admin.displays import as_json, lines
from kandev.admin.site import site
from kandev.checkouts.models import Checkout
from kandev.errors import Refusal
from kandev.runner.models import Lease
from kandev.sessions.models import Message, Session
from kandev.tasks import approvals, archiving, editing, flow
from kandev.tasks.models import Activity, Approval, PendingReport, ProfileSource, Task, TaskState

EDITABLE: dict[str | None, Any] = {None: ["title", "description"]}
RECORD: dict[str | None, Any] = {
    "Where it stands": ["state", "approval_reason", "workspace", "workflow_step", "archived_at", "conversation"],
    "Why this profile": ["agent_profile", "profile_source", "profile_policy", "trace", "step_profile"],
    "Who made it": ["owner", "created_at", "agent_made", "creator", "parent", "depth", "blockers", "external_id"],
    "Where it runs": ["repository", "executor", "executor_profile", "base_branch", "branch", "folder"],
}


def action(service: Callable[[User, Task], Task], verb: str, done: str) -> Any:
    @admin.action(description=f"{verb} selected tasks", permissions=["change"])
    def act(model_admin: admin.ModelAdmin, request: HttpRequest, tasks: QuerySet[Task]) -> None:
        _for_each(model_admin, request, tasks, service, done)

    act.__name__ = verb.lower()
    return act


@admin.action(description="Approve selected tasks", permissions=["change"])
def approve(model_admin: admin.ModelAdmin, request: HttpRequest, tasks: QuerySet[Task]) -> HttpResponse | None:
    """Approve tasks after a confirmation page, since the list does not show what each would run."""

    def as_shown(user: User, task: Task) -> Task:
        return approvals.approve_task(user, task, seen=request.POST.get(f"seen-{task.pk}", ""))

    if "post" in request.POST:
        _for_each(model_admin, request, tasks, as_shown, "Approved")
        return None
    proposals = [(task, approvals.proposal_of(task)) for task in tasks.filter(state=TaskState.AWAITING_APPROVAL)]
    context = {
        "title": "Approve tasks",
        "opts": model_admin.opts,
        "proposals": proposals,
        "others": tasks.exclude(state=TaskState.AWAITING_APPROVAL).count(),
    }
    return render(request, "admin/approval.html", site.each_context(request) | context)


def _for_each(
    model_admin: admin.ModelAdmin,
    request: HttpRequest,
    tasks: QuerySet[Task],
    service: Callable[[User, Task], Task],
    done: str,
) -> None:
    """Apply the service to each task. A refusal for one task does not stop the others."""
    count = 0
    for task in tasks:
        try:
            result = service(request.user, task)  # type: ignore[arg-type]
        except Refusal as refusal:
            messages.error(request, f"“{task}”: {refusal.message}")
            continue
        if result.state == TaskState.AWAITING_APPROVAL:
            messages.warning(request, f"“{task}” waits for approval. {result.approval_reason}")
        else:
            model_admin.log_change(request, task, f"{done}.")
            count += 1
    if count:
        messages.success(request, f"{done} {count} task{pluralize(count)}.")


@admin.register(Task, site=site)
class TaskAdmin(ExplainedDeletion, RecordAdmin):
    list_display = ["title", "state", "workspace", "workflow_step", "agent_profile", "profile_source", "created_at"]
    list_select_related = ["workspace", "workflow_step", "agent_profile"]
    list_per_page = 25
    list_filter = ["state", "workspace", "profile_source", "agent_made", ("archived_at", admin.EmptyFieldListFilter)]
    search_fields = ["title", "description", "checkouts__branch", "=id", "=external_id"]
    ordering = ["-created_at"]
    fieldsets = [(title, {"fields": names}) for title, names in (EDITABLE | RECORD).items()]
    readonly_fields = [name for names in RECORD.values() for name in names]
    actions = [
        action(flow.start_task, "Start", "Started"),
        action(lambda _, task: flow.stop_task(task), "Stop", "Stopped"),
        approve,
        action(lambda _, task: archiving.archive_task(task), "Archive", "Archived"),
        action(lambda _, task: archiving.unarchive_task(task), "Unarchive", "Unarchived"),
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

    @admin.display
    def repository(self, task: Task) -> str:
        return lines(checkout.repository.name for checkout in task.all_checkouts if checkout.repository)

    @admin.display
    def base_branch(self, task: Task) -> str:
        return lines(checkout.base_branch for checkout in task.all_checkouts)

    @admin.display
    def branch(self, task: Task) -> str:
        return lines(checkout.branch for checkout in task.all_checkouts)

    @admin.display
    def folder(self, task: Task) -> str:
        return lines(checkout.path for checkout in task.all_checkouts)

    def update(self, user: User, record: Task, changes: dict[str, Any]) -> Task:
        return editing.update_task(record, **changes)

    def delete_model(self, request: HttpRequest, obj: Task) -> None:
        archiving.delete_task(obj)

    def obstacle(self, record: Task) -> str:
        if record.busy:
            return f"“{record}” is not at rest. Stop it first."
        if record.checkout.path:
            return f"“{record}” has work in {record.checkout.path}. Archive it instead."
        if record.checkout.branch:
            return f"“{record}” has a branch. Delete it on its own page, which shows what would be lost."
        return ""

    def consequences(self, record: Task) -> list[str]:
        count = record.sessions.count()
        return [f"The record of what ran, {count} session{pluralize(count)}, is deleted with it."] if count else []


@admin.register(Checkout, site=site)
class CheckoutAdmin(ReadOnly):
    list_display = ["task", "repository", "branch", "base_branch", "path"]
    list_select_related = ["task", "repository"]
    search_fields = ["task__title", "branch"]


@admin.register(Approval, site=site)
class ApprovalAdmin(ReadOnly):
    list_display = ["task", "kind", "status", "decided_by", "created_at"]
    list_select_related = ["task", "decided_by"]
    list_filter = ["kind", "status"]
    search_fields = ["task__title", "reason"]
    ordering = ["-created_at"]
    fields = ["task", "kind", "reason", "asked_by", "created_at", "status", "decided_by", "decided_at", "as_shown"]

    @admin.display(description="What was shown")
    def as_shown(self, approval: Approval) -> str:
        return as_json(approval.shown)


@admin.register(Activity, site=site)
class ActivityAdmin(ReadOnly):
    list_display = ["task", "kind", "user", "created_at"]
    list_select_related = ["task", "user"]
    list_filter = ["kind"]
    search_fields = ["task__title"]
    ordering = ["-id"]


@admin.register(Lease, PendingReport, site=site)
class BookkeepingAdmin(ReadOnly):
    list_select_related = ["task"]


def _trace_line(entry: dict[str, Any]) -> str:
    holder = f" “{entry['holder']}”" if entry["holder"] else ""
    held = entry["profile_name"] or "no profile"
    return f"{ProfileSource(entry['source']).label}{holder}: {held}{' (chosen)' if entry['won'] else ''}"
