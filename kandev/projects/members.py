"""Who can see a workspace."""

from django.db.models import Q, QuerySet

from kandev.accounts.models import User
from kandev.projects.models import Workspace


def viewers(workspace_id: str) -> QuerySet[User]:
    """Return the workspace's members and the admins, without those who are deactivated."""
    members = Workspace.members.through.objects.filter(workspace=workspace_id).values("user")
    return User.objects.filter(Q(is_staff=True) | Q(pk__in=members), is_active=True)
