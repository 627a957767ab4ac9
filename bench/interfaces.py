"""Each page, API call, MCP tool and command, at 200 tasks and at 2,000, with all else in proportion."""

import time
from collections.abc import Iterator
from statistics import median

from bench.kit.report import Figure
from bench.kit.site import Site, serving
from bench.kit.tour import EMPTY_PAGE, Tour
from tests.harness import Kandev

SIZES = (200, 2000)
TURNS = 5


def measure(repeats: int) -> Iterator[Figure]:
    (usual, usual_commands), (large, large_commands) = (_at(size, TURNS * repeats) for size in SIZES)
    empty = usual.pop(EMPTY_PAGE), large.pop(EMPTY_PAGE)
    yield Figure(EMPTY_PAGE, max(empty), "ms", note=f"{'at 200 tasks':>18}{'at 2,000':>18}")
    rows = []
    for name in usual:
        pairs = [(times[name], times[name] / base) for times, base in zip((usual, large), empty, strict=True)]
        note = "".join(f"{spent:8.1f} ms {ratio:5.1f}x" for spent, ratio in pairs)
        rows.append(Figure(name, max(ratio for _, ratio in pairs), "x", at_most=6, note=note))
    yield from sorted(rows, key=lambda row: -row.value)
    for name, spent in large_commands.items():
        yield Figure(f"kandev {name}", spent, "ms", note=f"{usual_commands[name]:8.0f} ms {spent:14.0f} ms")


def _at(size: int, turns: int) -> tuple[dict[str, float], dict[str, float]]:
    with serving() as site:
        tour = Tour(site, site.newcomer(), _seed(site, size))
        for turn in range(turns + 1):
            tour.go(turn)
            if turn == 0:  # it loaded the templates and the MCP server
                tour.times.clear()
        return {name: median(times) for name, times in tour.times.items()}, _commands(site.server)


def _seed(site: Site, size: int) -> dict[str, str]:
    task = site.run("@work 10")
    site.api.patch(
        "/user/settings", agents_paused=True
    )  # a write queues its agent, which then takes no time from others
    ids = site.fill(task, size)
    calls = site.api.messages(task, "tool_call")
    return ids | {
        "task": task["id"],
        "message": calls[0]["id"],
        "workspace": site.workspace["id"],
        "workflow": site.workspace["workflow"]["id"],
        "step": site.workspace["workflow"]["steps"][-1]["id"],
        "agent": site.profile["agent_id"],
        "profile": site.profile["id"],
    }


def _commands(server: Kandev) -> dict[str, float]:
    backup, times = str(server.folder / "backup"), {}
    for where, name, *arguments in (
        (server, "login"),
        (server, "token"),
        (server, "doctor"),
        (server, "backup", backup),
        (Kandev(server.folder / "restored"), "restore", backup),
    ):
        began = time.perf_counter()
        done = where.run(name, *arguments)
        times[name] = (time.perf_counter() - began) * 1000
        assert done.returncode == 0, done.stdout + done.stderr
    return times
