"""Looking again at an unchanged task in a repository of 50,000 files, against `git status` in its folder."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from bench.kit.report import Figure
from bench.kit.site import Site, page_of, serving
from kandev.executors.process import run_process

TRACKED = 50_000
UNTRACKED = (20, 30_000)


def measure(repeats: int) -> Iterator[Figure]:
    with serving() as site:
        root = Path(site.workspace["repository"]["local_path"])
        _write(root / "src", TRACKED)
        _git(site, root, "add", "--all")
        _git(site, root, "-c", "user.name=Bench", "-c", "user.email=bench@localhost", "commit", "--quiet", "-m", "Fill")
        for files in UNTRACKED:
            yield from _look(site, root, files, 7 * repeats)


def _look(site: Site, root: Path, files: int, samples: int) -> Iterator[Figure]:
    task = site.run("@work 1")
    folder, name = Path(site.api.get(f"/tasks/{task['id']}")["worktree_path"]), f"{files:,} new files"
    _write(folder / "new", files)
    time.sleep(2)  # git reads a file again while it is as new as the index
    objects = _git(site, root, "count-objects", "-v")
    looks: dict[str, Callable[[], object]] = {
        "API": lambda: site.api.get(f"/tasks/{task['id']}/changes?limit=100"),
        "page": lambda: site.fetch(f"{page_of(task)}changes/"),
        "git status": lambda: _git(site, folder, "status"),
    }
    yield Figure(f"{name}: first look", _milliseconds(looks["API"]), "ms")
    rounds = [{what: _milliseconds(look) for what, look in looks.items()} for _ in range(samples)]
    times = {what: median(one[what] for one in rounds) for what in looks}
    yield Figure(f"{name}: git status", status := times.pop("git status"), "ms")
    for what, taken in times.items():
        yield Figure(f"{name}: {what}, against git status", taken / status, "x", at_most=1.5)
    (folder / "new/package_0/module_0.py").write_text("EDITED = True\n")
    yield Figure(f"{name}: first look after an edit", _milliseconds(looks["API"]), "ms")
    changed = _git(site, root, "count-objects", "-v") != objects
    yield Figure(f"{name}: changes to the repository's objects", int(changed), at_most=0)


def _write(folder: Path, files: int) -> None:
    for number in range(files):
        path = folder / f"package_{number // 50}" / f"module_{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{folder.name}_{line} = {number}\n" for line in range(20)))


def _git(site: Site, folder: Path, *arguments: str) -> str:
    done = run_process(["git", "-c", "gc.auto=0", *arguments], cwd=str(folder), env=site.server.env, time_limit=600)
    assert not done.code, done.errors
    return done.output


def _milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000
