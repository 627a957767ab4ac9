"""Changes that an MCP caller makes to an existing task.

An outside client has a person's token, and acts as that person. An agent can reach only its own task tree, and the
limits apply to what it starts.
"""

from functools import partial
from typing import Any

from django.db import transaction

from kandev.core.records import text_problem
from kandev.errors import Invalid
from kandev.projects.models import WorkflowStep
from kandev.sessions.models import PromptKind
from kandev.tasks import delivery, editing, entering, flow, messaging, rights, wip
from kandev.tasks.caller import Caller
from kandev.tasks.models import Task
from kandev.tasks.scheduling import locked, require_on_board, settle


@transaction.atomic
def update_task(caller: Caller, task_id: str, **changes: Any) -> Task:
    caller.require_live()
    task = caller.find_own_task(task_id)
    if caller.session is None:
        return editing.update_task(task, **changes)
    task = editing.change_fields(locked(task), changes, named_by="by an agent")
    rights.require_approval_of_gain(caller, task)  # new words for a freer agent, even a title, are like starting it
    settle(task)
    return task


@transaction.atomic
def move_task(caller: Caller, task_id: str, step: WorkflowStep) -> Task:
    caller.require_live()
    task = locked(caller.find_own_task(task_id))
    if caller.session is None:
        return flow.move_task(caller.user, task, step)
    wants_turn = flow.move_by_hand(task, step)
    rights.require_approval_of_gain(caller, task)
    if wants_turn:
        entering.start_step_automatically(task)
    else:
        settle(task)
    wip.fill_steps(task)
    return task


@transaction.atomic
def message_task(caller: Caller, task_id: str, text: str) -> Task:
    caller.require_live()
    sender = caller.task
    if sender is None:
        return locked(messaging.send_message(caller.user, caller.find_task(task_id), text).task)
    if problem := text_problem(text) if text.strip() else "Give the message.":
        raise Invalid(problem, field="text")
    to_parent = task_id == sender.parent_id
    task = locked(caller.find_task(task_id) if to_parent else caller.find_own_task(task_id))
    if task == sender:
        raise Invalid("That is your own task. Just go on with what you meant to do.")
    require_on_board(task)
    who = f"{'your subtask' if to_parent else 'the task'} “{' '.join(sender.title.split())}” (id {sender.pk})"
    send = delivery.tell_parent if to_parent else partial(delivery.deliver, caller=caller)
    send(task, PromptKind.AGENT, f"From the agent of {who}, not from the user:\n\n{text}", sender_id=sender.pk)
    return task
