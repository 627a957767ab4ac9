from kandev.projects.models.invitation import Invitation
from kandev.projects.models.workflow import StepColor, Workflow, WorkflowStep
from kandev.projects.models.workspace import Repository, Workspace

__all__ = [
    "Invitation",
    "Repository",
    "StepColor",
    "Workflow",
    "WorkflowStep",
    "Workspace",
]
