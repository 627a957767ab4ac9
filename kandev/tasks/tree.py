"""A task with all that descends from it: its subtasks, the tasks that its agent created, and so on."""

from django.db import transaction
from django.db.models import Q, QuerySet

from kandev.sessions import messages
from kandev.sessions.models import MessageType, SessionState, Status
from kandev.sessions.states import store
from kandev.tasks import flow, running
from kandev.tasks.models import Task, TaskState

UNSETTLED = (TaskState.QUEUED, TaskState.RUNNING, TaskState.NEEDS_INPUT, TaskState.AWAITING_APPROVAL)
LAST_WORDS = 1000


def descendants(task: Task) -> QuerySet[Task]:
    found: set[str] = set()
    generation = {task.pk}
    while generation:
        below = Task.objects.filter(Q(parent__in=generation) | Q(creator__in=generation))
        generation = set(below.values_list("pk", flat=True)) - found - {task.pk}
        found |= generation
    return Task.objects.filter(pk__in=found)


@transaction.atomic
def stop_tree(task: Task) -> Task:
    """Stop it and all that descends from it. Nothing of theirs starts again by itself."""
    for member in [*descendants(task), task]:
        if member.state != TaskState.FAILED:
            member = running.stop_task(member)
        store(member, report_due=False, next_step=None, halted=True)
    return running.locked(task)


def report_subtasks() -> None:
    """Tell each parent whose subtasks have all come to rest how they ended, so that it never has to poll."""
    if not Task.objects.filter(report_due=True).exists():  # this runs at every event, and mostly ends here
        return
    due = Task.objects.filter(subtasks__report_due=True).exclude(subtasks__state__in=UNSETTLED)
    for parent in due.distinct():
        with transaction.atomic():
            _report(running.locked(parent))


def _report(parent: Task) -> None:
    if parent.subtasks.filter(state__in=UNSETTLED).exists():
        return
    ids = set(parent.subtasks.filter(report_due=True).values_list("pk", flat=True))
    parent.subtasks.update(report_due=False)
    session = parent.latest_session
    if session is None or parent.archived or not ids:
        return
    # One message: a report that has not been sent yet gives way to this one.
    earlier = parent.messages.filter(status__in=(Status.QUEUED, Status.UNSENT), data__has_key="subtasks")
    ids.update(pk for message in earlier for pk in message.data["subtasks"])
    messages.change_messages(session, earlier, status=Status.CANCELLED)
    subtasks = parent.subtasks.filter(pk__in=ids).select_related("latest_session", "workflow_step")
    text = "\n\n".join(["Your subtasks have come to rest.", *map(_how_it_ended, subtasks)])
    flow.tell_parent(parent, text, subtasks=sorted(ids))


def _how_it_ended(task: Task) -> str:
    session = task.latest_session
    said = task.messages.filter(type=MessageType.AGENT, thread="").last()
    if task.state == TaskState.BLOCKED:
        how = "waits for other tasks to be done"
    elif task.approval_reason:
        how = "was not approved by the user"
    elif session is None or session.state == SessionState.STOPPED:
        how = "was stopped"
    else:
        how = f"failed ({session.error[:LAST_WORDS]})" if session.error else "finished its turn"
    where = f", with its work on the branch {task.checkout.branch}" if task.checkout.branch else ""
    words = (
        "\nIts last words:\n" + "\n".join(f"> {line}" for line in said.text[-LAST_WORDS:].splitlines()) if said else ""
    )
    return f"“{task.title}” (id {task.pk}) {' '.join(how.split())}. It is in “{task.workflow_step}”{where}.{words}"
