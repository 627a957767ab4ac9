"""The tool that creates a task."""

from pydantic import Field

from kandev.mcp.tool import Arguments, Json, tool
from kandev.tasks.caller import Caller
from kandev.tasks.create import create_task_for_agent
from kandev.tasks.schemas import TaskSchema


class NewTask(Arguments):
    title: str = Field(description="A short title for the card, at most 200 characters.")
    prompt: str = Field("", description="What the new task's agent is to do. It sees nothing of your conversation.")
    parent_id: str = Field(
        "", description="'self' for a subtask of your task, or a task's id. Leave it out for a top-level task."
    )
    workspace_id: str = Field("", description="Default: the current task's workspace.")
    workflow_id: str = Field("", description="Default: the current task's, or another workspace's first.")
    workflow_step_id: str = Field("", description="Default: the workflow's start step.")
    repository_id: str = Field("", description="Default: the current task's, or another workspace's only one.")
    base_branch: str = Field("", description="Default: the parent's branch, or the repository's default branch.")
    agent_profile_id: str = Field(
        "", description="Overrides the user's own choice of profile. Leave it out unless the user asked for one."
    )
    executor_profile_id: str = Field("", description="Default: the current task's executor and executor profile.")
    start_agent: bool = Field(True, description="False stores the task, with its profile, for a later start.")
    external_id: str = Field(
        "", description="A key that is unique in the whole workspace. Any call that repeats it returns the first task."
    )
    blocked_by: list[str] = Field([], max_length=100, description="Ids of tasks that must be done before it starts.")


def create_task(caller: Caller, arguments: NewTask) -> Json:
    """Create a task on the user's Kandev board and, by default, start an agent on it. It returns at once.

    Profile: an explicit agent_profile_id overrides everything else. Without one, the user's Task Actions setting
    picks one of two policies, and the first profile that is set wins. current_task (the default): the current task,
    then the new task's workflow step, its workflow, and its workspace's default. workspace_default: the workflow
    step, the workflow, then the workspace default, and never the profile of the caller or the parent. The current
    task is the parent if you give parent_id, else your own. If no profile is set, or the winner is disabled or
    deleted, the call fails and nothing is created. The result names the profile, its model and its profile_source.

    The executor is inherited from the current task under both policies, unless you give executor_profile_id.
    A subtask branches from its parent's branch, so commit your work first. Its work merges back into that branch.
    When all your subtasks have come to rest you get one message with how each ended: end your turn, and never poll.
    The user limits how many tasks agents create and start. A task in the state awaiting_approval waits for them.
    """
    return TaskSchema.model_validate(create_task_for_agent(caller, **arguments.model_dump())).model_dump(mode="json")


TOOLS = [tool(create_task)]
