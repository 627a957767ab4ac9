"""Prompts that no person wrote: messages between agents, and reports on subtasks."""

from typing import Any

from kandev.errors import Conflict
from kandev.sessions import prompts
from kandev.sessions.models import PromptKind, Status
from kandev.tasks import entering, opening, rights, scheduling, steps, wip
from kandev.tasks.caller import Caller
from kandev.tasks.models import Task
from kandev.tasks.next_turn import next_turn

MAX_UNREAD = 20


def tell_parent(parent: Task, kind: PromptKind, text: str, **fields: Any) -> None:
    """Send a prompt to a parent task. A stopped, finished or failed parent gets it only when resumed."""
    ended = parent.latest_session and parent.latest_session.ending and not prompts.queued(parent).exists()
    if ended or not Task.objects.unfinished().filter(pk=parent.pk).exists():
        _require_room(parent, kind)
        prompts.add(parent, kind, text, status=Status.UNSENT, **fields)
    else:
        deliver(parent, kind, text, **fields)


def deliver(task: Task, kind: PromptKind, text: str, *, caller: Caller | None = None, **fields: Any) -> None:
    """Queue the prompt after any that a start would send. Rights beyond those of `caller` require approval."""
    _require_room(task, kind)
    if task.latest_session_id is None:
        next_turn(task).usable_profile()
    step_prompt_due = opening.is_step_prompt_due(task)
    if (step := steps.step_for_message(task)) and steps.has_room(step):
        entering.enter_for_message(task, step)
    if caller:  # after the move, which can bring in another profile
        rights.require_approval_of_gain(caller, task)
    scheduling.note_automatic_turn(task)
    prompts.add(task, kind, text, status=Status.UNSENT, **fields)
    if step_prompt_due:
        opening.queue_step_prompt(task, None)
    else:
        opening.resume(task, None)
    scheduling.settle(task)
    wip.fill_steps(task)


def _require_room(task: Task, kind: PromptKind) -> None:
    if kind != PromptKind.REPORT and prompts.waiting(task).count() >= MAX_UNREAD:
        raise Conflict(f"{MAX_UNREAD} messages are waiting for that task already. Send no more until it has answered.")
