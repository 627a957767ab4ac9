import json
import re
from html import unescape
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from kandev.accounts.credentials import issue_token
from kandev.checkouts import folders
from kandev.checkouts.losses import losses
from kandev.core import records
from kandev.git.command import git
from kandev.sessions.models import Session
from kandev.tasks.create import create_task
from kandev.tasks.models import Task
from tests.markup import seen_in, squeezed

HTMX = {"HX-Request": "true", "HX-Current-URL": "http://testserver/"}


@pytest.fixture(autouse=True)
def _signed_in(client, owner):
    client.force_login(owner)


@pytest.fixture
def add(owner, steps):
    def add(title, step="Backlog", **fields):
        task = create_task(owner, title=title, workflow_step_id=steps[step].pk)
        task.checkouts.update(**{name: fields.pop(name) for name in ("repository", "base_branch") if name in fields})
        Task.objects.filter(pk=task.pk).update(**{"title": title} | fields)
        return Task.objects.get(pk=task.pk)

    return add


def titles(response):
    return re.findall(r'id="title-[^>]+>([^<]*)', response.text)


def queries(client, path):
    with CaptureQueriesContext(connection) as made:
        client.get(path)
    return [query["sql"] for query in made]


def test_the_board_makes_the_same_queries_for_any_number_of_tasks_and_steps(client, add, steps):
    first = add("First")
    few = queries(client, "/")
    for position in range(4, 8):
        steps[position] = first.workflow_step.workflow.steps.create(name="More", position=position, wip_limit=9)
    for step in steps:
        add("Child", step, parent=first).blockers.add(first)
    assert len(queries(client, "/")) == len(few) == 14


@pytest.mark.skipif(connection.vendor != "sqlite", reason="reads the plans of SQLite")
def test_no_query_of_the_board_reads_every_task(client, add, member, workspace):
    add("One"), add("Two", "Done")
    workspace.members.add(member)
    client.force_login(member)
    for sql in queries(client, "/"):
        if '"tasks_task"' in sql:
            plan = [row[3] for row in connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall()]
            assert not [line for line in plan if line.startswith("SCAN") or "task_list" in line], plan


def test_a_long_column_grows_by_itself(client, add, steps, monkeypatch):
    monkeypatch.setattr("kandev.web.board.columns.CARDS", 1)
    add("B"), add("A"), add("D", "Done"), add("C", "Done")
    assert titles(client.get("/")) == ["A", "C"]
    assert titles(client.get("/", {f"cards.{steps['Done'].pk}": 2})) == ["A", "C", "D"]


def test_the_board_and_the_api_filter_alike(client, owner, add, workspace, make_profile, request):
    profile = make_profile()
    add("Über login", description="100% broken", state="failed")
    add("Logout", agent_made=True, step_profile=profile)
    repository = request.getfixturevalue("repository")
    add("Docs")
    bearer = {"Authorization": f"Bearer {issue_token(owner, 'test')[1]}"}
    for on_board, in_api, found in [
        ({"q": "BROKEN über"}, None, "Über login"),
        ({"q": "%"}, None, "Über login"),
        ({"state": "failed"}, None, "Über login"),
        ({"made_by": "agent"}, {"agent_made": "true"}, "Logout"),
        ({"profile": profile.pk}, {"agent_profile_id": profile.pk}, "Logout"),
        ({"repository": repository.pk}, {"repository_id": repository.pk}, "Docs"),
    ]:
        assert titles(client.get("/", on_board)) == [found]
        listed = client.get(f"/api/v1/workspaces/{workspace.pk}/tasks", in_api or on_board, headers=bearer).json()
        assert [task["title"] for task in listed["tasks"]] == [found]
    assert "No task matches" in squeezed(client.get("/", {"q": "nothing"}).text)


@pytest.mark.parametrize("query", [{"state": "asleep"}, {"q": "a\0"}, {"q": "a " * 150}])
def test_a_bad_filter_is_refused(client, workspace, query):
    assert "That did not work" in client.get("/", query).text


def test_cards_show_their_ties_and_columns_their_limits(client, add, steps):
    records.update(steps["Review"], wip_limit=3, pull_from_step=steps["Backlog"])
    parent = add("Parent", "Review")
    add("Child", parent=parent, next_step=steps["Review"]).blockers.add(parent, add("Finished", "Done"))
    page = client.get("/").text
    for words in ("1 subtask<", "Subtask of Parent", "Waits for Parent", "room in Review", "1 / 3", "from Backlog"):
        assert words in page


def test_quick_add_needs_a_title_and_starts_nothing(client, steps):
    assert (
        client.post("/tasks/add/", {"title": " ", "step": steps["Backlog"].pk}, headers=HTMX).text
        == "Give the task a title."
    )
    assert titles(client.post("/tasks/add/", {"title": "<b>", "step": steps["Backlog"].pk}, follow=True)) == [
        "&lt;b&gt;"
    ]
    assert Task.objects.get().state == "idle"


def test_the_menu_says_what_a_move_would_meet(client, add, steps):
    records.update(steps["Review"], wip_limit=1)
    records.update(steps["Done"], allow_manual_move=False)
    add("There", "Review")
    task = add("Here")
    menu = client.get(f"/tasks/{task.pk}/menu/").text
    assert re.findall(r'Move to [^<]+<span class="item-note">(\w+)', menu) == ["Starts", "Full", "Closed"]
    assert re.findall(r"\((full|closed)\)", client.get(task.get_absolute_url()).text) == ["full", "closed"]


@pytest.mark.parametrize(("label", "order"), [("Move up", "ACBD"), ("Move down", "ABDC"), ("Move to the top", "CABD")])
def test_the_menu_reorders(client, add, label, order):
    task = {title: add(title) for title in "DCBA"}["C"]
    above = re.search(rf'name="above" value="([^"]*)">.*{label}<', client.get(f"/tasks/{task.pk}/menu/").text)[1]
    assert titles(client.post(f"/tasks/{task.pk}/place/", {"above": above}, follow=True)) == list(order)


def test_an_archived_card_shows_only_in_the_archive(client, add):
    task = add("Old")
    assert "Archive this task?" in client.post(f"/tasks/{task.pk}/archive/", headers=HTMX).text
    answer = client.post(f"/tasks/{task.pk}/archive/", {"confirmed": ""}, headers=HTMX)
    assert json.loads(answer["HX-Trigger"])["archived"]["id"] == task.pk
    assert (titles(client.get("/")), titles(client.get("/?archived"))) == ([], ["Old"])


def test_delete_lists_what_would_be_lost_and_needs_that_confirmed(client, repository, add):
    task = add("Draft")
    folders.ensure_folder(task.checkout)
    task.refresh_from_db()
    url = f"/tasks/{task.pk}/delete/"
    assert 'name="force"' not in client.get(url).text
    Path(task.checkout.path, "notes.txt").write_text("mine")
    assert "Nothing was deleted" in client.post(url, headers=HTMX).text
    assert losses(task).files == ["notes.txt"]
    dialog = client.get(url)
    assert "<code>notes.txt</code>" in dialog.text
    assert "Deleted “Draft”" in client.post(url, {"force": "", "seen": seen_in(dialog)}, follow=True).text
    assert not Task.objects.exists()


def test_duplicate_opens_the_copy(client, add):
    assert "<h1>Idea (copy)</h1>" in client.post(f"/tasks/{add('Idea').pk}/duplicate/", follow=True).text


def test_blockers_are_searched_added_and_removed(client, add):
    task, schema, _, _ = add("Schema page"), add("Schema"), add("Schema v0", "Done"), add("Other")
    url = f"/tasks/{task.pk}/blockers/"
    assert re.findall(r'name="blocker" value="([^"]+)', client.get(url, {"q": "schema"}).text) == [schema.pk]
    assert "Stop waiting for Schema" in client.post(url, {"blocker": schema.pk}, follow=True).text
    assert "<h2>Blocks</h2>" in client.get(schema.get_absolute_url()).text
    assert "already waits" in client.post(f"/tasks/{schema.pk}/blockers/", {"blocker": task.pk}, headers=HTMX).text
    client.post(f"{url}remove/", {"blocker": schema.pk})
    assert not task.blockers.exists()


def test_cards_name_their_repository_where_there_are_several(client, add, repository, request):
    add("Cart")
    assert 'class="repository"' not in client.get("/").text
    add("Docs", repository=request.getfixturevalue("second_repository")), add("Notes", repository=None)
    page = client.get("/").text
    assert re.findall(r'class="repository">([^<]+)', page) == ["No repository", "in website", "in shop"]
    assert '<label for="quick-repository">' in page


def test_stopped_and_interrupted_cards_say_so_and_are_found(client, add, make_profile):
    profile = make_profile()
    for state, ended in [("idle", ""), ("idle", "stopped"), ("failed", "interrupted"), ("blocked", "stopped")]:
        task = add(f"{state} {ended}", state=state)
        records.update(task, latest_session=Session.objects.create(task=task, agent_profile=profile, ending=ended))
    board = client.get("/").text
    assert re.findall(r"chip state[^>]+>(\w+)", board) == ["Blocked", "Interrupted", "Stopped"]
    assert '<option value="stopped">Stopped' in board
    assert titles(client.get("/", {"state": "stopped"})) == ["idle stopped"]
    for state in ("interrupted", "failed"):
        assert titles(client.get("/", {"state": state})) == ["failed interrupted"]


def test_a_search_points_to_its_matches_in_other_workflows(client, add, workspace, steps):
    steps["Idea"] = workspace.workflows.create(name="Research").steps.create(name="Idea", position=0)
    add("Login page", "Idea"), add("Login form", "Idea"), add("Cart")
    add("Login, archived", "Idea", archived_at=timezone.now())
    page = client.get("/", {"q": "login"}).text
    assert "No task in this workflow matches" in squeezed(page)
    link = re.search(r'href="([^"]+)">2 in Research', page)[1]
    assert titles(client.get(f"/{unescape(link)}")) == ["Login form", "Login page"]
    assert "in Research" not in client.get("/", {"q": "cart"}).text


def test_edit_changes_the_repository_until_the_task_has_a_folder(client, add, repository, second_repository):
    task = add("Docs", repository=repository, base_branch="main")
    url = f"/tasks/{task.pk}/edit/"

    def save(repository, branch=""):
        page = client.post(url, {"repository_id": repository.pk, "base_branch": branch}).text
        task.refresh_from_db()
        return page

    save(second_repository)
    assert (task.checkout.repository, task.checkout.base_branch) == (second_repository, "trunk")
    git(Path(second_repository.local_path), "branch", "next")
    save(second_repository, "next")
    assert "has no branch “next”" in save(repository, "next")
    assert (task.checkout.repository, task.checkout.base_branch) == (second_repository, "next")

    folders.ensure_folder(task.checkout)
    assert 'name="repository_id"' not in client.get(url).text
    assert "already has a folder" in save(repository)
    assert task.checkout.repository == second_repository
