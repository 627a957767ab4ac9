"""Which remote a branch belongs to, and why one cannot be reached."""

import re
from pathlib import Path
from typing import NamedTuple

from kandev.executors.paths import on_this_machine
from kandev.git.addresses import without_credentials
from kandev.git.command import Folder, GitError, git, try_git
from kandev.git.repository import existing_refs

PROGRESS = re.compile(r"([A-Z][a-z]+ [a-z]+): +(\d+)%")
# A remote's section, or the use of another file that may have one.
REMOTE_SETTINGS = re.compile(rb"\[remote|\[include|worktreeconfig", re.IGNORECASE)


class Cause(NamedTuple):
    code: str
    pattern: str  # of what git, SSH and the forges say in English
    message: str


CAUSES = (
    Cause(
        "host_key_changed",
        "REMOTE HOST IDENTIFICATION HAS CHANGED",
        "The remote's SSH host key is not the one that this machine knows. Ask its admins whether it has changed. "
        "Only then remove the old key with “ssh-keygen -R”.",
    ),
    Cause(
        "unknown_host_key",
        "Host key verification failed",
        "SSH does not know the remote's host key, and Kandev cannot answer a prompt. On the machine that runs Kandev, "
        "connect to it once with ssh, and check and accept its key.",
    ),
    Cause(
        "sign_in_failed",
        r"could not read (Username|Password)|Authentication failed|Permission denied(, please| \()"
        "|Too many authentication failures|returned error: 401",
        "The remote asks you to sign in, and Kandev cannot answer a prompt. On the machine that runs Kandev, "
        "set up a git credential helper or an SSH key that the remote accepts.",
    ),
    Cause(
        "no_permission",
        r"returned error: 403|Permission to \S+ denied|not allowed to push|[Ww]rite access .{0,40}not granted"
        "|marked as read only|permission denied for writing",
        "The remote does not give this account access. Ask for it, or use a fork.",
    ),
    Cause(
        "no_such_repository",
        "does not appear to be a git repository|[Rr]epository (not found|'[^']*' not found|does not exist)"
        "|could not be found|Cannot find repository|returned error: 404",
        "The remote has no such repository, or hides it from this account. Check its address with “git remote -v”.",
    ),
    Cause(
        "untrusted_certificate",
        "SSL certificate problem|certificate verif|certificate subject name",
        "This machine does not trust the remote's certificate. Check the address, or set http.sslCAInfo in git.",
    ),
    Cause(
        "remote_unreachable",
        "Could not resolve|Connection (refused|timed out|reset|closed)|Failed to connect|Couldn't connect"
        "|unable to connect|Network is unreachable|No route to host|timed out|Empty reply|returned error: 5"
        "|send-pack: unexpected disconnect",
        "The remote cannot be reached. Check the network and the remote's address, then try again.",
    ),
)


class RemoteBranch(NamedTuple):
    remote: str
    branch: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"

    @property
    def ref(self) -> str:
        return f"refs/remotes/{self}"

    @property
    def refspec(self) -> str:
        return f"+refs/heads/{self.branch}:{self.ref}"


def cause_of(errors: str) -> Cause | None:
    return next((cause for cause in CAUSES if re.search(cause.pattern, errors)), None)


def why_unreachable(errors: str) -> str:
    lines = (line for line in errors.splitlines() if not PROGRESS.search(line) and not line.startswith("Cloning into"))
    said = f"Git says: {without_credentials(' '.join(filter(None, lines))[-4000:])[-600:]}"
    return f"{cause.message} {said}" if (cause := cause_of(errors)) else said


def may_have_remote(root: Path) -> bool:
    """Return False, without running git, where the repository's own settings plainly name no remote."""
    settings = on_this_machine(root / ".git" / "config").read()
    return not settings or bool(REMOTE_SETTINGS.search(settings))


def upstream_of(folder: Folder, branch: str) -> RemoteBranch | None:
    """Return the remote branch that a local one follows, whether or not it exists, or None if there is no remote."""
    settings = _Settings(folder)
    remote = settings.remote(f"branch.{branch}.remote") or settings.usual_remote()
    if not remote:
        return None
    same_name = RemoteBranch(remote, branch)
    followed = settings.get(f"branch.{branch}.merge").removeprefix("refs/heads/")
    # A branch that was made from origin/main goes on following it, even once it is pushed under its own name.
    if followed in ("", branch) or not settings.remote(f"branch.{branch}.remote"):
        return same_name
    return same_name if existing_refs(folder, same_name.ref) else RemoteBranch(remote, followed)


def push_remote(folder: Folder, *branches: str) -> str:
    """Return the remote that the user's own push of the first branch would go to. The others are its bases."""
    settings = _Settings(folder)
    chosen = settings.remote(*(f"branch.{branch}.pushremote" for branch in branches), "remote.pushdefault")
    followed = settings.remote(*(f"branch.{branch}.remote" for branch in branches))
    if remote := chosen or settings.usual_remote() or followed:
        return remote
    if settings.remotes:
        message = "This repository has no remote named origin. Choose one with “git config remote.pushDefault NAME”."
    else:
        message = "This repository has no remote to push to. Add one with “git remote add”."
    raise GitError(message, code="no_remote")


def remote_commit(folder: Folder, branch: RemoteBranch) -> str:
    """Return the branch's commit at the last fetch, or ""."""
    return try_git(folder, "rev-parse", "--verify", "--quiet", branch.ref).output.strip()


def describe_commits(folder: Folder, *revisions: str) -> list[str]:
    """Return a line for each commit, newest first."""
    return git(folder, "log", "-z", "--format=%h %s (%an)", *revisions, "--").split("\0")[:-1]


class _Settings:
    """The settings of remotes and branches, read once."""

    def __init__(self, folder: Folder) -> None:
        pattern = r"^(remote\..*(url|pushdefault)|branch\..*\.(remote|pushremote|merge))$"
        entries = try_git(folder, "config", "-z", "--get-regexp", pattern).output.split("\0")[:-1]
        self._values = {key: value for key, _, value in (entry.partition("\n") for entry in entries)}
        addresses = (key for key in self._values if key.startswith("remote.") and key.endswith("url"))
        self.remotes = {key.removeprefix("remote.").rpartition(".")[0] for key in addresses}

    def get(self, key: str) -> str:
        return self._values.get(key, "")

    def remote(self, *keys: str) -> str:
        """Return the first of these settings that names a remote."""
        return next((name for name in map(self.get, keys) if name in self.remotes), "")

    def usual_remote(self) -> str:
        return "origin" if "origin" in self.remotes else min(self.remotes) if len(self.remotes) == 1 else ""
