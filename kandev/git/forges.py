"""What a push publishes, and the address of the form that opens a pull request for it."""

import ipaddress
import re
import shlex
from typing import NamedTuple
from urllib.parse import quote, urlencode

from kandev.environment import user_environment
from kandev.executors.base import Command
from kandev.executors.paths import ExecutorPath
from kandev.git.command import git, try_git
from kandev.git.remotes import RemoteBranch, push_remote

# Forges and browsers refuse an address of much more than 8,000 characters.
MAX_BODY = 6000
SSH_SECONDS = 5.0
PATH = r"(?P<path>[^/].*?)(?:\.git)?/?"
WEB = re.compile(rf"(?P<scheme>https?)://(?:[^/]*@)?(?P<host>[\w.:-]+)/{PATH}")
SSH = re.compile(rf"(?:git\+)?ssh://(?:[^/@]+@)?(?P<host>\w[\w.-]*)(?::\d*)?/{PATH}")
SCP_LIKE = re.compile(rf"(?:[^/@:]+@)?(?P<host>\w[\w.-]*):(?!:|//)/?{PATH}")
# For SSH on port 443. They serve no pages.
WEB_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


class Project(NamedTuple):
    """A repository's pages on its forge."""

    scheme: str
    host: str
    path: str

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}/{quote(self.path)}"


def unpushed_commits(folder: ExecutorPath, commit: str, *branches: str) -> list[str]:
    """Return the commits up to `commit` that the branches' push remote lacked at the last fetch, newest first."""
    published = f"--remotes={push_remote(folder, *branches)}"
    return git(folder, "log", "-z", "--format=%h %s", commit, "--not", published, "--").split("\0")[:-1]


def pull_request_form(folder: ExecutorPath, *, head: RemoteBranch, base: RemoteBranch, title: str, body: str) -> str:
    """Return the form's URL, or "" where the remote is a folder."""
    source, target = _project(folder, head.remote, "pushurl"), _project(folder, base.remote, "url")
    if source and target and source.path == target.path:
        source = target
    if not (source := source or _project(folder, head.remote, "url")):
        return ""
    if not target or target.host.partition(":")[0] != source.host.partition(":")[0]:
        target = source
    return form_address(source, target, branch=head.branch, base=base.branch, title=title, body=body)


def form_address(source: Project, target: Project, *, branch: str, base: str, title: str, body: str) -> str:
    """Return the URL of the form. `source` may be a fork of `target`. An unknown host is assumed to run Gitea."""
    while len(quote(body)) > MAX_BODY:
        body = body[: len(body) * 9 // 10] + "…"
    if "gitlab" in source.host:  # a fork's form leads to the project that it was forked from
        fields = {"source_branch": branch, "target_branch": base, "title": title, "description": body}
        query = urlencode({f"merge_request[{key}]": value for key, value in fields.items()})
        return f"{source}/-/merge_requests/new?{query}"
    owner = "" if source.path == target.path else f"{quote(source.path.split('/')[-2:][0])}:"
    # Gitea and Forgejo have GitHub's address and read the same fields.
    query = urlencode({"expand": 1, "title": title, "body": body})
    return f"{target}/compare/{quote(base)}...{owner}{quote(branch)}?{query}"


def project_at(folder: ExecutorPath, address: str) -> Project | None:
    if web := WEB.fullmatch(address):
        return Project(web["scheme"], web["host"], web["path"])
    if ssh := SSH.fullmatch(address) or SCP_LIKE.fullmatch(address):
        host = _real_host(folder, ssh["host"])
        return Project("https", WEB_HOSTS.get(host, host), ssh["path"])
    return None


def _project(folder: ExecutorPath, remote: str, setting: str) -> Project | None:
    """Read the remote's `url` or `pushurl`. `insteadOf` may expand a short name, or turn a web address into SSH."""
    expanded = try_git(folder, "remote", "get-url", *(["--push"] if setting == "pushurl" else []), "--", remote)
    written = try_git(folder, "config", f"remote.{remote}.{setting}")
    addresses = sorted((expanded.output.strip(), written.output.strip()), key=lambda one: not WEB.fullmatch(one))
    return next((project for address in addresses if (project := project_at(folder, address))), None)


def _real_host(folder: ExecutorPath, name: str) -> str:
    """Return the `HostName` of an alias in the user's SSH configuration. This connects to nothing."""
    env = user_environment()
    ssh = env.get("GIT_SSH_COMMAND") or try_git(folder, "config", "core.sshCommand").output.strip()
    argv = ["/bin/sh", "-c", f'{ssh or shlex.quote(env.get("GIT_SSH", "ssh"))} "$@"', "sh", "-G", name]
    done = folder.backend.run(Command(argv, None, env), time_limit=SSH_SECONDS)
    found = re.search(r"^hostname ([\w.-]+)\r?$", done.output, re.MULTILINE)
    if not found or ("." in name and _is_ip_address(found[1])):  # a certificate is for the name
        return name
    return found[1]


def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
