"""Task ownership. A task runs under its owner's settings and limits, and its agent sees what the owner sees."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from kandev.accounts.models import User
from kandev.core.records import find, store
from kandev.errors import Forbidden, Invalid
from kandev.projects.members import viewers
from kandev.projects.models import Workspace
from kandev.tasks import stopping
from kandev.tasks.models import Task, TaskState


def possible_owners(user: User, task: Task) -> QuerySet[User]:
    """Return the users who may own the task. Only an admin can choose an admin, whose agents reach every workspace."""
    if not _may_reassign(user, task):
        return User.objects.filter(pk=task.owner_id)
    users = viewers(task.workspace_id) if user.is_staff else viewers(task.workspace_id).filter(is_staff=False)
    return (users | User.objects.filter(pk=task.owner_id, is_active=True)).order_by("username")


def reassign(user: User, task: Task, owner_id: object) -> None:
    """Give a locked task to another user. The caller then settles it."""
    owner = find(User.objects.all(), owner_id)
    if owner.pk != task.owner_id and not _may_reassign(user, task):
        raise Forbidden("Only its owner or an admin can give a task away. Ask one of them.", field="owner_id")
    if not possible_owners(user, task).filter(pk=owner.pk).exists():
        raise Invalid(
            "Choose a member of the task's workspace who can sign in. Only an admin can choose an admin.",
            field="owner_id",
        )
    store(task, owner=owner)


def _may_reassign(user: User, task: Task) -> bool:
    """Anyone else could lift the owner's limits by taking the task."""
    return user.is_staff or user.pk == task.owner_id


def orphans() -> QuerySet[Task]:
    """Tasks whose owner can no longer see them."""
    member = Workspace.members.through.objects.filter(workspace=OuterRef("workspace"), user=OuterRef("owner"))
    return Task.objects.filter(Q(owner__is_active=False) | Q(~Exists(member), owner__is_staff=False))


def adopt_orphans(admin: User) -> None:
    """Stop orphaned tasks and give them to the admin, so that they reach an inbox and can continue."""
    for task in orphans():
        if task.busy or task.state == TaskState.BLOCKED:
            task = stopping.stop_task(task)
        store(task, owner=admin)
