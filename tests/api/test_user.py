import pytest

from kandev.preferences.models import UserSettings

CHOICE = "mcp_task_agent_profile_default"


def test_a_patch_keeps_the_other_settings_and_other_users(as_owner, as_member):
    defaults = as_owner.get("/user/settings")["settings"]
    assert (defaults[CHOICE], defaults["confirm_task_archive"]) == ("current_task", True)

    as_owner.patch("/user/settings", **{CHOICE: "workspace_default"})
    saved = as_owner.patch("/user/settings", confirm_task_archive=False)

    assert saved["settings"] == defaults | {CHOICE: "workspace_default", "confirm_task_archive": False}
    assert as_owner.get("/user/settings") == saved
    assert as_member.get("/user/settings")["settings"] == defaults


@pytest.mark.parametrize("value", ["cheapest", "", None, 1])
def test_an_unknown_choice_is_refused(as_owner, value):
    answer = as_owner.refused(400, "PATCH", "/user/settings", {CHOICE: value, "confirm_task_archive": False})
    assert answer["field"] == CHOICE
    assert not UserSettings.objects.exists()


def test_an_unknown_stored_choice_reads_as_current_task(as_owner, owner):
    UserSettings.objects.create(user=owner, **{CHOICE: "cheapest"})
    assert as_owner.get("/user/settings")["settings"][CHOICE] == "current_task"
    assert as_owner.patch("/user/settings", max_spawn_depth=1)["settings"][CHOICE] == "current_task"


def test_a_token_is_shown_once_and_revoked_by_its_owner_alone(as_owner, as_member, client):
    issued = as_member.post("/user/tokens", name="Laptop")
    secret, path = issued.pop("token"), f"/user/tokens/{issued['id']}"
    assert issued in as_member.get("/user/tokens")["tokens"]
    assert issued not in as_owner.get("/user/tokens")["tokens"]

    def status():
        return client.get("/api/v1/workspaces", headers={"Authorization": f"Bearer {secret}"}).status_code

    as_owner.refused(404, "DELETE", path)
    assert status() == 200
    as_member.call("DELETE", path)
    assert status() == 401
