"""The tools that change a task. An agent reaches its own task and those that descend from it."""

from pydantic import Field

from kandev.core.records import find
from kandev.errors import Invalid
from kandev.mcp.tool import Arguments, Json, tool
from kandev.projects.models import WorkflowStep
from kandev.tasks import archiving, blockers, delegating, flow, stopping
from kandev.tasks.caller import Caller
from kandev.tasks.models import Task
from kandev.tasks.schemas import TaskSchema

# The rest of a task is long, and the caller has seen it.
LEFT_OUT = {"description", "profile_trace"}


class OnTask(Arguments):
    task_id: str = Field(description="'self' for your own task, or the id of one that descends from it.")


class Changes(OnTask):
    title: str = Field("", description="A new title.")
    description: str = Field("", description="A new prompt. An agent that has started does not see it: send a message.")
    agent_profile_id: str = Field("", description="Another profile, from the task's next turn.")


class Move(OnTask):
    workflow_step_id: str = Field(description="From list_workflow_steps_kandev.")


class Words(Arguments):
    task_id: str = Field(description="The id of your parent task, or of one that descends from yours.")
    text: str = Field(description="The message. Its agent sees nothing else of your conversation.")


class Dependency(OnTask):
    blocker_id: str = Field(description="The task that must be done first.")


def shown(task: Task) -> Json:
    return TaskSchema.model_validate(task).model_dump(mode="json", exclude=LEFT_OUT)


def update_task(caller: Caller, arguments: Changes) -> Json:
    """Change a task's title, prompt or profile. What you leave out stays as it is.

    With a profile that has more rights than you, the task's next turn waits for the user's approval.
    """
    changes = {name: value for name, value in arguments.model_dump(exclude={"task_id"}).items() if value}
    if not changes:
        raise Invalid("Nothing was changed. Give a title, a description or an agent_profile_id.")
    return shown(delegating.update_task(caller, arguments.task_id, **changes))


def move_task(caller: Caller, arguments: Move) -> Json:
    """Move a task to another workflow step. The step may start its agent; the result's state says so.

    A task in the last step is done, which lets the tasks that it blocks start. Moving merges nothing.
    """
    step = find(WorkflowStep.objects.visible_to(caller.user), arguments.workflow_step_id)
    return shown(delegating.move_task(caller, arguments.task_id, step))


def message_task(caller: Caller, arguments: Words) -> Json:
    """Send a message to another task's agent. It starts a turn, or waits behind the one that is running.

    It returns at once, without an answer. When your subtasks come to rest you are told how each ended.
    """
    return shown(delegating.message_task(caller, arguments.task_id, arguments.text))


def stop_task(caller: Caller, arguments: OnTask) -> Json:
    """Stop a task's agent, or call off its start. Its work is kept."""
    return shown(stopping.stop_task(caller.find_own_task(arguments.task_id)))


def archive_task(caller: Caller, arguments: OnTask) -> Json:
    """Stop a task's agent and take its card off the board. Its work is saved, and the user can bring it back."""
    return shown(archiving.archive_task(caller.find_own_task(arguments.task_id)))


def add_task_dependency(caller: Caller, arguments: Dependency) -> Json:
    """Make a task's start wait until another is done, that is, in its workflow's last step. A cycle is refused."""
    return shown(blockers.add_blocker(caller.find_own_task(arguments.task_id), caller.find_task(arguments.blocker_id)))


def remove_task_dependency(caller: Caller, arguments: Dependency) -> Json:
    """Let a task stop waiting for another. If it was blocked and nothing else blocks it, it starts."""
    return shown(
        blockers.remove_blocker(caller.find_own_task(arguments.task_id), caller.find_task(arguments.blocker_id))
    )


def step_complete(caller: Caller, arguments: Arguments) -> Json:
    """Say that your work in your task's current workflow step is done. The task moves on when your turn ends.

    Some steps wait for this. Do not call it while something is unfinished or you need an answer from the user.
    """
    if caller.task is None:
        raise Invalid("Only a task's own agent can complete its step. Use move_task_kandev instead.")
    task = flow.signal_step_complete(caller.task)
    return {"task_id": task.pk, "next": "End your turn. The workflow goes on from there."}


TOOLS = [
    tool(function, runs_git=function is archive_task)
    for function in (
        update_task,
        move_task,
        message_task,
        stop_task,
        archive_task,
        add_task_dependency,
        remove_task_dependency,
        step_complete,
    )
]
