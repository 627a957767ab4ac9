from kandev.tasks.models.task import ProfileSource, Task, TaskState

__all__ = ["ProfileSource", "Task", "TaskState"]
