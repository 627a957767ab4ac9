"""A task with a long history, and one with a huge tool output, against a small one."""

from collections.abc import Iterator
from statistics import median

from bench.kit.browser import chromium, cold_loads
from bench.kit.report import Figure
from bench.kit.site import Json, Site, page_of, serving

# Each with its number of events, and the bytes of its last tool output.
TASKS = {"10 events": (10, 100), "50,000 events": (50_000, 100), "10 MB tool output": (10, 10_000_000)}
LAST_WORDS = "That was the last."


def measure(repeats: int) -> Iterator[Figure]:
    with serving() as site:
        paths = [page_of(_seed(site, *size)) for size in TASKS.values()]
        for name, path in zip(TASKS, paths, strict=True):
            fetches = [site.fetch(path) for _ in range(21)]
            yield Figure(f"{name}: first response", median(one.milliseconds for one in fetches), "ms")
            yield Figure(f"{name}: first response, compressed", fetches[0].size / 1000, "kB")
        with chromium() as browser:
            for device in ("desktop", "phone"):
                loads = cold_loads(browser, site, paths, LAST_WORDS, phone=device == "phone", runs=5 * repeats)
                for name, load in zip(TASKS, loads, strict=True):
                    yield Figure(f"{name}, {device}: usable", load.milliseconds, "ms")
                    if load is not loads[0]:
                        ratio = load.milliseconds / loads[0].milliseconds
                        yield Figure(f"{name}, {device}: against the small task", ratio, "x", at_most=2)


def _seed(site: Site, events: int, output_bytes: int) -> Json:
    task = site.run(f"@work {events} {output_bytes}")
    stored = site.api.get(f"/task-sessions/{site.api.sessions(task)[0]['id']}/messages?limit=1")["total"]
    assert stored == events + 1, f"{events} events and a prompt became {stored} messages"
    return task
