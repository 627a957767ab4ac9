"""50 agents stream at once, while one of them is watched in a browser and other pages are fetched."""

import fcntl
import re
import time
from collections.abc import Iterator
from itertools import cycle, zip_longest
from pathlib import Path
from statistics import median

from bench.kit.agent import GATE
from bench.kit.browser import chromium, tab
from bench.kit.report import Figure, p95
from bench.kit.site import Json, Site, page_of, serving
from tests.harness import eventually

AGENTS, RATE, SECONDS = 50, 50, 10
CHUNKS = RATE * SECONDS
PAUSE_SECONDS = 0.04
# Notes when each chunk is first drawn. A frame is wrong unless it shows the chunks from 0 on, and no fewer than before.
WATCH = r"""() => {
  const transcript = document.getElementById("transcript");
  const seen = (window.seen = { delays: [], wrongFrames: 0 });
  let due = false;
  const look = () => {
    due = false;
    const chunks = [...transcript.textContent.matchAll(/(\d+):(\d{13})/g)];
    setTimeout(() => {
      if (chunks.length < seen.delays.length || chunks.some((chunk, index) => chunk[1] != index)) seen.wrongFrames++;
      for (const chunk of chunks.slice(seen.delays.length)) seen.delays.push(Date.now() - chunk[2]);
    });
  };
  const changed = () => (due ||= requestAnimationFrame(look));
  new MutationObserver(changed).observe(transcript, { subtree: true, childList: true, characterData: true });
}"""


def measure(_repeats: int) -> Iterator[Figure]:
    with serving() as site, chromium() as browser, tab(browser, site) as page:
        site.api.patch("/user/settings", max_running_agents=AGENTS)
        paths = ["/", page_of(site.run("@work 10")), "/settings/agents/"]
        tasks = [site.start("@work 2") for _ in range(AGENTS)]
        site.finish(*tasks)
        page.goto(page_of(tasks[0]))
        page.wait_for_selector("body[data-connected]")
        page.evaluate(WATCH)
        for path in paths:
            site.fetch(path)
        idle = _page_times(site, paths, until=time.time() + SECONDS / 2)

        start = _begin_streams(site, tasks)
        server = site.process
        server.cpu_percent()
        busy = _page_times(site, paths, until=start + SECONDS)
        cpu = server.cpu_percent()

        site.finish(*tasks)
        stored = [re.findall(r"(\d+):(\d{13})", site.api.said(task)) for task in tasks]
        eventually(lambda: page.evaluate("seen.delays.length") >= len(stored[0]))
        seen = page.evaluate("seen")

    sent = sum(int(stamp) <= (start + SECONDS) * 1000 for chunks in stored for _, stamp in chunks)
    yield Figure(f"Chunks a second from {AGENTS} agents", round(sent / SECONDS))
    yield Figure("Chunks lost, repeated or out of order", sum(map(_misplaced, stored)), at_most=0)
    yield Figure("Frames with a gap, a repeat or a step back", seen["wrongFrames"], at_most=0)
    yield Figure("Chunk to screen, median", median(seen["delays"]), "ms")
    yield Figure("Chunk to screen, p95", p95(seen["delays"]), "ms", at_most=150)
    yield Figure("Pages when idle, p95", p95(idle), "ms")
    yield Figure("Pages while streaming, p95", p95(busy), "ms")
    yield Figure("Pages while streaming, against idle", p95(busy) / p95(idle), "x", at_most=3)
    yield Figure("Server's share of a core while streaming", cpu, "%")


def _begin_streams(site: Site, tasks: list[Json]) -> float:
    """Give every agent its prompt, then let them all go, out of step with each other. Returns when that was."""
    with Path(site.server.env["HOME"], GATE).open("w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        for index, task in enumerate(tasks):
            site.api.post(f"/tasks/{task['id']}/messages", text=f"@stream {CHUNKS} {RATE} {index / AGENTS / RATE}")
        for task in tasks:
            site.api.wait(task, "running")
        gate.write(str(start := time.time() + 0.5))
    time.sleep(max(0, start - time.time()))
    return start


def _page_times(site: Site, paths: list[str], *, until: float) -> list[float]:
    times, turns = [], cycle(paths)
    while time.time() < until:
        times.append(site.fetch(next(turns)).milliseconds)
        time.sleep(PAUSE_SECONDS)
    return times


def _misplaced(chunks: list[tuple[str, str]]) -> int:
    return sum(due != found for due, found in zip_longest(range(CHUNKS), (int(number) for number, _ in chunks)))
