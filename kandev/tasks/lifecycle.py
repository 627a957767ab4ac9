"""A task's states and the events that change them. `apply` is the only code that writes a state.

A new state is a member of `TaskState` and the rows of `TRANSITIONS` that lead in and out of it. `scheduling.settle`
picks the event that a task's prompts, requests, approvals and blockers call for.
"""

import logging
from enum import StrEnum

from django.utils import timezone

from kandev.tasks.models import Task, TaskState

logger = logging.getLogger(__name__)


class Event(StrEnum):
    QUEUE = "queue"  # it has a prompt, and may run
    BLOCK = "block"  # it has a prompt, and waits for another task
    REQUIRE_APPROVAL = "require approval"  # it has a prompt, and waits for a person
    CLAIM = "claim"  # a runner takes it
    ASK = "ask"  # its agent waits for an answer
    ANSWER = "answer"  # its agent goes on with the turn
    FINISH = "finish"  # its agent has nothing left to do
    CANCEL = "cancel"  # it is stopped, or what it waited to send is taken back
    FAIL = "fail"
    BEGIN_MERGE = "begin merge"
    BEGIN_COMMIT = "begin commit"  # also an update from its base, or a push
    END_GIT_WORK = "end git work"


IDLE, FAILED = TaskState.IDLE, TaskState.FAILED
BLOCKED, AWAITING_APPROVAL, QUEUED = TaskState.BLOCKED, TaskState.AWAITING_APPROVAL, TaskState.QUEUED
RUNNING, NEEDS_INPUT = TaskState.RUNNING, TaskState.NEEDS_INPUT
MERGING, COMMITTING = TaskState.MERGING, TaskState.COMMITTING

AT_REST = (IDLE, FAILED)
HELD = (BLOCKED, AWAITING_APPROVAL)  # its next turn may not start yet
ACTIVE = (RUNNING, NEEDS_INPUT)  # its agent has it
GIT_WORK = (MERGING, COMMITTING)  # git has its folder

# Each event, the states in which it can happen, and the state that it leads to.
TRANSITIONS: dict[Event, tuple[tuple[TaskState, ...], TaskState]] = {
    Event.QUEUE: ((*AT_REST, *HELD, *ACTIVE), QUEUED),
    Event.BLOCK: ((*AT_REST, AWAITING_APPROVAL, QUEUED, *ACTIVE), BLOCKED),
    Event.REQUIRE_APPROVAL: ((*AT_REST, BLOCKED, QUEUED, *ACTIVE), AWAITING_APPROVAL),
    Event.CLAIM: ((QUEUED,), RUNNING),
    Event.ASK: ((IDLE, *HELD, QUEUED, RUNNING), NEEDS_INPUT),
    Event.ANSWER: ((NEEDS_INPUT,), RUNNING),
    Event.FINISH: (ACTIVE, IDLE),
    Event.CANCEL: ((FAILED, *HELD, QUEUED, *ACTIVE), IDLE),
    Event.FAIL: ((IDLE, *HELD, QUEUED, *ACTIVE), FAILED),
    Event.BEGIN_MERGE: ((*AT_REST, *HELD), MERGING),
    Event.BEGIN_COMMIT: ((*AT_REST, *HELD), COMMITTING),
    Event.END_GIT_WORK: (GIT_WORK, IDLE),
}


class IllegalTransition(RuntimeError):
    """A bug in Kandev: services check the state, and refuse with a reason, before they apply an event."""


def apply(task: Task, event: Event) -> bool:
    """Change the task's state, inside the caller's transaction. False if it is in the event's state already."""
    sources, target = TRANSITIONS[event]
    if task.state == target:
        return False
    changes = {"state": target.value, "state_since": timezone.now()}
    # The state is part of the filter, so that a stale copy of the task cannot overwrite a newer one.
    if task.state not in sources or not Task.objects.filter(pk=task.pk, state=task.state).update(**changes):
        raise IllegalTransition(f"Task {task.pk} cannot {event}: it was read as {task.state}.")
    logger.info("Task %s: %s, from %s to %s", task.pk, event, task.state, target)
    for name, value in changes.items():
        setattr(task, name, value)
    task.announce("updated")
    if session := task.latest_session:
        session.task = task
        session.announce("updated")
    return True


def diagram() -> str:
    """The table as a Mermaid state diagram. States that share an arrow are drawn as one group."""
    groups = {"at_rest": AT_REST, "held": HELD, "active": ACTIVE, "git_work": GIT_WORK}
    lines = ["stateDiagram-v2", f"    [*] --> {IDLE}"]
    for name, states in groups.items():
        lines += [f"    state {name} {{", *(f"        {state}" for state in states), "    }"]
    for event, (sources, target) in TRANSITIONS.items():
        whole = {name: states for name, states in groups.items() if set(states) <= set(sources)}
        single = [state for state in sources if not any(state in states for states in whole.values())]
        lines += [f"    {source} --> {target}: {event}" for source in [*whole, *single]]
    return "\n".join(lines)
