"""Pages speak of things by name. The API says what to pass."""

import ast
import re
from pathlib import Path

import pytest

import kandev
from kandev.core import records
from kandev.errors import Invalid
from kandev.preferences.services import update_settings
from kandev.tasks.create import create_task
from kandev.utilities.models import Utility
from kandev.utilities.services import update_utility
from tests.admin.conftest import Admin
from tests.api.conftest import InProcess
from tests.markup import words_of

API_WORDING = re.compile(r"\b[a-z]+_[a-z_]+\b|\w=(true|false)|with the id")
REFUSALS = {"Invalid", "Conflict", "Forbidden", "NotFound", "DiskFull"}
# Only scripts, agents, the terminal and the admin's JSON fields get these modules' refusals.
FOR_PROGRAMS = ("api/", "mcp/", "cli/", "core/", "importers/go_", "projects/step_events.py", "tasks/profile_choice.py")


def test_no_refusal_that_a_page_can_show_names_an_argument_or_an_id():
    root = Path(kandev.__file__).parent
    found = [
        f"{path}: {text.value}"
        for path in root.rglob("*.py")
        if not path.relative_to(root).as_posix().startswith(FOR_PROGRAMS)
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") in REFUSALS and call.args
        for text in ast.walk(call.args[0])
        if isinstance(text, ast.Constant) and " " in str(text.value) and API_WORDING.search(text.value)
    ]
    assert found == [], "Say it for people, and give these words as `api_message`."


def test_something_missing_has_an_id_only_in_the_api(client, owner, workspace):
    client.force_login(owner)
    page = words_of(client.get("/tasks/0123abc/"))
    assert ("That task has been deleted" in page, "0123abc" in page) == (True, False)
    assert "no task with the id '0123abc'" in InProcess(owner).refused(404, "GET", "/tasks/0123abc")["error"]
    with pytest.raises(Invalid) as refused:
        records.update(workspace, default_agent_profile_id="0123abc")
    assert refused.value.message == "That profile has been deleted. Choose another."
    assert "no profile with the id '0123abc'" in refused.value.api_message


def test_a_choice_that_has_gone_is_not_named_by_its_id(client, owner, workspace):
    client.force_login(owner)
    task = create_task(owner, workspace_id=workspace.pk, title="Mine")
    sent = {"title": "Mine", "agent_profile_id": "0123abc", "baseline:agent_profile_id": ""}
    page = words_of(client.post(f"/tasks/{task.pk}/edit/", sent))
    assert ("no longer available" in page, "0123abc" in page) == (True, False)


def test_only_the_api_is_told_to_force(client, owner, workspace, make_profile):
    client.force_login(owner)
    profile = records.update(workspace, default_agent_profile=make_profile()).default_agent_profile
    assert "force=true" in InProcess(owner).refused(409, "DELETE", f"/agent-profiles/{profile.pk}")["error"]
    page = Admin(client).open(profile).submit(enabled=None).text
    assert ("is used by" in page, "force=true" in page) == (True, False)


def test_only_a_utility_that_can_run_reads_runs_with(client, owner, make_profile):
    client.force_login(owner)
    utility = Utility.objects.first()

    def says_it_runs():
        return "Runs with" in client.get(f"/settings/utility-agents/{utility.pk}/").text

    assert not says_it_runs() and "Runs with" not in client.get("/settings/utility-agents/").text
    profile = make_profile()
    update_settings(owner, default_utility_agent_profile=profile)
    assert says_it_runs()
    update_utility(owner, utility, enabled=False)
    assert not says_it_runs()
    update_utility(owner, utility, enabled=True)
    records.update(profile, enabled=False)
    assert not says_it_runs()
