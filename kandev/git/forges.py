"""Pushing a branch, and the address of the form that opens a pull request for it."""

import re
from urllib.parse import quote, urlencode

from kandev.errors import Invalid
from kandev.executors.paths import ExecutorPath
from kandev.git.command import GitError, git, try_git
from kandev.git.settings import NO_PROMPTS

PUSH_SECONDS = 120.0
# Forges and browsers refuse an address of much more than 8,000 characters.
MAX_BODY = 6000
WEB = re.compile(r"(?P<scheme>https?)://(?:[^/]*@)?(?P<host>[\w.:-]+)/(?P<path>.+?)(?:\.git)?/?")
SSH = re.compile(r"(?:ssh://)?(?:[\w.-]+@)?(?P<host>[\w.-]+)(?::\d+/|:/?|/)(?P<path>[^/].*?)(?:\.git)?/?")


def remote_of(folder: ExecutorPath) -> str:
    remotes = git(folder, "remote").splitlines()
    if "origin" not in remotes and len(remotes) != 1:
        raise GitError(
            "This repository has no remote named origin to push to. Add one with “git remote add”.", code="no_remote"
        )
    return "origin" if "origin" in remotes else remotes[0]


def unpushed_commits(folder: ExecutorPath, commit: str) -> list[str]:
    """Return the commits up to `commit` that the remote lacked at the last fetch, newest first."""
    options = ("--no-show-signature", "--format=%h %s")
    return git(folder, "log", *options, commit, "--not", f"--remotes={remote_of(folder)}", "--").splitlines()


def push(folder: ExecutorPath, branch: str, to: str, *, is_new: bool) -> None:
    """Push the branch without ever overwriting the remote. With `is_new`, the name must not exist there yet."""
    if try_git(folder, "check-ref-format", f"refs/heads/{to}").code:
        raise Invalid(f"“{to}” cannot be a branch's name. Use letters, digits, hyphens and slashes.", field="branch")
    only_if_absent = [f"--force-with-lease=refs/heads/{to}:"] if is_new else []
    refs = f"refs/heads/{branch}:refs/heads/{to}"
    done = try_git(
        folder, "push", *only_if_absent, "--", remote_of(folder), refs, env=NO_PROMPTS, time_limit=PUSH_SECONDS
    )
    if "(stale info)" in done.errors:
        raise Invalid(f"The remote has a branch “{to}” already. Choose another name.", field="branch")
    if done.code:
        said = re.sub(r"://[^/\s]*@", "://", done.errors.strip()[-2000:])
        raise GitError(
            f"The push failed. Kandev types no password, so git needs a credential helper or an SSH agent.\n{said}",
            code="push_failed",
        )


def pull_request_form(folder: ExecutorPath, *, branch: str, base: str, title: str, body: str) -> str:
    return form_address(
        git(folder, "config", f"remote.{remote_of(folder)}.url"), branch=branch, base=base, title=title, body=body
    )


def form_address(remote: str, *, branch: str, base: str, title: str, body: str) -> str:
    """Return the URL of the pull request form, or "" for a local remote. An unknown host is assumed to run Gitea."""
    match = WEB.fullmatch(remote) or (
        SSH.fullmatch(remote) if ":" in remote and not remote.startswith("file:") else None
    )
    if not match:
        return ""
    home = f"{match.groupdict().get('scheme', 'https')}://{match['host']}/{quote(match['path'])}"
    while len(quote(body)) > MAX_BODY:
        body = body[: len(body) * 9 // 10] + "…"
    if "gitlab" in match["host"]:
        fields = {"source_branch": branch, "target_branch": base, "title": title, "description": body}
        query = urlencode({f"merge_request[{key}]": value for key, value in fields.items()})
        return f"{home}/-/merge_requests/new?{query}"
    # Gitea and Forgejo have GitHub's address and read the same fields.
    return f"{home}/compare/{quote(base)}...{quote(branch)}?{urlencode({'expand': 1, 'title': title, 'body': body})}"
