from django.db import models

from kandev.tasks.models import Task


class Lease(models.Model):
    """Records which process runs a task's agent. No other process may start an agent in the task's folder."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="lease")
    runner = models.IntegerField(db_index=True, help_text="The number of the process.")

    def __str__(self) -> str:
        return f"Process {self.runner} has {self.task}"
