"""Which tasks must be done before another has a turn."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from kandev.errors import Invalid
from kandev.tasks.models import Task, TaskState
from kandev.tasks.scheduling import locked, settle

MAX_BLOCKERS = 100


@transaction.atomic
def add_blocker(task: Task, blocker: Task) -> Task:
    task, blocker = locked(task), locked(blocker)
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
    settle(task)
    return task


@transaction.atomic
def remove_blocker(task: Task, blocker: Task) -> Task:
    task = locked(task)
    task.blockers.remove(blocker)
    task.announce("updated")
    settle(task)
    return task


def unfinished_blockers() -> QuerySet[Task]:
    """Return the unfinished blockers of the outer task, for use in a subquery."""
    return Task.objects.on_board().unfinished().filter(blocked=OuterRef("pk"))


def unblocked() -> QuerySet[Task]:
    """Blocked tasks that have nothing left to wait for."""
    return Task.objects.on_board().filter(~Exists(unfinished_blockers()), state=TaskState.BLOCKED)


def release_unblocked() -> None:
    """Release blocked tasks whose blockers are done. Call it after a move, an archive or a change of steps."""
    for task in unblocked().order_by("state_since"):
        settle(task)


def waiting_only_for(blocker: Task) -> QuerySet[Task]:
    """Return the tasks whose agents would start if this blocker were archived or deleted."""
    others = unfinished_blockers().exclude(pk=blocker.pk)
    return blocker.blocked.on_board().filter(~Exists(others), state=TaskState.BLOCKED)


def _waits_for(task: Task, other: Task) -> bool:
    links = Task.blockers.through.objects
    seen: set[str] = set()
    generation = {task.pk}
    while generation and other.pk not in generation:
        seen |= generation
        generation = set(links.filter(from_task__in=generation).values_list("to_task", flat=True)) - seen
    return bool(generation)
