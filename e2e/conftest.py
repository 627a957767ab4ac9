"""Each spec gets a real server of its own, and opens signed-in pages on it."""

import re

import pytest
from playwright.sync_api import expect

pytest.register_assert_rewrite("e2e.checks", "tests.harness")

from tests import chromium  # noqa: E402
from tests.harness import Client, Kandev  # noqa: E402

SIGN_IN = """
from django.test import Client
from kandev.accounts.users import ensure_owner
client = Client()
client.force_login(ensure_owner())
print(client.session.session_key)
"""

Kandev.forked = True
expect.set_options(timeout=15_000)


def pytest_collection_modifyitems(items):
    """The sweep takes longest, so it starts first."""
    items.sort(key=lambda item: item.path.name != "test_sweep.py")


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    return browser_type_launch_args | {
        "executable_path": chromium.executable(),
        "args": [*chromium.QUIET, "--disable-gpu"],
    }


@pytest.fixture(scope="session")
def _first_run(tmp_path_factory):
    """A data folder that is migrated once, with the owner's API token and session cookie."""
    kandev = Kandev(tmp_path_factory.mktemp("first-run"))
    issued = kandev.run("token")
    assert issued.returncode == 0, issued.stderr
    return {"kandev": kandev, "token": issued.stdout.strip(), "cookie": kandev.python(SIGN_IN).strip()}


@pytest.fixture
def server(_first_run, tmp_path_factory):
    with Kandev(tmp_path_factory.mktemp("server")).copy_of(_first_run["kandev"]) as kandev:
        yield kandev
    assert "Traceback" not in kandev.log, kandev.log


@pytest.fixture
def api(server, _first_run):
    """The owner's client."""
    return Client(server, _first_run["token"])


@pytest.fixture
def open_page(server, new_context, _first_run, request):
    """Open a path in a new browser context, as the owner. `phone` is the width of a touch screen.

    A script's error fails the test. So does an error in the console, where a breach of the content security policy
    shows too, unless the test is marked `allow_console_errors`.
    """
    marker = request.node.get_closest_marker("allow_console_errors")
    allowed = (marker.args or [""]) if marker else []
    errors = []

    def on_console(message):
        text = f"{message.text} ({message.location['url']})"
        if message.type == "error" and not any(re.search(pattern, text) for pattern in allowed):
            errors.append(text)

    def open_page(path="/", *, phone=None, javascript=True, dark=False, signed_in=True):
        context = new_context(
            base_url=server.url,
            viewport={"width": phone or 1280, "height": 800},
            is_mobile=bool(phone),
            has_touch=bool(phone),
            java_script_enabled=javascript,
            color_scheme="dark" if dark else "light",
            reduced_motion="reduce",
        )
        context.on("console", on_console)
        context.on("weberror", lambda error: errors.append(error.error.stack or error.error.message))
        if signed_in:
            cookie = {"name": "kandev_session", "value": _first_run["cookie"], "httpOnly": True, "sameSite": "Lax"}
            context.add_cookies([cookie | {"url": server.url}])
        page = context.new_page()
        page.goto(path)
        return page

    yield open_page
    assert not errors, "The browser reported errors:\n" + "\n".join(errors)
