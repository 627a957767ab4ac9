"""Every page, at every width. The addresses come from the URLconf, so a new page is checked without being named."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT

from e2e.busy_shop import open_shop
from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets

# The rules whose verdict can change with the colours or the width. The others are run once, on the desktop.
LOOKS = ["color-contrast", "link-in-text-block", "link-name", "button-name", "scrollable-region-focusable"]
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


def faults_of(page, path):
    """The page is loaded once, as a light desktop, and then narrowed to a dark phone."""
    faults = []

    def check_at(width, *checks):
        page.set_viewport_size({"width": width, "height": 800})
        for check in (assert_no_overflow, *checks):
            try:
                check(page)
            except AssertionError as error:
                faults.append(f"{path} at {width} px: {error}")

    page.set_viewport_size({"width": 1280, "height": 800})
    page.emulate_media(color_scheme="light")
    page.goto(path)
    check_at(1280, assert_accessible)
    check_at(768)
    check_at(390)
    page.emulate_media(color_scheme="dark")
    # Django's admin is a dense tool. Axe holds its controls to the 24 px of WCAG.
    for_fingers = [] if path.startswith("/admin/") else [assert_touch_targets]
    check_at(320, *for_fingers, lambda page: assert_accessible(page, LOOKS))
    return faults


def test_every_page_fits_and_is_accessible(api, open_page):
    page = open_page()
    page.add_init_script(AXE_SCRIPT)
    faults = [fault for path in EMPTY for fault in faults_of(page, path)]

    ids = open_shop(api)
    for path in [*pages_among(ids["addresses"], page, ids), *(path.format(**ids) for path in STATES + ADMIN)]:
        faults += faults_of(page, path)

    page.context.clear_cookies()
    faults += faults_of(page, "/sign-in/")
    assert not faults, "\n\n".join(faults)


@pytest.mark.allow_console_errors("404")
def test_so_does_the_page_for_a_wrong_address(open_page):
    assert not faults_of(open_page(), "/nowhere/")
