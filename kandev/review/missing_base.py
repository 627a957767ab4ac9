"""Gives a task another base when its own was renamed or deleted. This runs git, so call it outside a transaction."""

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.core.records import store
from kandev.errors import Conflict, Invalid
from kandev.git.repository import branch_names, find_branch
from kandev.review.targets import merge_target


class MissingBase(Invalid):
    code = "no_branch"

    def __init__(self, branch: str) -> None:
        what = f"The base branch “{branch}” was renamed or deleted. The task's work is safe."
        super().__init__(
            f"{what} Choose another base under Changes.",
            api_message=f"{what} Choose another base with POST /tasks/ID/base/replace.",
        )
        self.branch = branch


def possible_bases(checkout: Checkout) -> list[str]:
    """Return the branches to choose from, the repository's default first."""
    default = checkout.repository.default_branch if checkout.repository else ""
    return sorted(branch_names(folders.repository_root(checkout)), key=lambda name: name != default)


def replace_base(checkout: Checkout, branch: str) -> None:
    with folders.lock(checkout.task):
        checkout.refresh_from_db()
        if checkout.repository is None:
            raise Conflict("This task has no repository, so it has no base branch.", code="no_repository")
        if find_branch(folders.repository_root(checkout), target := merge_target(checkout)):
            raise Conflict(f"The base branch “{target}” exists, so it stays.", code="base_exists")
        if branch not in possible_bases(checkout):
            raise Invalid("Choose one of the repository's branches.", code="no_branch", field="branch")
        store(checkout, base_branch=branch)
    checkout.announce("updated")
