"""A task with all that descends from it: its subtasks, the tasks that its agent created, and so on."""

from django.db import transaction
from django.db.models import Q, QuerySet

from kandev.core.records import store
from kandev.tasks import activity, stopping
from kandev.tasks.models import ActivityKind, PendingReport, Task, TaskState
from kandev.tasks.scheduling import locked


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
    """Stop the task and all its descendants. None of them restarts automatically."""
    for member in [*descendants(task), locked(task)]:
        if member.state != TaskState.FAILED:
            member = stopping.stop_task(member)
        store(member, next_step=None)
        activity.record(member, ActivityKind.HALTED)
        PendingReport.objects.filter(task=member).delete()
    return locked(task)
