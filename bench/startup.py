"""How soon the server and a task start, and what the server costs at rest."""

import json
import subprocess
import time
from collections.abc import Iterator
from statistics import median

from bench.kit.report import Figure
from bench.kit.site import AGENT, Site, page_of, restart, serving

STARTS, TASKS = 5, 9
IDLE_SECONDS = 10


def measure(repeats: int) -> Iterator[Figure]:
    with serving() as site:
        yield Figure("Start to first page", median(restart(site) for _ in range(STARTS * repeats)), "ms", at_most=1000)

        # From here on, all that the server loads late is loaded.
        for path in ("/", page_of(site.run("@work 10")), "/settings/agents/"):
            site.fetch(path)
        server = site.process
        yield Figure("Idle: share of a core", server.cpu_percent(IDLE_SECONDS), "%", at_most=1)
        yield Figure("Idle: resident memory", server.memory_info().rss / 1e6, "MB", at_most=170)

        pairs = [(_by_hand(site, f"by-hand-{number}"), _by_kandev(site)) for number in range(TASKS * repeats)]
        by_hand, by_kandev = map(median, zip(*pairs, strict=True))
        yield Figure("git worktree add and the agent's own start", by_hand, "ms")
        yield Figure("New task to its first prompt", by_kandev, "ms")
        yield Figure("New task to its first prompt, Kandev's part", by_kandev - by_hand, "ms", at_most=100)


def _by_kandev(site: Site) -> float:
    began = time.time()
    task = site.start("@clock")
    time.sleep(0.5)  # asking after the task would slow its start
    site.finish(task)
    return (float(site.api.said(task)) - began) * 1000


def _by_hand(site: Site, branch: str) -> float:
    root, folder, env = site.workspace["repository"]["local_path"], site.server.folder / branch, site.server.env
    began = time.time()
    subprocess.run(["git", "worktree", "add", "--quiet", "-b", branch, folder], cwd=root, env=env, check=True)
    with subprocess.Popen(
        AGENT, cwd=folder, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as agent:
        for number, method in enumerate(("initialize", "session/new")):
            print(json.dumps({"jsonrpc": "2.0", "id": number, "method": method}), file=agent.stdin, flush=True)
            json.loads(agent.stdout.readline())
        return (time.time() - began) * 1000
