"""Which tasks must be done before another starts."""

from django.db import transaction

from kandev.errors import Invalid
from kandev.tasks import running
from kandev.tasks.models import Task, TaskState

MAX_BLOCKERS = 100


@transaction.atomic
def add_blocker(task: Task, blocker: Task) -> Task:
    task = running.locked(task)
    if blocker == task:
        raise Invalid("A task cannot wait for itself. Choose another task.", code="cycle")
    if _waits_for(blocker, task):
        raise Invalid(
            f"“{blocker}” already waits for “{task}”, so neither could start. Remove that first.", code="cycle"
        )
    if task.blockers.exclude(pk=blocker.pk).count() >= MAX_BLOCKERS:
        raise Invalid(f"A task can wait for at most {MAX_BLOCKERS} others. Remove some.")
    task.blockers.add(blocker)
    task.announce("updated")
    return task


@transaction.atomic
def remove_blocker(task: Task, blocker: Task) -> Task:
    task = running.locked(task)
    task.blockers.remove(blocker)
    task.announce("updated")
    if task.state == TaskState.BLOCKED:
        running.start_or_hold(task)
    return task


def _waits_for(task: Task, other: Task) -> bool:
    links = Task.blockers.through.objects
    seen: set[str] = set()
    generation = {task.pk}
    while generation and other.pk not in generation:
        seen |= generation
        generation = set(links.filter(from_task__in=generation).values_list("to_task", flat=True)) - seen
    return bool(generation)
