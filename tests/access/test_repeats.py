"""Every form has a key, and every write honours one."""

import re

from django.conf import settings

from kandev.accounts.models import Receipt
from kandev.web.idempotency import KEY_FIELD
from tests.access.conftest import rows
from tests.access.routes import ROUTES
from tests.access.rules import PUBLIC, rule_for
from tests.markup import post_forms

OURS = [(method, address) for method, address in ROUTES if not address.startswith("/admin/")]


def test_every_form_of_every_page_has_a_key(world):
    forms = [
        (address, form)
        for method, address in OURS
        if method == "GET" and not address.startswith("/api/")
        for form in post_forms(world.request(method, address, **world.admin).getvalue().decode(errors="replace"))
    ]
    assert len(forms) > 40
    assert [(address, form) for address, form in forms if not form.hidden.get(KEY_FIELD)] == []


def test_so_has_every_form_of_a_state_that_the_walk_does_not_reach():
    folder = settings.ASSETS_DIR / "templates"
    forms = [
        (path.name, form)
        for path in folder.rglob("*.html")
        if not path.is_relative_to(folder / "admin")
        for form in re.findall(r'<form\b[^>]*method="post".*?</form>', path.read_text(), re.DOTALL | re.IGNORECASE)
    ]
    assert len(forms) > 50
    assert [name for name, form in forms if "{% post_tokens %}" not in form and "save_bar.html#start" not in form] == []


def test_every_write_gives_a_repeat_its_first_answer(world):
    replayed = 0
    for route in OURS:
        if route[0] == "GET" or rule_for(*route) == PUBLIC:
            continue
        with world.attempt():
            first = world.request(*route, **world.admin, key="once")
            if first.status_code >= 400 or "Kandev-Refused" in first or first.streaming:
                assert not Receipt.objects.exists(), route
                continue
            written = rows()
            again = world.request(*route, **world.admin, key="once")
            assert rows() == written, route
            if again.status_code == 401 or again.get("Location", "").startswith("/sign-in/"):
                continue  # it revoked its own caller
            assert again.get("Idempotent-Replayed") == "true", route
            assert (again.status_code, again.content) == (first.status_code, first.content), route
            replayed += 1
    assert replayed > 80
