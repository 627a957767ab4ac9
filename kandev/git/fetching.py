"""Fetches a base branch in the background. Tasks and pages share each fetch, and it holds no repository lock."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from kandev.executors.process import Finished
from kandev.git.command import GitError, try_git
from kandev.git.remotes import RemoteBranch, why_unreachable
from kandev.git.waiting import CHECK_SECONDS, Check, always_wanted, holding

FETCH_SECONDS = 60.0
# How long a start waits for the commit that it begins from, and how long a request waits.
START_SECONDS = 30.0
WAIT_SECONDS = 5.0
# How long a start waits where a fetch can only give a warning, which may as well come later.
WARNING_SECONDS = 0.05
# A fetch that took longer than `QUICK_SECONDS` is not repeated for `FRESH_SECONDS`.
QUICK_SECONDS = 2.0
FRESH_SECONDS = 60.0
FETCH_OPTIONS = (
    "--quiet",
    "--no-auto-maintenance",
    "--no-prune",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--refmap=",  # the user's own mapping could move local branches
)


class _Stopped(Exception):
    pass


@dataclass
class Fetch:
    last_took: float  # the seconds that the fetch before it took
    began: float = field(default_factory=time.monotonic)
    ended: float = 0.0
    problem: str = ""
    wanted_by: int = 0
    done: threading.Event = field(default_factory=threading.Event)

    @property
    def running(self) -> bool:
        return not self.done.is_set()

    def wait(self, seconds: float, check: Check = always_wanted) -> None:
        """Wait until the fetch is that old. If `check` raises, and nobody else has asked for the fetch, it ends."""
        try:
            while (left := self.began + seconds - time.monotonic()) > 0:
                if self.done.wait(min(left, CHECK_SECONDS)):
                    return
                check()
        except Exception:
            with _guard:
                self.wanted_by -= 1
            if not self.wanted_by:
                self.done.wait(WAIT_SECONDS)
            raise

    def wait_unless_slow(self, seconds: float, check: Check = always_wanted) -> None:
        """As `wait`, but not at all for a remote that took longer last time."""
        if self.last_took <= seconds:
            self.wait(seconds, check)

    def require_wanted(self) -> None:
        if not self.wanted_by or not threading.main_thread().is_alive():
            raise _Stopped


_guard = threading.Lock()
_latest: dict[tuple[Path, RemoteBranch], Fetch] = {}


def latest_fetch(root: Path, branch: RemoteBranch) -> Fetch | None:
    return _latest.get((root, branch))


def start_fetch(root: Path, branch: RemoteBranch, *, lock: Path, everything: bool, max_age: float | None) -> Fetch:
    """Return the fetch that is running, or one that ended within `max_age` seconds, or else a new one.

    With no `max_age`, only a slow remote's last answer is used again. `lock` keeps other processes' fetches apart.
    """
    with _guard:
        last = _latest.get((root, branch))
        if last and not last.wanted_by:
            last = None
        took = last.ended - last.began if last else 0.0
        if max_age is None:
            max_age = FRESH_SECONDS if took > QUICK_SECONDS else 0.0
        if last and (last.running or time.monotonic() - last.ended < max_age):
            last.wanted_by += 1
            return last
        fetch = _latest[root, branch] = Fetch(last_took=took, wanted_by=1)
    refspec = f"+refs/heads/*:refs/remotes/{branch.remote}/*" if everything else branch.refspec
    arguments = [*([] if everything else ["--no-tags"]), "--", branch.remote, refspec]
    # Not a daemon: when Kandev stops, the thread ends git.
    threading.Thread(target=_run, args=(fetch, root, arguments, lock), daemon=False).start()
    return fetch


def is_missing_branch(done: Finished) -> bool:
    return "couldn't find remote ref" in done.errors


def _run(fetch: Fetch, root: Path, arguments: list[str], lock: Path) -> None:
    fetch.problem = "The fetch was stopped."
    try:
        with holding(lock, fetch.require_wanted):
            done = try_git(
                root,
                "fetch",
                *FETCH_OPTIONS,
                *arguments,
                time_limit=FETCH_SECONDS,
                watch=lambda _: fetch.require_wanted(),
            )
        fetch.problem = why_unreachable(done.errors) if done.code and not is_missing_branch(done) else ""
    except GitError as error:
        fetch.problem = error.message
    except OSError as error:
        fetch.problem = f"{error.strerror}."
    except _Stopped:
        pass
    finally:
        fetch.ended = time.monotonic()
        fetch.done.set()
