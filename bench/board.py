"""The board at 10,000 tasks, against 1,000."""

from collections.abc import Iterator
from statistics import median

from bench.kit.browser import chromium, cold_loads
from bench.kit.report import Figure
from bench.kit.site import Site, serving

SIZES = (1000, 10_000)
ROUNDS = 21


def measure(repeats: int) -> Iterator[Figure]:
    with serving() as site:
        paths = [_seed(site, size) for size in SIZES]
        rounds = [[site.fetch(path).milliseconds for path in paths] for _ in range(ROUNDS * repeats)]
        yield _growth("Server time", *map(median, zip(*rounds, strict=True)))
        with chromium() as browser:
            for device in ("desktop", "phone"):
                loads = cold_loads(browser, site, paths, "Card ", phone=device == "phone", runs=5 * repeats)
                yield _growth(f"Usable, {device}", *(load.milliseconds for load in loads))


def _growth(what: str, small: float, large: float) -> Figure:
    note = f"{large:,.0f} ms against {small:,.0f} ms"
    return Figure(f"{what}: 10,000 tasks against 1,000", large / small, "x", at_most=1.5, note=note)


def _seed(site: Site, size: int) -> str:
    workspace = site.api.workspace()
    site.finish(task := site.api.start(workspace, site.profile, "@work 2"))
    site.fill(task, size)
    return f"/?workspace={workspace['id']}"
