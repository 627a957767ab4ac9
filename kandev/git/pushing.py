"""Pushes a branch, and names the cause when that fails."""

import re

from kandev.errors import Invalid
from kandev.executors.paths import ExecutorPath
from kandev.executors.process import Finished
from kandev.git.command import git, try_git
from kandev.git.failures import Failure, printed
from kandev.git.fetching import FETCH_OPTIONS, FETCH_SECONDS, is_missing_branch
from kandev.git.hooks import HookFailed, git_with_hooks, runnable_hooks
from kandev.git.remotes import RemoteBranch, cause_of, describe_commits, remote_commit
from kandev.git.settings import NO_PROMPTS, VARIABLES

# It includes the pre-push hook, which may run a project's tests.
PUSH_SECONDS = 300.0
# A tag that the user's `push.followTags` would send was not shown.
OPTIONS = ("--porcelain", "--no-follow-tags")
CUT_OFF = re.compile(r"^(send-pack: |error: RPC failed)", re.MULTILINE)
BEHIND = ("(fetch first)", "(non-fast-forward)", "(stale info)")


class RemoteAhead(Failure):
    """The remote's branch has commits that the local one lacks."""

    def __init__(self, to: RemoteBranch, tip: str, commits: list[str], *, rewritten: bool) -> None:
        if rewritten:
            code = "branch_rewritten"
            message = (
                f"This branch was rebased or amended after it was pushed, so {to} has the earlier version of its "
                "commits. Nothing was pushed. You can replace them."
            )
        else:
            code = "behind_remote"
            message = f"This branch is behind {to}, so nothing was pushed. Bring its commits in, then push again."
        super().__init__(message, code=code, commits=commits, remote_commit=tip)
        self.commits, self.remote_commit, self.rewritten = commits, tip, rewritten


def push(
    folder: ExecutorPath, branch: str, to: RemoteBranch, *, is_new: bool = False, replace: str = "", commit: str = ""
) -> None:
    """Push the branch, or its `commit` where it could move meanwhile.

    With `is_new`, the name must not exist on the remote yet. Nothing is overwritten unless `replace` names the
    remote's commit, and all that would go was this branch's own.
    """
    if try_git(folder, "check-ref-format", f"refs/heads/{to.branch}").code:
        raise Invalid(
            f"“{to.branch}” cannot be a branch's name. Use letters, digits, hyphens and slashes.", field="branch"
        )
    lease = []
    if is_new:
        lease = [f"--force-with-lease=refs/heads/{to.branch}:"]
    elif replace and (ahead := _remote_ahead(folder, branch, to)):
        if not ahead.rewritten or ahead.remote_commit != replace:
            raise ahead
        lease = [f"--force-with-lease=refs/heads/{to.branch}:{replace}"]
    target = ("--", to.remote, f"{commit or f'refs/heads/{branch}'}:refs/heads/{to.branch}")
    done = git_with_hooks(
        folder,
        "push",
        *OPTIONS,
        *lease,
        *target,
        needs=["pre-push"],
        env=NO_PROMPTS,
        hide_env=True,
        time_limit=PUSH_SECONDS,
    )
    if not done.code:
        return
    verdict = next((line for line in done.output.split("\n") if line.startswith("!\t")), "")
    if verdict.endswith(BEHIND) and "\t[rejected]" in verdict:
        if is_new:
            raise Invalid(f"The remote has a branch “{to.branch}” already. Choose another name.", field="branch")
        raise _remote_ahead(folder, branch, to) or Failure(f"{to} changed during the push. Try again.", printed(done))
    if "\t[remote rejected]" in verdict:
        raise _rejected(to, done)
    if done.code == 1 and not verdict and not CUT_OFF.search(done.errors) and runnable_hooks(folder, ["pre-push"]):
        raise HookFailed("The pre-push hook failed, so nothing was pushed.", printed(done), hook="pre-push")
    raise _unreachable(done if cause_of(done.errors) else _trial(folder, target), printed(done))


def fetch_pushed(folder: ExecutorPath, branch: RemoteBranch) -> str:
    """Fetch a branch from where pushes go, and return its commit, or "" if the remote has no such branch."""
    fetch_url, push_url = (git(folder, "remote", "get-url", *push, "--", branch.remote) for push in ([], ["--push"]))
    source = branch.remote if fetch_url == push_url else push_url
    done = try_git(folder, "fetch", *FETCH_OPTIONS, "--no-tags", "--", source, branch.refspec, time_limit=FETCH_SECONDS)
    if is_missing_branch(done):
        return ""
    if done.code:
        raise _unreachable(done, printed(done))
    return remote_commit(folder, branch)


def _remote_ahead(folder: ExecutorPath, branch: str, to: RemoteBranch) -> RemoteAhead | None:
    ref, tip = f"refs/heads/{branch}", fetch_pushed(folder, to)
    if not tip or not (commits := describe_commits(folder, f"{ref}..{tip}")):
        return None
    # As with git's --force-if-includes: a commit that the branch once had was dropped on purpose.
    earlier = git(folder, "rev-list", "--walk-reflogs", "--max-count=1000", ref, "--").split()
    others = git(folder, "rev-list", "-1", tip, "--stdin", stdin="".join(f"^{commit}\n" for commit in earlier).encode())
    return RemoteAhead(to, tip, commits, rewritten=not others)


def _rejected(to: RemoteBranch, done: Finished) -> Failure:
    if "protected branch" in (output := printed(done)).lower() or "GH006" in output:
        message = f"{to} is a protected branch, so the remote refused the push. Push under another name."
        return Failure(message, output, code="protected_branch")
    message = "The remote refused the push, through a hook or a rule of its own."
    return Failure(message, output, code="remote_rejected", fix=f"{message} Please fix what it names. Do not push.")


def _trial(folder: ExecutorPath, target: tuple[str, ...]) -> Finished:
    """Try the push again in English, with no hook, sending nothing."""
    options = ("--dry-run", "--no-verify", "--force", "--recurse-submodules=no")
    return try_git(folder, "push", *OPTIONS, *options, *target, env=VARIABLES, time_limit=FETCH_SECONDS)


def _unreachable(done: Finished, output: str) -> Failure:
    if cause := cause_of(done.errors):
        return Failure(cause.message, output, code="push_failed", cause=cause.code)
    return Failure("Git could not finish with the remote.", output, code="push_failed", cause="")
