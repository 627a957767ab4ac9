from kandev.board.models.invitation import Invitation
from kandev.board.models.task import ProfileSource, Task, TaskState
from kandev.board.models.workflow import StepColor, Workflow, WorkflowStep
from kandev.board.models.workspace import Repository, Workspace

__all__ = [
    "Invitation",
    "ProfileSource",
    "Repository",
    "StepColor",
    "Task",
    "TaskState",
    "Workflow",
    "WorkflowStep",
    "Workspace",
]
