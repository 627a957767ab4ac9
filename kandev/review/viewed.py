"""Which files each person has looked at."""

from django.db import transaction

from kandev.accounts.models import User
from kandev.core import records
from kandev.errors import Invalid
from kandev.git.changes import Changes
from kandev.review.models import ViewedFile
from kandev.tasks.models import Task


def viewed_paths(user: User, task: Task, changes: Changes) -> set[str]:
    marks = dict(task.viewed_files.filter(user=user).values_list("path", "version"))
    if not marks:
        return set()
    return {file.path for file in changes.files if file.path in marks and marks[file.path] == file.version}


@transaction.atomic
def mark_viewed(user: User, task: Task, path: str, version: str) -> None:
    """Mark the version that the person saw, which may not be the newest. An empty version removes the mark."""
    if problem := records.text_problem(path):
        raise Invalid(problem, field="path")
    task.viewed_files.filter(user=user, path=path).delete()
    if version:
        records.create(ViewedFile(task=task, user=user, path=path, version=version))
