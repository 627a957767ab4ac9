"""Tells a parent how its subtasks ended, so that it never has to poll."""

from django.db import transaction

from kandev.sessions import prompts
from kandev.sessions.models import Ending, MessageType, PromptKind, Status
from kandev.tasks import delivery
from kandev.tasks.models import BUSY, PendingReport, Task, TaskState

UNSETTLED = (*BUSY, TaskState.AWAITING_APPROVAL)
LAST_WORDS = 1000


def report_subtasks() -> None:
    """Report to each parent whose subtasks have all stopped working."""
    if not PendingReport.objects.filter(task__parent__isnull=False).exists():  # this runs at every event
        return
    due = Task.objects.filter(subtasks__pending_report__isnull=False).exclude(subtasks__state__in=UNSETTLED)
    for parent_id in set(due.values_list("pk", flat=True)):
        with transaction.atomic():
            if parent := due.filter(pk=parent_id).first():
                _report(parent)


def _report(parent: Task) -> None:
    pending = PendingReport.objects.filter(task__parent=parent)
    ids = set(pending.values_list("task", flat=True))
    pending.delete()
    if parent.latest_session_id is None or parent.archived:
        return
    # Send a single report: this one replaces any that has not been sent yet.
    earlier = list(prompts.waiting(parent).filter(kind=PromptKind.REPORT))
    ids.update(pk for report in earlier for pk in report.subtask_ids)
    subtasks = parent.subtasks.filter(pk__in=ids).select_related("latest_session", "workflow_step")
    text = "\n\n".join(["Your subtasks have come to rest.", *map(_how_it_ended, subtasks)])
    prompts.change(parent, earlier, status=Status.CANCELLED)
    if any(report.status == Status.QUEUED for report in earlier):
        prompts.add(parent, PromptKind.REPORT, text, subtask_ids=sorted(ids))
    else:
        delivery.tell_parent(parent, PromptKind.REPORT, text, subtask_ids=sorted(ids))


def _how_it_ended(task: Task) -> str:
    session = task.latest_session
    said = task.messages.filter(type=MessageType.AGENT, thread="").exclude(text="").last()
    if task.state == TaskState.BLOCKED and not task.archived:
        how = "waits for other tasks to be done"
    elif task.approvals.rejections().exists():
        how = "was not approved by the user"
    elif session is None or session.ending == Ending.STOPPED:
        how = "was stopped"
    else:
        how = f"failed ({session.error[:LAST_WORDS]})" if session.error else "finished its turn"
    where = f", with its work on the branch {task.checkout.branch}" if task.checkout.branch else ""
    words = (
        "\nIts last words:\n" + "\n".join(f"> {line}" for line in said.text[-LAST_WORDS:].splitlines()) if said else ""
    )
    return f"“{task.title}” (id {task.pk}) {' '.join(how.split())}. It is in “{task.workflow_step}”{where}.{words}"
