"""How pages show what real agents ask for, and how they fail."""

from dataclasses import replace
from html import unescape

import pytest
from django.utils.html import strip_tags

from kandev.acp.events import Diff, PermissionRequest, ToolCall, TurnResult
from kandev.acp.translate import Translator
from kandev.errors import Conflict
from kandev.executors.paths import on_this_machine
from kandev.runner import asking, turns
from kandev.runner.claims import claim_turns
from kandev.runner.transcript import within
from kandev.sessions.messages import add_message
from kandev.tasks.create import create_task
from kandev.tasks.requests import answer_permission
from tests.frames import recorded

FOLDER = "/workspace/repo"


@pytest.fixture
def claim(client, owner, workspace, make_profile):
    client.force_login(owner)
    create_task(owner, workspace_id=workspace.pk, title="A", agent_profile_id=make_profile().pk, start_agent=True)
    (claim,) = claim_turns()
    return claim


@pytest.fixture
def shown(client, claim):
    """The HTML of the latest message."""
    return lambda: client.get(f"/tasks/{claim.session.task_id}/messages/").text.rpartition('class="message ')[2]


def words(html):
    return " ".join(unescape(strip_tags(f"<{html}".replace("<", " <").lstrip())).split())


def requests_in(name):
    translator = Translator()
    for frame in recorded(f"turns/{name}"):
        if "id" in frame:
            yield translator.permission(frame["params"])[0]
        else:
            translator.events(frame["params"]["update"])


def ask(claim, request, folder=FOLDER):
    return asking._record_permission(claim, replace(request, call=within(on_this_machine(folder), request.call)))


@pytest.mark.parametrize(
    ("name", "number", "card"),
    [
        ("codex-command", 0, "Run a command touch x"),
        ("claude-command", 0, 'Run a command Makes a touch a { "timeout": 5000 }'),
        ("gemini-command", 0, "Run a command touch a (Makes a)"),
        ("opencode-command-and-edit", 0, "Run a command Makes a touch a In the folder .git"),
        ("opencode-command-and-edit", 1, "Edit a.txt a.txt +x"),
    ],
)
def test_a_request_says_each_thing_once(claim, shown, name, number, card):
    ask(claim, list(requests_in(name))[number])
    assert words(shown()).startswith(f"Permission needed: {card} Allow Refuse")


@pytest.mark.parametrize("name", ["codex-command", "gemini-command"])
def test_a_command_that_runs_elsewhere_says_where(claim, shown, name):
    ask(claim, next(requests_in(name)), folder="/workspace/other")
    assert f"In the folder {FOLDER}" in words(shown())


@pytest.mark.parametrize("everywhere", [True, False])
def test_only_an_argument_that_changes_nothing_is_left_out(claim, shown, everywhere):
    given = {"replace_all": everywhere, "dry_run": False}
    call = ToolCall("k", "t", "Edit a", "edit", input=given, diffs=(Diff("a", "1", "2"),), locations=("a", "moved"))
    ask(claim, PermissionRequest(call, ()))
    card = words(shown())
    assert ("replace_all" in card, "dry_run" in card, "Also affects moved" in card) == (everywhere, True, True)


@pytest.mark.parametrize("name", ["claude-plan", "gemini-plan"])
def test_a_plan_is_shown_once_as_markdown(claim, shown, name):
    ask(claim, next(requests_in(name)))
    assert (shown().count("Session"), shown().count("<strong>Session</strong>")) == (1, 1)


@pytest.mark.parametrize(("allow", "warning"), [(False, "because owner refused"), (True, "The agent cancelled")])
def test_a_turn_that_a_refusal_ended_says_so(claim, shown, owner, allow, warning):
    turns.begin_turn(claim, "s", fresh=True)
    answer_permission(owner, ask(claim, next(requests_in("codex-command"))), allow=allow)
    turns.finish_turn(claim, TurnResult("cancelled"))
    assert warning.replace("owner", owner.get_username()) in words(shown())


def test_an_error_shows_commands_as_code_and_folds_the_last_output(client, claim, shown):
    error = "Codex is not signed in. Run `codex <login>` to sign in.\n\nIts last output:\nat `main` <trace>"
    turns.fail(claim, Conflict(error, code="agent_signed_out"))
    sentence, _, folded = shown().partition("<details")
    assert "Run <code>codex &lt;login&gt;</code> to sign in." in sentence
    assert "trace" not in sentence
    assert "<pre>at `main` &lt;trace&gt;</pre>" in folded
    assert "trace" not in client.get("/inbox/").text


def test_a_created_task_is_a_link(claim, shown):
    created = {"created": {"id": "a1", "title": "<Docs>"}}
    add_message(claim.session, "tool_call", "kandev: create_task_kandev", status="completed", data=created)
    assert '<a href="/tasks/a1/">&lt;Docs&gt;</a>' in shown()
