import subprocess
import sys
import unicodedata

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from kandev.errors import Invalid
from kandev.notifications import outbox, sender, wording
from kandev.notifications.models import OVERFLOW, Event, Notification, Target
from kandev.notifications.targets import add_target, url_of
from kandev.tasks import notifying
from kandev.tasks.create import create_task

URL = "json://127.0.0.1/hunter2"  # nothing is sent in this file
PAGE = "/settings/notifications/"


@pytest.fixture
def task(owner, workspace):
    return create_task(owner, title="A task", workspace_id=workspace.pk)


@pytest.fixture
def target(owner):
    return add_target(owner, URL)


@given(st.text(st.sampled_from("@<>[]*_`&:/\n\u202ea") | st.characters()))
def test_a_title_is_one_line_without_markup(title):
    plain = wording.without_markup(title)
    assert not set(plain) & set("@<>[]*_`&\n")
    assert "://" not in plain
    assert all(unicodedata.category(character) != "Cf" for character in plain)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "words",
        "syslog://",
        "dbus://",
        "file:///tmp/x",
        "json://[",
        f"{URL} syslog://",
        f"{URL}\0",
        f"{URL}?TEMPLATE=x",
    ],
)
def test_only_network_services_are_accepted(owner, url):
    with pytest.raises(Invalid) as refusal:
        add_target(owner, url)
    assert "hunter2" not in refusal.value.message
    assert not Target.objects.exists()


def test_a_url_is_stored_encrypted(target):
    assert "hunter2" not in str(Target.objects.values().get())
    assert url_of(target) == URL


def test_without_a_target_an_event_costs_one_query(task, member, django_assert_num_queries):
    add_target(member, URL)
    with django_assert_num_queries(1):
        notifying.failed(task, interrupted=False)


def test_a_change_that_is_rolled_back_tells_nobody(task, target):
    with transaction.atomic():
        notifying.failed(task, interrupted=False)
        transaction.set_rollback(True)
    assert not Notification.objects.exists()


def test_a_storm_is_bounded_and_says_so_once(task, target):
    for _ in range(10):
        notifying.asked(task)
    notifying.failed(task, interrupted=False)
    assert [row.kind for row in Notification.objects.all()] == [*["needs_you"] * 3, OVERFLOW, "fails"]
    for number in range(30):
        outbox.notify(notifying.followers(task), Event.FAILS, outbox.Subject(str(number), task.title, "/"), "")
    assert Notification.objects.count() == outbox.MAX_PER_TARGET


def test_of_two_runners_one_claims_a_message(target):
    outbox.queue_test(target)
    assert [sender.claim(row) for row in (Notification.objects.get(), Notification.objects.get())] == [True, False]
    assert sender.claim_due(set()) == []


def test_a_message_is_tried_three_times_and_later_dropped(task, target):
    Target.objects.update(sealed_url="from another key")
    notifying.failed(task, interrupted=False)
    for _ in range(3):
        Notification.objects.exclude(due_at=None).update(due_at=timezone.now())
        (claimed,) = sender.claim_due(set())
        sender.attempt(claimed)
    assert Notification.objects.get().due_at is None
    assert "add it again" in Target.objects.get().last_error
    Notification.objects.update(created_at=timezone.now() - sender.KEEP)
    sender.claim_due(set())
    assert not Notification.objects.exists()


def test_the_page_adds_changes_tests_and_removes_only_ones_own(client, owner, member):
    client.force_login(owner)
    assert "hunter2" not in client.post(PAGE, {"url": URL}, follow=True).text
    target = Target.objects.get()
    client.post(f"{PAGE}{target.pk}/events/", {"fails": "on"})
    assert Target.objects.values_list(*Event.values).get() == (False, True, False, False)
    assert "Sending a test" in client.post(f"{PAGE}{target.pk}/test/", headers={"HX-Request": "true"}).text
    assert target.sealed_url not in client.get(f"/admin/notifications/target/{target.pk}/change/").text

    client.force_login(member)
    assert {client.post(f"{PAGE}{target.pk}/{act}/").status_code for act in ("events", "test", "remove")} == {404}
    client.force_login(owner)
    client.post(f"{PAGE}{target.pk}/remove/")
    assert not Target.objects.exists()


def test_apprise_is_not_imported_until_it_is_needed(tmp_path):
    code = "import django, sys; django.setup(); import kandev.notifications.sender; print('apprise' in sys.modules)"
    env = {"DJANGO_SETTINGS_MODULE": "kandev.settings", "KANDEV_DATA_DIR": str(tmp_path), "HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "False\n"
