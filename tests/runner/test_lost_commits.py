"""A connection to PostgreSQL that breaks at a commit, before or after the database has got it."""

import asyncio

import pytest
from django.db import connections

from kandev.runner import recorder as recorders
from kandev.runner.claims import claim_turns
from kandev.runner.recorder import Entry, Recorder
from kandev.sessions.models import Message
from kandev.tasks.create import create_task
from tests.harness import POSTGRES

pytestmark = [pytest.mark.skipif(not POSTGRES, reason="for PostgreSQL"), pytest.mark.django_db(transaction=True)]


@pytest.fixture
def session(owner, workspace, make_profile):
    fields = {"workspace_id": workspace.pk, "agent_profile_id": make_profile().pk, "start_agent": True}
    return create_task(owner, title="Go", **fields).latest_session


@pytest.fixture(params=["the answer is lost", "the commit is lost"])
def cut_next_commit(request, monkeypatch):
    import psycopg

    commit = psycopg.Connection.commit

    def cut(line):
        monkeypatch.setattr(psycopg.Connection, "commit", commit)
        if request.param == "the answer is lost":
            commit(line)
        line.pgconn.finish()
        raise psycopg.OperationalError("server closed the connection unexpectedly")

    monkeypatch.setattr(recorders, "RETRY_SECONDS", 0)
    yield lambda: monkeypatch.setattr(psycopg.Connection, "commit", cut)
    assert psycopg.Connection.commit is commit


def record(work):
    async def run():
        recorder = Recorder()
        try:
            return await work(recorder)
        finally:
            await recorder.call(connections.close_all)

    return asyncio.run(run())


def test_text_is_stored_once_and_announced(session, cut_next_commit, published):
    async def speak(recorder):
        entry = Entry(session, "agent")
        for word in ("new ", "more"):
            cut_next_commit()
            recorder.append(entry, word)
            await recorder.call(lambda: None)

    published.clear()
    record(speak)
    assert [one.text for one in Message.objects.filter(type="agent")] == ["new more"]
    assert [event.name for event in published] == ["message.updated"] * 2


def test_a_claim_reaches_its_runner(session, cut_next_commit):
    cut_next_commit()
    claims = record(lambda recorder: recorder.call(claim_turns))
    session.refresh_from_db()
    assert ([claim.session for claim in claims], session.state) == ([session], "starting")
