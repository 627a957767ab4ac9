from kandev.tasks.models.activity import Activity, ActivityKind, PendingReport
from kandev.tasks.models.approval import Approval, ApprovalKind, ApprovalStatus
from kandev.tasks.models.task import BUSY, ProfileSource, Task, TaskState

__all__ = [
    "BUSY",
    "Activity",
    "ActivityKind",
    "Approval",
    "ApprovalKind",
    "ApprovalStatus",
    "PendingReport",
    "ProfileSource",
    "Task",
    "TaskState",
]
