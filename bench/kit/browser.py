"""Chromium as a desktop or as a slow phone, and how long a page takes to be usable in it."""

import json
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass

from playwright.sync_api import Browser, Page, sync_playwright

from bench.kit.site import Site
from bench.kit.vibe_kanban import Peer
from tests.chromium import QUIET, executable
from tests.harness import eventually

PHONE_LINK = {"offline": False, "latency": 150, "downloadThroughput": 200_000, "uploadThroughput": 93_750}
PHONE_SLOWDOWN = 4
PATIENCE_SECONDS = 180  # the peer needs minutes on the phone when the machine is busy
# A timer that is set in an animation frame runs once that frame is drawn.
WATCH = """(text) => {
  const found = () => {
    const nodes = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
    while (nodes.nextNode()) {
      const { data, parentElement } = nodes.currentNode;
      if (data.includes(text) && parentElement.checkVisibility({ visibilityProperty: true })) return true;
    }
  };
  const look = () => (found() ? setTimeout(() => (window.usableAt = performance.now())) : requestAnimationFrame(look));
  requestAnimationFrame(look);
}"""
SCRIPTS_RUN = 'performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd'
TRANSFERRED = """[...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
  .filter((entry) => entry.startTime <= window.usableAt)
  .reduce((sum, entry) => sum + entry.transferSize, 0)"""


@dataclass(frozen=True)
class Load:
    milliseconds: float
    with_scripts: float  # until its deferred scripts have run too
    transferred: float


@contextmanager
def chromium() -> Iterator[Browser]:
    path = executable()
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=QUIET) as browser:
        yield browser


@contextmanager
def tab(browser: Browser, site: Site | Peer, *, phone: bool = False) -> Iterator[Page]:
    """A blank, signed-in tab with an empty cache."""
    size = {"width": 390, "height": 844} if phone else {"width": 1280, "height": 800}
    with browser.new_context(base_url=site.url, viewport=size, is_mobile=phone, has_touch=phone) as context:
        context.add_cookies([{"name": name, "value": value, "url": site.url} for name, value in site.cookies.items()])
        page = context.new_page()
        page.goto(site.health)  # starts the tab's process, which is no part of a page's time
        if phone:
            devtools = context.new_cdp_session(page)
            devtools.send("Network.enable")
            devtools.send("Network.emulateNetworkConditions", PHONE_LINK)
            devtools.send("Emulation.setCPUThrottlingRate", {"rate": PHONE_SLOWDOWN})
        yield page


def load(page: Page, path: str, text: str) -> Load:
    """Until the end of the first frame that renders `text`, with the bytes of the requests begun by then."""
    page.add_init_script(f"({WATCH})({json.dumps(text)})")
    page.goto(path, timeout=PATIENCE_SECONDS * 1000)
    usable = eventually(lambda: page.evaluate("window.usableAt"), PATIENCE_SECONDS)
    return Load(usable, max(usable, page.evaluate(SCRIPTS_RUN)), page.evaluate(TRANSFERRED))


def cold_loads(
    browser: Browser, site: Site | Peer, paths: list[str], text: str, *, phone: bool = False, runs: int
) -> list[Load]:
    """The median load of each path. The paths take turns, so that a busy moment falls on all of them."""
    loads: dict[str, list[Load]] = {path: [] for path in paths}
    for path in paths * runs:
        with tab(browser, site, phone=phone) as page:
            loads[path].append(load(page, path, text))
    return [Load(*map(statistics.median, zip(*map(astuple, all_), strict=True))) for all_ in loads.values()]
