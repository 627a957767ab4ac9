"""What an MCP caller does to an existing task.

An outside client holds a person's token, and acts as they would. An agent reaches only its own family, and what it
starts is under the limits.
"""

from typing import Any

from django.db import transaction

from kandev.core.records import text_problem
from kandev.errors import Invalid
from kandev.projects.models import WorkflowStep
from kandev.sessions.states import store
from kandev.tasks import editing, flow, limits, messaging, running
from kandev.tasks.caller import Caller
from kandev.tasks.models import Task


@transaction.atomic
def update_task(caller: Caller, task_id: str, **changes: Any) -> Task:
    caller.require_live()
    task = caller.find_own_task(task_id)
    if caller.session is None:
        return editing.update_task(task, **changes)
    task = editing.update_task(task, named_by="by an agent", **changes)
    _hold_if_it_gains(caller, task)  # new words for a freer agent, even a title, are as good as starting it
    return task


@transaction.atomic
def move_task(caller: Caller, task_id: str, step: WorkflowStep) -> Task:
    caller.require_live()
    task = running.locked(caller.find_own_task(task_id))
    if caller.session is None:
        return flow.move_task(task, step)
    wants_turn = flow.move_by_hand(task, step)
    _hold_if_it_gains(caller, task)
    if wants_turn:
        flow.start_automatically(task)
    flow.fill_steps(task)
    return task


@transaction.atomic
def message_task(caller: Caller, task_id: str, text: str) -> Task:
    caller.require_live()
    sender = caller.task
    if sender is None:
        return running.locked(messaging.send_message(caller.find_task(task_id), text).task)
    if problem := text_problem(text) if text.strip() else "Give the message.":
        raise Invalid(problem, field="text")
    to_parent = task_id == sender.parent_id
    task = running.locked(caller.find_task(task_id) if to_parent else caller.find_own_task(task_id))
    if task == sender:
        raise Invalid("That is your own task. Just go on with what you meant to do.")
    running.require_on_board(task)
    if not to_parent:
        _hold_if_it_gains(caller, task)
    who = f"{'your subtask' if to_parent else 'the task'} “{' '.join(sender.title.split())}” (id {sender.pk})"
    send = flow.tell_parent if to_parent else flow.deliver
    send(task, f"From the agent of {who}, not from the user:\n\n{text}", from_task=sender.pk)
    return task


def _hold_if_it_gains(caller: Caller, task: Task) -> None:
    if reason := limits.rights_hold(caller, task):
        assert caller.task
        store(task, approval_reason=reason, approval_code="rights", asked_by=caller.task)
