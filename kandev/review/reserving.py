"""The steps that commit, update, merge and push share."""

from collections.abc import Iterator
from contextlib import contextmanager

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.core.records import text_problem
from kandev.errors import Conflict, Invalid
from kandev.executors.paths import ExecutorPath
from kandev.git.changes import clear_marks
from kandev.git.command import git, git_names, named
from kandev.git.commits import commit_all, unfinished_operation
from kandev.git.ignored import copied
from kandev.git.repository import current_branch, resolve_branch
from kandev.git.saving import inner_work
from kandev.git.updating import finish_update
from kandev.review import merge_records
from kandev.review.fixing import warn_of_skipped_hooks
from kandev.review.shown import Seen
from kandev.review.targets import merge_target
from kandev.tasks import git_work


@contextmanager
def reserved_folder(checkout: Checkout, *, own_branch: bool = True, is_merge: bool = False) -> Iterator[ExecutorPath]:
    """Reserve the task's folder for a git operation, and yield it. Refuse if the agent is working."""
    merge_records.recover_merge(checkout)
    _require_no_agent(checkout)
    if checkout.repository is None or not (checkout.path or checkout.branch):
        raise Conflict("This task has no changes yet. Start it in a repository first.", code="no_changes")
    if own_branch and not checkout.branch:
        raise Conflict(
            "This task works in your own checkout, so it has no branch of its own. Commit there.", code="no_branch"
        )
    folder = folders.ensure_folder(checkout)
    with git_work.reserved(checkout.task, merging=is_merge):
        checkout.refresh_from_db()
        if not checkout.path:
            raise Conflict("The task's folder was freed just now. Try again, which brings it back.", code="changed")
        if checkout.branch:
            finish_update(folder, checkout.branch)
            clear_marks(folder)  # in the user's own checkout, the marks stay
        if inner := inner_work(folder):
            raise Conflict(
                f"{named(inner)} is a git repository with work of its own, which a commit would leave out. "
                "Ask the agent to push that work, or to remove the inner .git folder."
            )
        if (operation := unfinished_operation(folder)) not in ("", "merge"):
            raise Conflict(f"The task's folder is in the middle of a {operation}. Ask the agent to finish it.")
        if own_branch and (now := current_branch(folder)) != checkout.branch:
            raise Conflict(
                f"The task's folder is on {now or 'no branch'}. Ask the agent to bring its work to {checkout.branch}."
            )
        warn_of_skipped_hooks(checkout, folder)
        yield folder


def _require_no_agent(checkout: Checkout) -> None:
    checkout.refresh_from_db()
    git_work.require_no_agent(checkout.task)


def commit_without_secrets(checkout: Checkout, folder: ExecutorPath, message: str, shown: Seen) -> None:
    """Commit, then refuse if any commit on the branch contains a copied file, which may be secret."""
    commit_all(folder, message, shown.require)
    shown.require(git(folder, "rev-parse", "HEAD^{tree}"))  # again, since a hook can add to the commit
    if secrets := set(copied(folder)):
        unshared = f"{resolve_branch(folder, merge_target(checkout))}..HEAD"
        if found := secrets.intersection(
            git_names(folder, "log", "--format=", "--name-only", "--no-renames", unshared, "--")
        ):
            names = named(sorted(name.decode(errors="replace") for name in found))
            raise Conflict(
                f"A commit on this branch holds {names}, which was copied in and may be secret. "
                "Ask the agent to take it out of the branch's history."
            )


def commit_message(checkout: Checkout, given: str) -> str:
    return checked_text(given, "message").replace("\r\n", "\n").strip() or checkout.task.title


def checked_text(text: str, field: str) -> str:
    if problem := text_problem(text):
        raise Invalid(problem, field=field)
    return text
