import json

import pytest

from kandev.agents import env_vars
from kandev.agents.models import AgentProfile
from tests.harness import DEMO

VARIABLES = [{"key": "REGION", "value": "north", "secret": False}, {"key": "KEY", "value": "hunter2", "secret": True}]


def test_an_agent_lists_its_live_profiles(as_owner):
    agent = as_owner.post("/agents", name="Mine", command=["mine", "--acp"])
    assert (agent["command"], agent["installed"], agent["profiles"]) == (["mine", "--acp"], False, [])
    kept, dropped = (as_owner.post(f"/agents/{agent['id']}/profiles", name=name) for name in ("Kept", "Dropped"))
    as_owner.call("DELETE", f"/agent-profiles/{dropped['id']}")

    renamed = as_owner.patch(f"/agents/{agent['id']}", name="Ours")

    assert renamed == agent | {"name": "Ours", "profiles": [kept]}
    assert renamed in as_owner.get("/agents")["agents"]
    assert as_owner.get("/agent-profiles") == {"profiles": [kept], "total": 1}
    as_owner.refused(404, "GET", f"/agent-profiles/{dropped['id']}")


def test_a_profile_is_strict_until_told_otherwise(as_owner):
    profile = as_owner.profile("Careful", model="big")
    path = f"/agent-profiles/{profile['id']}"
    assert "fallback_model" not in profile
    assert (profile["auto_fallback"], profile["auto_approve"], profile["enabled"]) == (False, False, True)

    as_owner.patch(path, fallback_model="small")
    assert as_owner.patch(path, auto_fallback=True) == profile | {"fallback_model": "small", "auto_fallback": True}
    assert "fallback_model" not in as_owner.patch(path, fallback_model="")


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("DELETE", "/agent-profiles/{0.pk}", None),
        ("PATCH", "/agent-profiles/{0.pk}", {"enabled": False}),
        ("DELETE", "/agents/{0.agent_id}", None),
    ],
)
def test_a_profile_in_use_takes_force(as_owner, workspace, make_profile, method, path, body):
    profile = make_profile()
    as_owner.patch(f"/workspaces/{workspace.pk}", default_agent_profile_id=profile.pk)

    answer = as_owner.refused(409, method, path.format(profile), body)
    shop = {"kind": "workspace", "id": workspace.pk, "name": "Shop", "url": f"/settings/workspaces/{workspace.pk}/"}
    assert answer["dependents"] == [shop]
    assert AgentProfile.objects.usable().exists()

    as_owner.call(method, f"{path.format(profile)}?force=true", body)
    assert not AgentProfile.objects.usable().exists()
    assert as_owner.patch(f"/workspaces/{workspace.pk}", name="Store")["default_agent_profile_id"] == profile.pk


def test_a_secret_is_never_shown_and_survives_a_round_trip(as_owner):
    profile = as_owner.profile("Keyed", env_vars=VARIABLES)
    assert profile["env_vars"] == [VARIABLES[0], {"key": "KEY", "value": "", "secret": True}]

    as_owner.patch(f"/agent-profiles/{profile['id']}", env_vars=profile["env_vars"])

    stored = AgentProfile.objects.get().env_vars
    assert env_vars.reveal(stored) == {"REGION": "north", "KEY": "hunter2"}
    listed = json.dumps(as_owner.get("/agents"))
    assert "hunter2" not in listed and stored[1]["sealed"] not in listed


def test_executor_profiles(as_owner):
    made = as_owner.post("/executors/local/profiles", name="Mine", prepare_script="make", env_vars=VARIABLES)
    changed = as_owner.patch(f"/executor-profiles/{made['id']}", name="Ours")

    assert changed == made | {"name": "Ours"} == as_owner.get(f"/executor-profiles/{made['id']}")
    assert "hunter2" not in json.dumps(changed)
    executors = {executor["type"]: executor["profiles"] for executor in as_owner.get("/executors")["executors"]}
    assert list(executors) == ["worktree", "local"]
    assert changed in executors["local"]


def test_members_see_no_commands_flags_or_variables(as_owner, as_member):
    profile = as_owner.profile("Keyed", "--mine", cli_flags=["--mine"], command_prefix="mine", env_vars=VARIABLES)
    as_owner.post("/executors/local/profiles", name="Local", prepare_script="mine", env_vars=VARIABLES)

    paths = ["/agents", "/agent-profiles", f"/agent-profiles/{profile['id']}", "/executors"]
    seen = json.dumps([as_member.get(path) for path in paths])

    assert "Keyed" in seen and "Local" in seen
    assert not [word for word in ('mine"', "north", "hunter2") if word in seen]


def test_a_probe_lists_the_models(as_owner):
    agent = as_owner.post("/agents", name="Demo", command=DEMO)
    probed = as_owner.post(f"/agents/{agent['id']}/probe")
    assert probed["probe_error"] == ""
    assert "demo-cheap" in [model["id"] for model in probed["models"]]


def test_a_probe_says_why_it_failed(as_owner):
    agent = as_owner.post("/agents", name="Absent", command=["no-such-agent"])
    assert "no-such-agent" in as_owner.post(f"/agents/{agent['id']}/probe")["probe_error"]
