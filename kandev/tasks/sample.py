"""The sample project: a full walkthrough on a small repository, with a scripted agent and no account."""

import shutil
from pathlib import Path

from django.conf import settings
from django.db import transaction

from kandev.accounts.models import User
from kandev.accounts.users import require_admin
from kandev.agents import services as profiles
from kandev.agents.models import AgentProfile
from kandev.core import records
from kandev.demo import shop
from kandev.git.command import try_git
from kandev.git.repository import create_repository
from kandev.projects import services as board
from kandev.projects.models import Repository, Workspace
from kandev.tasks.create import create_task
from kandev.tasks.models import Task

WORKSPACE = "Sample project"


def sample_workspace() -> Workspace | None:
    return Workspace.objects.filter(repositories__local_path__startswith=f"{settings.DATA_DIR}/samples/").first()


def play_sample(user: User) -> Task:
    """Start the sample card on the costly profile, in a workspace whose default is the cheap one.

    So the card that its agent creates shows which way the user's Task Actions choice goes. Playing it again
    adds a card to the same workspace.
    """
    require_admin(user)
    workspace = sample_workspace()
    if workspace is None:
        root = settings.DATA_DIR / "samples" / records.new_id() / "sample-project"
        try:
            create_repository(root, shop.FILES)
            with transaction.atomic():
                cheap = _demo_profile(user, "Cheap demo", "demo-cheap")
                workspace = board.create_workspace(user, name=WORKSPACE, default_agent_profile=cheap)
                records.create(Repository(workspace=workspace, local_path=str(root), default_branch="main"))
        except Exception:
            shutil.rmtree(root.parent, ignore_errors=True)
            raise
    return create_task(
        user,
        workspace_id=workspace.pk,
        title=shop.TITLE,
        description=shop.prompt_for(_basket_of(workspace)),
        agent_profile_id=_demo_profile(user, "Costly demo", "demo-costly").pk,
        start_agent=True,
    )


def _basket_of(workspace: Workspace) -> str:
    repository = workspace.repositories.filter(local_path__startswith=f"{settings.DATA_DIR}/samples/")[0]
    return try_git(Path(repository.local_path), "cat-file", "blob", f"{repository.default_branch}:basket.py").output


def _demo_profile(user: User, name: str, model: str) -> AgentProfile:
    agent = profiles.catalogue_agent("demo")
    existing = AgentProfile.objects.usable().filter(agent=agent, model=model).first()
    return existing or profiles.create_profile(user, agent, name=name, model=model)
