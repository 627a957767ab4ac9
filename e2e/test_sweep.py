"""Every page, at every width. The addresses come from the URLconf, so a new page is checked without being named."""

from functools import partial
from itertools import islice
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from e2e.busy_shop import open_shop
from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets

DENSE = ("/admin/", "/api/")  # tools, which axe holds to the 24 px of WCAG
# The rules whose verdict can change while a page shows the same elements.
LOOKS = ["color-contrast", "link-in-text-block", "link-name", "button-name", "scrollable-region-focusable"]
ELEMENTS = """() => [...document.querySelectorAll('main *')]
    .map((element) => `${element.checkVisibility() ? '+' : '-'}${element.tagName} ${element.classList}`).join('|')"""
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
ADMIN = ["/admin/", "/admin/tasks/task/", "/admin/tasks/task/{task_id}/change/"]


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
    """Checks a page as a light desktop, and narrows it to a dark phone.

    Axe is slow, so it is spared what it has seen: a page that differs from an earlier one only in its words, and, on
    the phone, a page whose every kind of element has been on an earlier one. The phone gets every rule where it shows
    or hides other elements than before, and otherwise those about looks.
    """

    def __init__(self, page):
        self.page, self.faults = page, []
        self._outlines, self._kinds, self._changes = set(), set(), set()
        self._devtools = page.context.new_cdp_session(page)
        page.add_init_script(AXE_SCRIPT)
        page.set_viewport_size({"width": 128, "height": 50})
        self._show(1280, "light")

    def visit(self, path, but=()):
        self.page.goto(path)
        self.check(but)

    def check(self, but=()):
        axe, wide = partial(assert_accessible, but=but), self._elements()
        outline = tuple(element[1:] for element in wide)
        self._check(1280, *([] if outline in self._outlines else [axe]))
        for width in (768, 390):
            self._show(width)
            self._check(width)

        self._show(320, "dark")
        on_phone = [] if urlsplit(self.page.url).path.startswith(DENSE) else [assert_touch_targets]
        if not self._kinds.issuperset(outline):
            changes = frozenset(wide) ^ frozenset(self._elements())
            on_phone.append(partial(axe, rules=LOOKS) if changes in self._changes else axe)
            self._changes.add(changes)
        self._check(320, *on_phone)
        self._outlines.add(outline)
        self._kinds.update(outline)
        self._show(1280, "light")

    def _elements(self):
        """The kind of each element, after a + if it is shown or a - if it is hidden."""
        return self.page.evaluate(ELEMENTS).split("|")

    def _show(self, width, theme=None):
        """The page is laid out at full size, but painted at a tenth of it: nobody looks, and painting is slow."""
        screen = {"width": width, "height": 500, "deviceScaleFactor": 1, "mobile": False}
        self._devtools.send("Emulation.setDeviceMetricsOverride", screen | {"scale": 0.1, "dontSetVisibleSize": True})
        if theme:
            self.page.emulate_media(color_scheme=theme)

    def _check(self, width, *checks):
        for check in (partial(assert_no_overflow, width=width), *checks):
            try:
                check(self.page)
            except AssertionError as error:
                self.faults.append(f"{self.page.url} at {width} px: {error}")


def read_the_api_docs(sweep, api):
    """Swagger UI draws these. Its rows are all alike, and slow to draw, so a few of them do."""
    document = api.get("/openapi.json")
    document["paths"] = {path: calls for path, calls in document["paths"].items() if path.startswith("/api/v1/agents")}
    document["components"]["schemas"] = dict(islice(document["components"]["schemas"].items(), 2))
    sweep.page.route("/api/v1/openapi.json", lambda route: route.fulfill(json=document), times=1)
    sweep.page.goto("/api/v1/docs")
    sweep.page.wait_for_selector(".opblock-delete")
    sweep.check(but=["heading-order"])  # it goes from h1 to h3


def sign_in_badly(sweep):
    page = sweep.page

    def submit(name, answer):
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill("wrong")
        with page.expect_navigation():
            page.get_by_label("Password").press("Enter")
        expect(page.get_by_text(answer)).to_be_visible()
        sweep.check()

    sweep.visit("/sign-in/spent/")
    sweep.visit("/sign-in/")
    submit("guesser", "Too many wrong passwords")
    page.goto("/sign-in/")
    page.context.clear_cookies()
    submit("colleague", "That form is out of date")


def sign_in_as_a_member(sweep, link):
    page = sweep.page
    page.route(
        "**/js/sign-in*.js", lambda route: route.fulfill(content_type="text/javascript")
    )  # it presses the button
    sweep.visit(link)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").press("Enter")
    assert page.goto("/admin/").status == 403
    sweep.check()


@pytest.mark.allow_console_errors("404 .*/nowhere/", "(403|410|429) .*/sign-in/", "403 .*/admin/login/")
def test_every_page_fits_and_is_accessible(api, open_page):
    page = open_page("about:blank")
    sweep = Sweep(page)
    for path in EMPTY:
        sweep.visit(path)

    ids = open_shop(api)
    for path in [*pages_among(ids["addresses"], page, ids), *(path.format(**ids) for path in STATES + ADMIN)]:
        sweep.visit(path)
    sweep.visit(f"/tasks/{ids['queued_id']}/")
    expect(page.get_by_text("number 1 in line")).to_be_visible()

    sweep.visit(
        f"/admin/projects/workspace/{ids['workspace_id']}/change/", but=["aria-prohibited-attr"]
    )  # Django's picker
    read_the_api_docs(sweep, api)

    page.context.clear_cookies()
    sign_in_badly(sweep)
    sign_in_as_a_member(sweep, ids["colleague_link"])

    # No request makes the server crash, so its page for that was drawn beforehand.
    page.route("/crash/", lambda route: route.fulfill(body=ids["crash_page"], content_type="text/html"))
    sweep.visit("/crash/")
    assert not sweep.faults, "\n\n".join(sweep.faults)
