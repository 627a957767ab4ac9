"""The tools that change a task."""

from kandev.errors import Invalid
from kandev.mcp.tool import Arguments, Json, tool
from kandev.tasks import flow
from kandev.tasks.caller import Caller


def step_complete(caller: Caller, arguments: Arguments) -> Json:
    """Say that your work in your task's current workflow step is done. The task moves on when your turn ends.

    Some steps wait for this. Do not call it while something is unfinished or you need an answer from the user.
    """
    if caller.task is None:
        raise Invalid("Only a task's own agent can complete its step. Use move_task_kandev instead.")
    task = flow.signal_step_complete(caller.task)
    return {"task_id": task.pk, "next": "End your turn. The workflow goes on from there."}


TOOLS = [tool(step_complete)]
