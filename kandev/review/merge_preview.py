"""Previews the merge of a task's work. This runs git, and changes no branch, index or file."""

from contextlib import suppress
from dataclasses import dataclass, field

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.git.changes import commit_subjects
from kandev.git.command import git
from kandev.git.commits import unfinished_operation, unresolved_files
from kandev.git.comparing import merge_onto
from kandev.git.merging import GitTooOld
from kandev.git.repository import current_branch
from kandev.git.saving import inner_work
from kandev.review.changes import Work, work_of
from kandev.review.shown import conflict_markers
from kandev.review.targets import merge_target


@dataclass(frozen=True)
class MergePreview:
    lands_on: str
    behind: int = 0  # commits of that branch that the task lacks
    conflicts: list[str] = field(default_factory=list)  # what a merge would conflict in
    unfinished: str = ""  # such as a merge or a rebase, in the task's folder
    unresolved: list[str] = field(default_factory=list)  # what is in conflict there now
    conflict_markers: list[str] = field(default_factory=list)
    remote_branch: str = ""
    remote_commits: list[str] = field(default_factory=list)  # which the task has from there, and its base lacks
    diverged: bool = False
    reconciles: bool = False
    dropped_commits: list[str] = field(default_factory=list)  # which the task has from its base, which dropped them
    inner_repositories: list[str] = field(default_factory=list)  # with work of their own, which the diff omits
    update_commits_files: list[str] = field(default_factory=list)  # whose uncommitted edits an update would commit
    other_branch: str = ""  # which the task's folder is on in place of its own, or “HEAD” if that is detached


def preview_merge(checkout: Checkout) -> MergePreview:
    work = work_of(checkout) if checkout.branch else None
    if work is None:
        return MergePreview(merge_target(checkout))
    folder = folders.working_folder(checkout)
    folder = folder if folder and (folder / ".git").exists() else None
    unfinished, unresolved = (unfinished_operation(folder), unresolved_files(folder)) if folder else ("", [])
    if unresolved or unfinished not in ("", "merge"):
        return MergePreview(work.target, unfinished=unfinished, unresolved=unresolved)
    behind = int(git(work.folder, "rev-list", "--count", work.base.tip, "--not", *work.proposal.heads, "--"))
    branch = (current_branch(folder) or "HEAD") if folder else checkout.branch
    can_update = behind and not (unfinished or work.comparison.conflicts)
    return MergePreview(
        lands_on=work.target,
        behind=behind,
        update_commits_files=_conflicts_without_edits(work) if can_update else [],
        other_branch="" if branch == checkout.branch else branch,
        conflicts=work.comparison.conflicts,
        unfinished=unfinished,
        conflict_markers=conflict_markers(work),
        remote_branch=work.base.remote_branch,
        remote_commits=remote_commits(work),
        diverged=work.base.diverged,
        reconciles=work.comparison.reconciles,
        dropped_commits=dropped_commits(work),
        inner_repositories=inner_work(folder) if folder and work.may_have_inner_work else [],
    )


def _conflicts_without_edits(work: Work) -> list[str]:
    """Return the files that merge cleanly only with their uncommitted edits."""
    with suppress(GitTooOld):
        return merge_onto(work.folder, work.base.onto, work.base.settled, work.proposal.heads[0])[1]
    return []


def remote_commits(work: Work) -> list[str]:
    return commit_subjects(work.folder, work.base.taken, [work.base.tip])


def dropped_commits(work: Work) -> list[str]:
    return commit_subjects(work.folder, work.base.dropped, [work.base.tip, *work.base.taken, *work.base.squashed])
