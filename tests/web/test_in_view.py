"""What a person has just placed, or must still answer, is on the page however much else there is."""

import re

from kandev.sessions.models import Message, Status
from kandev.tasks.create import create_task
from kandev.tasks.messaging import send_message
from kandev.tasks.requests import open_request
from tests.tasks.turns import begin

HTMX = {"HX-Request": "true"}


def titles(response):
    return re.findall(r'<a id="title-\w+"[^>]*>(.*?)</a>', response.text)


def test_a_card_that_is_added_or_moved_past_the_25th_place_stays_in_view(client, owner, workspace, steps):
    client.force_login(owner)
    pulling, backlog = steps["Review"], steps["Backlog"]
    pulling.pull_from_step = backlog  # so cards arrive at the bottom
    pulling.save()
    cards = [create_task(owner, workflow_step_id=backlog.pk, title=f"Card {number}") for number in range(28)]
    first_page = [card.title for card in cards[:25]]

    added = client.post("/tasks/add/", {"title": "Late", "step": backlog.pk}, follow=True)
    assert titles(added) == [*first_page, "Late"]
    assert ("Show more (3 left)" in added.text, added.text.count("Further down")) == (True, 1)

    moved = client.post(f"/tasks/{cards[24].pk}/place/", {"above": cards[25].pk}, headers=HTMX)
    board = client.get("/", {"card": moved["Kandev-Card"]})
    assert (titles(board)[24:], "Further down" in board.text) == (["Card 25", "Card 24"], False)
    assert titles(client.get("/", {"card": [cards[24].pk, "\0"], "q": "Late"})) == ["Late"]


def test_an_open_board_keeps_its_workspace_when_another_window_changes_it(client, owner, workspace, steps):
    client.force_login(owner)
    create_task(owner, workspace_id=workspace.pk, title="Mine")
    client.post("/settings/workspaces/", {"name": "Other"})
    client.get("/", {"workspace": owner.workspaces.get(name="Other").pk})
    shown = {"Kandev-Board": f"{workspace.pk} {steps['Backlog'].workflow_id}"}
    assert (titles(client.get("/", headers=HTMX)), titles(client.get("/", headers=HTMX | shown))) == ([], ["Mine"])


def test_what_waits_is_shown_after_a_long_turn(client, owner, workspace, make_profile):
    client.force_login(owner)
    task = create_task(
        owner, workspace_id=workspace.pk, title="Long", agent_profile_id=make_profile().pk, start_agent=True
    )
    begin(task)
    task.refresh_from_db()
    send_message(owner, task, "Do this next")
    question = {"id": "q", "prompt": "Which colour?", "options": [], "multiple": False}
    session = task.latest_session
    open_request(session, "question", "Asked", data={"kind": "question", "questions": [question]})
    open_request(session, "permission", "Run make", data={"options": [], "scope": ""})
    last = task.messages.last().sequence
    Message.objects.bulk_create(
        Message(task=task, session=session, type="agent", text=f"Line {n}.", sequence=last + n, revision=last + n)
        for n in range(1, 400)
    )
    waiting = ["Do this next", "Which colour?", "Run make"]
    for address in (task.get_absolute_url(), f"/tasks/{task.pk}/messages/?after=0"):
        page = client.get(address).text
        assert [page.count(f'id="m{one.pk}"') for one in task.messages.filter(status__in=["open", "queued"])] == [1] * 3
        assert all(page.index(text) > page.index("Line 399.") for text in waiting)
    task.messages.filter(status=Status.OPEN).update(status=Status.CANCELLED)
    assert "Run make" not in client.get(task.get_absolute_url()).text
