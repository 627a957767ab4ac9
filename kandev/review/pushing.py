"""Pushes a task's branch. This runs git, so call it outside a transaction."""

from kandev.checkouts.models import Checkout
from kandev.core.records import store
from kandev.git import forges
from kandev.review.reserving import checked_text, commit_message, commit_without_secrets, reserved_folder
from kandev.review.shown import Seen


def push(checkout: Checkout, title: str = "", body: str = "", branch: str = "", *, seen: str | None = None) -> str:
    """Commit what is uncommitted and push the branch. Returns the address of the pull request form, if there is one."""
    with reserved_folder(checkout) as folder:
        forges.remote_of(folder)
        commit_without_secrets(
            checkout, folder, commit_message(checkout, title), Seen(checkout, folder, seen, "pushed", pushes=True)
        )
        to = checked_text(branch, "branch").strip() or checkout.pushed_branch or checkout.branch
        forges.push(folder, checkout.branch, to, is_new=to not in (checkout.pushed_branch, checkout.branch))
        store(checkout, pushed_branch=to)
        return forges.pull_request_form(
            folder,
            branch=to,
            base=checkout.base_branch,
            title=title or checkout.task.title,
            body=checked_text(body, "body"),
        )
