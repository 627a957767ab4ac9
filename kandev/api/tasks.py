from typing import Any, Literal

from ninja import Query, Router
from pydantic import BaseModel, Field

from kandev.api.auth import Request, visible
from kandev.api.schemas import OMITTED, Body, Deleted, Page, Reference, listing
from kandev.api.utilities import Execution
from kandev.projects.models import WorkflowStep, Workspace
from kandev.review import linked_files
from kandev.tasks import approvals, archiving, assist, blockers, create, editing, flow, inbox, sample, tree
from kandev.tasks.models import Task
from kandev.tasks.schemas import TaskSchema, with_related
from kandev.tasks.search import matching
from kandev.utilities.models import UtilityCall

router = Router(tags=["Tasks"])


class TaskFields(Body):
    title: str = OMITTED
    description: str = Field(OMITTED, description="The prompt.")
    agent_profile_id: Reference = OMITTED
    repository_id: Reference = OMITTED
    base_branch: str = OMITTED


class TaskChanges(TaskFields):
    owner_id: str = Field(OMITTED, strict=False, coerce_numbers_to_str=True, description="A user who can see the task.")


class NewTask(TaskFields):
    title: str
    workspace_id: str
    workflow_id: Reference = OMITTED
    workflow_step_id: Reference = OMITTED
    executor_profile_id: Reference = OMITTED
    start_agent: bool = False


class TaskDetail(TaskSchema):
    place_in_queue: int | None = Field(description="1 for the task that starts next; `null` unless it is queued.")


class Move(Body):
    workflow_step_id: str
    after_task_id: Reference = Field(OMITTED, description="The card to put it under; `null` is the top.")


class Filters(BaseModel):
    q: str = Field("", description="Words that are all in the title or the prompt.")
    state: str = Field("", description="A task's `state`, or `stopped` or `interrupted`.")
    agent_profile_id: str = Field("", description="The profile that the next turn runs on.")
    repository_id: str = ""
    agent_made: bool | None = None


class Seen(Body):
    seen: str | None = Field(default=None, description="The `fingerprint` that you read. If it differs, it is a 409.")


class Approval(Seen):
    agent_profile_id: Reference = OMITTED


class Proposal(BaseModel):
    task: TaskSchema
    prompts: list[str] = Field(description="What would be sent to the agent.")
    more_usd: float | None = Field(description="What its task tree could then spend, if a budget holds it.")
    fingerprint: str = Field(description="Of the reason, the profile and these. Approving takes it as `seen`.")


class LinkedFile(BaseModel):
    path: str = Field(description="From the task's folder.")
    line: int = Field(description="The line that the link names, or 0.")
    text: str
    cut: bool = Field(description="Whether `text` is only the file's beginning.")


class Blocker(Body):
    blocker_id: str


@router.get("/workspaces/{workspace_id}/tasks", response=listing("tasks", TaskSchema))
def list_tasks(
    request: Request,
    workspace_id: str,
    page: Query[Page],
    filters: Query[Filters],
    archived: Literal["false", "true", "all"] = "false",
) -> Any:
    """Lists the workspace's tasks, oldest first."""
    tasks = with_related(matching(visible(request, Workspace, workspace_id).tasks.all(), **filters.model_dump()))
    return page.of("tasks", tasks if archived == "all" else tasks.filter(archived_at__isnull=archived == "false"))


@router.post("/tasks", response=TaskSchema)
def create_task(request: Request, body: NewTask) -> Task:
    """Creates a task. With no profile, it uses its step's, workflow's or workspace's. Task Actions does not apply."""
    return create.create_task(request.auth, **body.named())


@router.post("/sample", response=TaskSchema)
def play_sample(request: Request) -> Task:
    """For admins. Makes the sample project, and starts a card whose scripted agent creates another."""
    return sample.play_sample(request.auth)


@router.get("/tasks/{task_id}", response=TaskDetail)
def get_task(request: Request, task_id: str) -> TaskDetail:
    task = visible(request, Task, task_id)
    return TaskDetail.model_construct(
        **dict(TaskSchema.model_validate(task)), place_in_queue=inbox.place_in_queue(task)
    )


@router.get("/tasks/{task_id}/file", response=LinkedFile)
def read_linked_file(request: Request, task_id: str, link: str = "") -> Any:
    """Reads the text file that an agent's link names, from the task's folder. Ignored and copied files are a 404."""
    checkout = visible(request, Task, task_id).checkout
    target = linked_files.find_target(checkout, link)
    return vars(target) | vars(linked_files.read_file(checkout, target.path))


@router.patch("/tasks/{task_id}", response=TaskSchema)
def update_task(request: Request, task_id: str, body: TaskChanges) -> Task:
    """Changes a task. A new profile applies from the next turn. Clearing it restores the default profile.

    The default is the step's, the workflow's or the workspace's. The repository and the base branch can change until
    the task has a folder.
    """
    return editing.update_task(visible(request, Task, task_id), user=request.auth, **body.named())


@router.delete("/tasks/{task_id}", response=Deleted)
def delete_task(request: Request, task_id: str, force: bool = False, seen: str | None = None) -> Deleted:
    """Deletes the task, its worktree and its branch. If work would be lost, a 409 lists it, unless forced.

    `seen` takes the `fingerprint` of that 409, so that nothing else is lost.
    """
    archiving.delete_task(visible(request, Task, task_id), force=force, seen=seen)
    return Deleted()


@router.post("/tasks/{task_id}/start", response=TaskSchema)
def start_task(request: Request, task_id: str) -> Task:
    """Starts the agent. It also retries a task that failed, and resumes one that was stopped.

    It approves no rights: a task that needs that comes back as `awaiting_approval`.
    """
    return flow.start_task(request.auth, visible(request, Task, task_id))


@router.post("/tasks/{task_id}/stop", response=TaskSchema)
def stop_task(request: Request, task_id: str) -> Task:
    return flow.stop_task(visible(request, Task, task_id))


@router.get("/tasks/{task_id}/approval", response=Proposal)
def read_proposal(request: Request, task_id: str) -> Any:
    """What approving a task that is `awaiting_approval` would do. For any other it is a 409."""
    task = visible(request, Task, task_id)
    proposal = approvals.proposal_of(task)
    return {"task": task, "prompts": proposal.prompts, "more_usd": proposal.more_usd, "fingerprint": proposal.version}


@router.post("/tasks/{task_id}/approve", response=TaskSchema)
def approve_task(request: Request, task_id: str, body: Approval | None = None) -> Task:
    """Starts a task that is `awaiting_approval`, on another profile if one is given."""
    return approvals.approve_task(request.auth, visible(request, Task, task_id), **(body or Approval()).named())


@router.post("/tasks/{task_id}/reject", response=TaskSchema)
def reject_task(request: Request, task_id: str, body: Seen | None = None) -> Task:
    return approvals.reject_task(request.auth, visible(request, Task, task_id), **(body or Seen()).named())


@router.get("/tasks/{task_id}/descendants", response=listing("tasks", TaskSchema))
def list_descendants(request: Request, task_id: str, page: Query[Page]) -> Any:
    """Lists the task's subtasks and the tasks that its agent created, recursively."""
    below = Task.objects.visible_to(request.auth) & tree.descendants(visible(request, Task, task_id))
    return page.of("tasks", with_related(below))


@router.post("/tasks/{task_id}/stop-all", response=TaskSchema)
def stop_tree(request: Request, task_id: str) -> Task:
    """Stops the task and all its descendants, and cancels their pending starts."""
    return tree.stop_tree(visible(request, Task, task_id))


@router.post("/tasks/{task_id}/archive", response=TaskSchema)
def archive_task(request: Request, task_id: str) -> Task:
    """Stops the agent and takes the card off the board. Its work is saved under a git ref, and its worktree freed."""
    return archiving.archive_task(visible(request, Task, task_id))


@router.post("/tasks/{task_id}/unarchive", response=TaskSchema)
def unarchive_task(request: Request, task_id: str) -> Task:
    return archiving.unarchive_task(visible(request, Task, task_id))


@router.post("/tasks/{task_id}/summarise", response=Execution)
def summarise_task(request: Request, task_id: str) -> UtilityCall:
    """Waits for a summary of the conversation. A call that fails has `success: false` and an `error`."""
    return assist.summarise(request.auth, visible(request, Task, task_id))


@router.post("/tasks/{task_id}/move", response=TaskSchema)
def move_task(request: Request, task_id: str, body: Move) -> Task:
    """Moves the task to a step. The step's events apply, so this may start the agent."""
    task, step = visible(request, Task, task_id), visible(request, WorkflowStep, body.workflow_step_id)
    if "after_task_id" not in body.named():
        return flow.move_task(request.auth, task, step)
    return flow.drop_task(
        request.auth, task, step, visible(request, Task, body.after_task_id) if body.after_task_id else None
    )


@router.post("/tasks/{task_id}/duplicate", response=TaskSchema)
def duplicate_task(request: Request, task_id: str) -> Task:
    return create.duplicate_task(request.auth, visible(request, Task, task_id))


@router.post("/tasks/{task_id}/blockers", response=TaskSchema)
def add_blocker(request: Request, task_id: str, body: Blocker) -> Task:
    """Makes the task's next turn wait until the blocker is done. A cycle is refused."""
    return blockers.add_blocker(visible(request, Task, task_id), visible(request, Task, body.blocker_id))


@router.delete("/tasks/{task_id}/blockers/{blocker_id}", response=TaskSchema)
def remove_blocker(request: Request, task_id: str, blocker_id: str) -> Task:
    return blockers.remove_blocker(visible(request, Task, task_id), visible(request, Task, blocker_id))
