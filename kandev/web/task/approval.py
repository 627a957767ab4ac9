"""A task that awaits approval: what it would run, and approving or rejecting it."""

from typing import Any

from django import forms
from django.db.models import F
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from kandev.tasks import approvals
from kandev.tasks.lifecycle import AT_REST
from kandev.tasks.models import Approval, ApprovalKind, ApprovalStatus, Task, TaskState
from kandev.web.choices import offer, profile_choices
from kandev.web.http import Request, back, done, page, refusals_on, seen
from kandev.web.task.links import visible_task

SHOWN_DECISIONS = 10


def pending_proposal(task: Task) -> approvals.Proposal | None:
    """Return the task's proposal for `task/approval.html`, or None if it does not await approval."""
    return approvals.proposal_of(task) if task.state == TaskState.AWAITING_APPROVAL else None


def approval_facts(task: Task) -> dict[str, Any]:
    """Return the task page's context about approvals. They are read once, and `holding_approvals` reuses them."""
    found = list(
        task.approvals.exclude(status=ApprovalStatus.WITHDRAWN)
        .annotate(decider=F("decided_by__username"))
        .defer("shown", "allowed")
    )
    pending = [one for one in found if one.status == ApprovalStatus.PENDING]
    task.listed_approvals = [one for one in pending if one.kind != ApprovalKind.PLAN]  # type: ignore[attr-defined]
    decided: list[Approval] = [one for one in reversed(found) if one.decided_at]
    may_be_rejected = task.state in AT_REST and any(one.status == ApprovalStatus.REJECTED for one in decided)
    return {
        "proposal": pending_proposal(task),
        "plan_ready": any(one.kind == ApprovalKind.PLAN for one in pending),
        "decisions": decided[:SHOWN_DECISIONS],
        "rejection": task.approvals.rejections().select_related("decided_by").last() if may_be_rejected else None,
    }


@require_POST
def approve(request: Request, task_id: str) -> HttpResponse:
    task = approvals.approve_task(request.user, visible_task(request, task_id), seen=request.POST.get("seen", ""))
    return done(request, back(request, task.get_absolute_url()))


@require_POST
def reject(request: Request, task_id: str) -> HttpResponse:
    task = approvals.reject_task(request.user, visible_task(request, task_id), seen=request.POST.get("seen", ""))
    return done(request, back(request, task.get_absolute_url()))


class ProfileForm(forms.Form):
    agent_profile_id = forms.ChoiceField(label="Profile", error_messages={"required": "Choose a profile."})


def approve_with(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    form = ProfileForm(request.POST if request.method == "POST" else None)
    offer(form, "agent_profile_id", profile_choices("Choose a profile"))
    if form.is_valid():
        with refusals_on(form):
            approvals.approve_task(
                request.user, task, form.cleaned_data["agent_profile_id"], seen=request.POST.get("seen", "")
            )
            return done(request, task.get_absolute_url())
    proposal = pending_proposal(task)
    version = seen(request, form, proposal.version if proposal else "")
    return page(
        request, "task/approve.html", {"task": task, "form": form, "proposal": proposal, "seen": version}, "dialog"
    )
