import subprocess
import sys

import pytest

from kandev.agents.env_vars import seal
from kandev.agents.launch.spec import McpEndpoint, launch_spec
from kandev.agents.models import Agent, AgentProfile
from kandev.errors import Refusal
from kandev.executors.paths import on_this_machine


def spec_of(tmp_path, agent=None, executor=(), **fields):
    profile = AgentProfile(agent=agent or Agent(name="Mine", command=["mine", "acp"]), name="P", **fields)
    return launch_spec(
        profile, cwd=on_this_machine(tmp_path), marker="m", mcp=McpEndpoint("url", "t0ken"), executor_variables=executor
    )


def test_the_command_is_prefix_agent_and_flags(tmp_path):
    spec = spec_of(tmp_path, command_prefix="nice -n '1 0'", cli_flags=["--say", "$HOME; x"])
    assert spec.argv == ("nice", "-n", "1 0", "mine", "acp", "--say", "$HOME; x")


def test_the_environment_is_the_users_less_kandevs_plus_the_profiles(tmp_path, monkeypatch):
    for key in ("A", "B", "C", "KANDEV_DATABASE_URL"):
        monkeypatch.setenv(key, "user")
    env_vars = seal([{"key": "C", "value": "hunter2", "secret": True}], [])
    spec = spec_of(tmp_path, executor=[{"key": key, "value": "extra"} for key in "BC"], env_vars=env_vars)
    assert [spec.env[key] for key in "ABC"] == ["user", "extra", "hunter2"]
    assert not [key for key in spec.env if key.startswith(("KANDEV_", "DJANGO_SETTINGS"))]
    assert "hunter2" not in repr(spec)
    assert "t0ken" not in repr(spec)
    assert spec.without_secrets("hunter2 t0ken") == "[secret] [secret]"


def test_a_missing_secret_is_refused_by_its_key(tmp_path):
    with pytest.raises(Refusal, match="API_KEY is missing"):
        spec_of(tmp_path, env_vars=seal([{"key": "API_KEY", "secret": True}], []))


def test_a_profile_with_no_mode_gets_the_one_that_asks_even_if_it_auto_approves(tmp_path):
    assert spec_of(tmp_path, Agent(kind="codex"), auto_approve=True).mode == "read-only"
    assert spec_of(tmp_path, Agent(kind="codex"), mode="agent").mode == "agent"
    assert spec_of(tmp_path).mode == ""


def test_what_pages_import_does_not_load_the_slow_acp_library():
    program = (
        "import django, sys; django.setup(); "
        "import kandev.agents.launch.probe, kandev.executors.ending, kandev.demo.story; print('acp' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
