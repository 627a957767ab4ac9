"""A plan that waits for a person, who approves it by moving the task on."""

from django.utils import timezone

from kandev.accounts.models import User
from kandev.core.records import store
from kandev.projects.models import WorkflowStep
from kandev.sessions.models import MessageType
from kandev.tasks import gates, notifying
from kandev.tasks.models import ApprovalKind, ApprovalStatus, Task


def require_plan_approval(task: Task) -> None:
    task.approvals.create(kind=ApprovalKind.PLAN, reason="Planning has ended, and nobody has acted on the plan.")
    notifying.plan_ready(task)


def approve_plan(user: User, task: Task, step: WorkflowStep) -> None:
    """Approve the task's plan, because a person is moving the task into a step that starts its agent."""
    for approval in task.approvals.plans():
        said = task.messages.filter(type=MessageType.AGENT, thread="").exclude(text="")
        plan = said.values_list("text", flat=True).last()
        shown = {"plan": plan or "", "step": step.name}
        store(approval, status=ApprovalStatus.APPROVED, decided_by=user, decided_at=timezone.now(), shown=shown)


def withdraw_plan(task: Task) -> None:
    for approval in task.approvals.plans():
        gates.withdraw(approval)
