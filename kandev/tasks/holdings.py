"""The list of what a person's tasks hold on the disk, largest first."""

from collections.abc import Iterable
from dataclasses import dataclass

from kandev.accounts.models import User
from kandev.checkouts.models import Checkout
from kandev.checkouts.sizes import Sizes, sizes_of
from kandev.tasks.models import Task


@dataclass(frozen=True)
class Holding:
    checkout: Checkout
    size: int | None

    @property
    def task(self) -> Task:
        return self.checkout.task

    @property
    def kind(self) -> str:
        if not self.checkout.path:
            return "saved_files"
        return "worktree" if self.checkout.branch else "folder"


def sizes_for(user: User) -> Sizes:
    return sizes_of(Checkout.objects.filter(task__in=Task.objects.visible_to(user).values("pk")))


def holdings(sizes: Sizes, checkout_ids: Iterable[str]) -> list[Holding]:
    """Return the rows of one page, in the order given."""
    wanted = list(checkout_ids)
    found = Checkout.objects.select_related("task__workflow_step", "task__workspace").in_bulk(wanted)
    return [Holding(found[one], sizes.by_checkout[one]) for one in wanted if one in found]
