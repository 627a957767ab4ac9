"""The board at 200, 1,000 and 10,000 tasks."""

from collections.abc import Iterator
from statistics import median

from bench.kit.browser import chromium, cold_loads
from bench.kit.report import Figure
from bench.kit.site import Site, serving

SIZES = (200, 1000, 10_000)
EMPTY_PAGE = "/inbox/"  # nothing waits, so it is empty
ROUNDS = 21
# Copies of one card over all steps. Every tenth is a subtask of the one before it, and waits for it.
SEED = """
import copy, random
from kandev.board.models import Task
from kandev.core.records import new_id
first = Task.objects.get(pk={task!r})
steps = list(first.workflow_step.workflow.steps.all())
words = "fix add move login cache search export billing retry upload schema docs report flaky test page".split()
pick, tasks = random.Random(0), []
for number in range(1, {size}):
    task = copy.copy(first)
    task.pk, task.workflow_step, task.position = new_id(), steps[number % len(steps)], number
    task.title = f"Card {{number}}: {{' '.join(pick.sample(words, 5))}}"
    task.parent_id = tasks[-1].pk if number % 10 == 0 else None
    tasks.append(task)
Task.objects.bulk_create(tasks)
Link = Task.blockers.through
Link.objects.bulk_create(Link(from_task_id=one.pk, to_task_id=one.parent_id) for one in tasks if one.parent_id)
"""


def measure() -> Iterator[Figure]:
    with serving() as site:
        paths = [_seed(site, size) for size in SIZES]
        rounds = [[site.fetch(path).milliseconds for path in (EMPTY_PAGE, *paths)] for _ in range(ROUNDS)]
        empty, *times = map(median, zip(*rounds, strict=True))
        yield Figure("A signed-in page that shows nothing: server time", empty, "ms")
        for size, time in zip(SIZES, times, strict=True):
            yield Figure(f"{size:,} tasks: server time", time, "ms")
            yield Figure(f"{size:,} tasks: against that page", time / empty, "x", at_most=6)
        yield Figure("Server time: 10,000 tasks against 1,000", times[2] / times[1], "x", at_most=1.5)
        with chromium() as browser:
            for device in ("desktop", "phone"):
                loads = cold_loads(browser, site, paths, "Card ", phone=device == "phone")
                for size, load in zip(SIZES, loads, strict=True):
                    yield Figure(f"{size:,} tasks, {device}: usable", load.milliseconds, "ms")
                yield Figure(f"200 tasks, {device}: transferred", loads[0].transferred / 1000, "kB", at_most=50)
                ratio = loads[2].milliseconds / loads[1].milliseconds
                yield Figure(f"Usable, {device}: 10,000 tasks against 1,000", ratio, "x", at_most=1.5)


def _seed(site: Site, size: int) -> str:
    workspace = site.api.workspace()["id"]
    task = site.api.post("/tasks", workspace_id=workspace, title="Card 0", agent_profile_id=site.profile["id"])
    site.server.python(SEED.format(task=task["id"], size=size))
    return f"/?workspace={workspace}"
