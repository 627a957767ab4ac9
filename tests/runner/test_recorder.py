"""A write that can never succeed fails alone."""

import asyncio

import pytest
from django.db import OperationalError, connection, connections

from kandev.runner import recorder as recorders
from kandev.runner.recorder import Entry, Recorder
from kandev.sessions.models import Message
from kandev.tasks.create import create_task
from tests.harness import POSTGRES

pytestmark = pytest.mark.django_db(transaction=True)

# Each is an OperationalError on its database: a program limit, and an overflow.
NEVER = "SELECT array_fill(1, ARRAY[1, 1, 1, 1, 1, 1, 1])" if POSTGRES else "SELECT abs(-9223372036854775807 - 1)"


@pytest.fixture
def sessions(owner, workspace, make_profile):
    fields = {"workspace_id": workspace.pk, "agent_profile_id": make_profile().pk, "start_agent": True}
    return [create_task(owner, title=title, **fields).latest_session for title in ("One", "Two")]


def record(work, monkeypatch):
    def fail(seconds):
        raise AssertionError("the write was tried again")

    async def run():
        recorder = Recorder()
        try:
            await work(recorder)
        finally:
            await recorder.call(connections.close_all)

    monkeypatch.setattr(recorders.time, "sleep", fail)
    asyncio.run(run())


def said(session):
    messages = Message.objects.filter(session=session, type__in=["agent", "warning"]).order_by("sequence")
    return [message.text for message in messages]


def test_an_error_that_cannot_pass_goes_to_its_caller(sessions, monkeypatch):
    async def work(recorder):
        with pytest.raises(OperationalError):
            await recorder.call(lambda: connection.cursor().execute(NEVER))
        recorder.append(Entry(sessions[1], "agent"), "later")

    record(work, monkeypatch)
    assert said(sessions[1]) == ["later"]


def test_the_other_entries_of_a_batch_are_kept(sessions, monkeypatch):
    one, two = sessions

    async def work(recorder):
        refused = Entry(one, "tool_call")
        for word in ("first", "second"):
            recorder.append(Entry(two, "agent"), word)
            recorder.put(refused, text=None)
            recorder.append(Entry(one, "agent"), word)
            await recorder.call(lambda: None)

    record(work, monkeypatch)
    assert said(one) == [recorders.NOT_STORED, "first", "second"]
    assert said(two) == ["first", "second"]
