"""The same work in Kandev and in Vibe Kanban, side by side."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

from playwright.sync_api import Browser

from bench.kit.browser import chromium, cold_loads
from bench.kit.http import Fetched
from bench.kit.report import Figure
from bench.kit.site import Site, restart, serving
from bench.kit.vibe_kanban import Peer, peer_serving

TITLE = "tidy the retry logic"
PROMPT = "Reproduce the fault, add a failing test, fix it, and note the change for review."
# A page is its path, and the words that make it usable: a card's title, or the label of the last control.
Page = tuple[str, str]
SETTINGS = ("/settings/task-actions/", "Confirm before archiving"), ("/settings", "Save Settings")


def measure(repeats: int) -> Iterator[Figure]:
    with peer_serving() as peer, serving() as site:
        boards = ("/", TITLE), (f"/projects/{peer.project}/tasks", TITLE)
        with chromium() as browser:
            compare = partial(_pages, browser, site, peer, repeats)
            yield from _api(site, peer, range(200))
            yield from compare("Settings", *SETTINGS, phone_speedup=20, phone_kb=50)
            yield from compare("200 tasks", *boards, phone_speedup=20, phone_kb=50)
            yield from _api(site, peer, range(200, 1000))
            yield from compare("1,000 tasks", *boards, phone_speedup=3)
        yield _cost("Idle memory", *(server.process.memory_info().rss / 1e6 for server in (site, peer)), "MB")
        starts = [median(restart(server) for _ in range(3 * repeats)) for server in (site, peer)]
        yield _cost("Start to first page", *starts, "ms")


def _pages(
    browser: Browser,
    site: Site,
    peer: Peer,
    repeats: int,
    name: str,
    our_page: Page,
    their_page: Page,
    *,
    phone_speedup: int,
    phone_kb: int | None = None,
) -> Iterator[Figure]:
    for device, speedup in {"desktop": 3, "phone": phone_speedup}.items():
        phone, runs = device == "phone", 5 * repeats
        (ours,) = cold_loads(browser, site, [our_page[0]], our_page[1], phone=phone, runs=runs)
        # On the phone, the peer's 15 seconds are set by the throttle and hardly vary.
        (theirs,) = cold_loads(
            browser, peer, [their_page[0]], their_page[1], phone=phone, runs=repeats if phone else runs
        )
        for what, our_time, budget in (
            ("usable sooner", ours.milliseconds, speedup),
            ("with its scripts run, sooner", ours.with_scripts, None),
        ):
            both = _both(our_time, theirs.milliseconds, "ms")
            yield Figure(f"{name}, {device}: {what}", theirs.milliseconds / our_time, "x", at_least=budget, note=both)
        if phone:
            note = f"peer {theirs.transferred / 1000:,.0f} kB, {theirs.transferred / ours.transferred:.0f}x"
            yield Figure(f"{name}, phone: transferred", ours.transferred / 1000, "kB", at_most=phone_kb, note=note)


def _api(site: Site, peer: Peer, numbers: range) -> Iterator[Figure]:
    """Add these tasks to both, spread evenly over the columns, and list them all."""
    workspace, steps = site.workspace["id"], list(site.workspace["steps"].values())

    def add(number: int) -> tuple[float, float]:
        words = {"title": f"Task {number:04d}: {TITLE}", "description": PROMPT}
        place = {"workspace_id": workspace, "workflow_step_id": steps[number % len(steps)]}
        ours = site.calls.call("POST", "/api/v1/tasks", words | place | {"agent_profile_id": site.profile["id"]})
        return ours.milliseconds, peer.add_task(number, words).milliseconds

    name = f"{numbers.stop:,} tasks, API"
    yield _cost(f"{name}: create one", *map(median, zip(*map(add, numbers), strict=True)), "ms")
    ours = partial(site.calls.call, "GET", f"/api/v1/workspaces/{workspace}/tasks?limit=1000")
    theirs = partial(peer.fetch, f"/api/tasks?project_id={peer.project}")
    listed = ours().json["tasks"]
    assert len(listed) == len(theirs().json["data"]) == numbers.stop
    assert {task["state"] for task in listed} == {"idle"}
    yield _cost(f"{name}: list all", _median_time(ours), _median_time(theirs), "ms")


def _median_time(fetch: Callable[[], Fetched]) -> float:
    return median(fetch().milliseconds for _ in range(9))


def _cost(what: str, ours: float, theirs: float, unit: str) -> Figure:
    return Figure(f"{what}, as a multiple of the peer's", ours / theirs, "x", note=_both(ours, theirs, unit))


def _both(ours: float, theirs: float, unit: str) -> str:
    return f"Kandev {ours:,.1f} {unit}, peer {theirs:,.1f} {unit}"
