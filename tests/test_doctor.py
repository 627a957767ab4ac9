import pytest

from kandev.accounts.models import User
from kandev.cli import doctor
from kandev.preferences.services import update_settings
from tests.harness import DEMO, Kandev

pytestmark = pytest.mark.slow


def test_an_empty_data_folder_is_well_and_a_broken_database_is_not(tmp_path):
    kandev = Kandev(tmp_path, KANDEV_DATABASE_URL="")
    result = kandev.run("doctor")
    assert (result.returncode, result.stderr) == (0, "")
    assert "npm install -g opencode-ai" in result.stdout
    (kandev.data / "kandev.sqlite3").write_text("Not a database. " * 100)
    result = kandev.run("doctor")
    assert (result.returncode, result.stderr) == (1, "")
    assert "FAIL  It does not open" in result.stdout


def test_sessions_update_an_agents_status_and_the_doctor_names_each_fault(tmp_path):
    with Kandev(tmp_path).migrated() as kandev:
        api = kandev.client()
        agent = "/agents/" + api.post("/agents", name="Mine", command=DEMO)["id"]
        assert api.get(agent)["status"]["state"] == "unchecked"
        out = api.post(f"{agent}/profiles", name="Out", cli_flags=["--signed-out"])
        good = api.post(f"{agent}/profiles", name="Good")
        workspace = api.workspace(default_agent_profile_id=good["id"])
        api.wait(api.start(workspace, out, "say Hello"), "failed")
        assert api.get(agent)["status"]["state"] == "signed_out"
        task = api.run(workspace, good, "say Hello")
        assert (api.get(agent)["status"]["state"], len(api.get(agent)["models"])) == ("installed", 2)

        faults = {"model": "old", "mode": "wild", "command_prefix": "/nowhere/jail"}
        bad = api.post(f"{agent}/profiles", name="Bad", env_vars=[{"key": "TOKEN", "secret": True}], **faults)
        assert api.post(f"/agent-profiles/{bad['id']}/duplicate")["env_vars"] == bad["env_vars"]
        assert api.get(f"/agent-profiles/{bad['id']}/command")["command"].startswith("/nowhere/jail ")
        api.profile("Locked", "--signed-out")
        past = api.sessions(task)
        api.call("DELETE", f"/agent-profiles/{good['id']}?force=true")
        assert api.sessions(task) == past
        result = kandev.run("doctor")
    assert result.returncode == 1
    for fault in ("model unavailable", "mode unavailable", "prefix not found", "secret missing"):
        assert f"FAIL  Bad: {fault}" in result.stdout
    assert "ok    Mine: installed, version" in result.stdout
    assert "FAIL  Locked agent: not signed in" in result.stdout
    assert "FAIL  Good: deleted, but still named by\n" in result.stdout
    assert "workspace “Shop”" in result.stdout


def test_utilities_are_checked_with_the_owners_default_and_not_a_members(owner, make_profile):
    profile = make_profile()
    update_settings(User.objects.create_user("mia"), default_utility_agent_profile=profile)
    assert [finding.level for finding in doctor._utilities()] == [doctor.NOTE]
    update_settings(owner, default_utility_agent_profile=profile)
    assert [finding.level for finding in doctor._utilities()] == [doctor.OK]
