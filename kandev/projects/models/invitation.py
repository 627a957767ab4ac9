from django.db import models

from kandev.accounts.models import User
from kandev.core.records import Record
from kandev.projects.models.workspace import Workspace


class Invitation(Record):
    name = models.CharField(max_length=100, help_text="Who it is for.")
    is_admin = models.BooleanField(default=False)
    workspaces = models.ManyToManyField(Workspace, blank=True, related_name="+")
    by = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name
