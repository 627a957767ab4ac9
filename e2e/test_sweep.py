"""Every page, at every width. The addresses come from the URLconf, so a new page is checked without being named."""

from functools import partial

import pytest
from axe_playwright_python.base import AXE_SCRIPT

from e2e.busy_shop import open_shop
from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets

# The rules whose verdict can change with the colours or the width. The others are run once, on the desktop.
LOOKS = ["color-contrast", "link-in-text-block", "link-name", "button-name", "scrollable-region-focusable"]
OUTLINE = "[...document.querySelectorAll('main *')].map((element) => `${element.tagName} ${element.classList}`)"
SIGNED_FRAGMENT = "/tasks/{task_id}/changes/lines/"
EMPTY = ["/", "/inbox/", "/usage/"]
# For addresses that show their page only with another record, or with a query.
INSTEAD = {
    "/tasks/new/": "/tasks/new/?workflow={workflow_id}",
    "/invitation/{secret}/": "{invitation_link}",
    "/tasks/{task_id}/approve/": "/tasks/{held_id}/approve/",
    "/settings/executors/profiles/{profile_id}/": "/settings/executors/profiles/{executor_profile_id}/",
}
STATES = [
    *(f"/tasks/{{{state}_id}}/" for state in ("asking", "held", "failed", "running", "blocked", "archived")),
    "/tasks/{task_id}/?tab=details",
    "/?archived",
    "/nowhere/",
]
ADMIN = ["/admin/", "/admin/board/task/", "/admin/board/task/{task_id}/change/"]


def pages_among(addresses, page, ids):
    """Leaves out the admin, what takes only a POST, redirects, downloads and fragments."""
    for address in addresses:
        if not address.startswith(("/admin/", SIGNED_FRAGMENT)):
            path = INSTEAD.get(address, address).format(**ids)
            response = page.request.get(path, max_redirects=0)
            assert response.status in (200, 302, 405), f"{path} answers {response.status}. Name it in INSTEAD."
            if response.body().lstrip().startswith(b"<!doctype html>"):
                yield path


class Sweep:
    """Loads each page once, as a light desktop, and narrows it to a dark phone.

    Axe is slow, so it is spared what it has seen: a page that differs from an earlier one only in its words, and, on
    the phone, a page whose every kind of element has been on an earlier one.
    """

    def __init__(self, page):
        self.page, self.faults = page, []
        self._outlines, self._kinds = set(), set()

    def visit(self, path):
        self._resize(1280)
        self.page.emulate_media(color_scheme="light")
        self.page.goto(path)
        outline = tuple(self.page.evaluate(OUTLINE))
        on_desktop = [] if outline in self._outlines else [assert_accessible]
        on_phone = [] if self._kinds.issuperset(outline) else [partial(assert_accessible, rules=LOOKS)]
        if not path.startswith("/admin/"):  # a dense tool, which axe holds to the 24 px of WCAG
            on_phone.append(assert_touch_targets)
        self._outlines.add(outline)
        self._kinds.update(outline)

        self._check(1280, *on_desktop)
        self._check(768)
        self._check(390)
        self.page.emulate_media(color_scheme="dark")
        self._check(320, *on_phone)

    def _resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 500})

    def _check(self, width, *checks):
        self._resize(width)
        for check in (assert_no_overflow, *checks):
            try:
                check(self.page)
            except AssertionError as error:
                self.faults.append(f"{self.page.url} at {width} px: {error}")


@pytest.mark.allow_console_errors("404 .*/nowhere/")
def test_every_page_fits_and_is_accessible(api, open_page):
    page = open_page()
    page.add_init_script(AXE_SCRIPT)
    sweep = Sweep(page)
    for path in EMPTY:
        sweep.visit(path)

    ids = open_shop(api)
    for path in [*pages_among(ids["addresses"], page, ids), *(path.format(**ids) for path in STATES + ADMIN)]:
        sweep.visit(path)

    page.context.clear_cookies()
    sweep.visit("/sign-in/")
    assert not sweep.faults, "\n\n".join(sweep.faults)
