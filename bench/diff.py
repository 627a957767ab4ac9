"""The changes page with 2,000 changed files, against one with 5. None of them is committed, which costs git most."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.kit.browser import chromium, cold_loads
from bench.kit.report import Figure
from bench.kit.site import Site, page_of, serving

DIFFS = {"5 files": 5, "2,000 files": 2000}
FIRST_WORDS = "This line is new."


def measure(repeats: int) -> Iterator[Figure]:
    with serving() as site:
        paths = [_seed(site, files) for files in DIFFS.values()]
        for name, path in zip(DIFFS, paths, strict=True):
            fetches = [site.fetch(path) for _ in range(7)]
            yield Figure(f"{name}: first response", median(one.milliseconds for one in fetches), "ms")
            yield Figure(f"{name}: first response, compressed", fetches[0].size / 1000, "kB")
        with chromium() as browser:
            for device in ("desktop", "phone"):
                small, large = loads = cold_loads(
                    browser, site, paths, FIRST_WORDS, phone=device == "phone", runs=5 * repeats
                )
                for name, load in zip(DIFFS, loads, strict=True):
                    yield Figure(f"{name}, {device}: usable", load.milliseconds, "ms")
                ratio = large.milliseconds / small.milliseconds
                yield Figure(f"2,000 files, {device}: against the small diff", ratio, "x", at_most=2)


def _seed(site: Site, files: int) -> str:
    task = site.run("@work 1")
    folder = Path(site.api.get(f"/tasks/{task['id']}")["worktree_path"])
    for number in range(files):
        path = folder / f"package_{number // 50}" / f"module_{number}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"# {FIRST_WORDS}\n" + "".join(f"VALUE_{line} = {number}\n" for line in range(20)))
    assert site.api.get(f"/tasks/{task['id']}/changes?limit=1")["total"] == files
    return f"{page_of(task)}changes/"
