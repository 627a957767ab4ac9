"""Where a session's token and the user's keys may go."""

import subprocess

import pytest

from kandev.agents.launch import api_key
from kandev.agents.launch.spec import McpEndpoint, launch_spec
from kandev.agents.models import Agent, AgentProfile
from kandev.executors.paths import on_this_machine


@pytest.fixture
def spec_of(tmp_path, monkeypatch):
    monkeypatch.setattr("kandev.agents.launch.spec.user_environment", lambda: {"HOME": str(tmp_path / "home")})

    def spec_of(kind, **env):
        variables = [{"key": key, "value": value} for key, value in env.items()]
        profile = AgentProfile(agent=Agent(kind=kind, command=["echo"]), env_vars=variables)
        mcp = McpEndpoint("http://127.0.0.1:1/mcp", "kds_token")
        return launch_spec(profile, cwd=on_this_machine(tmp_path / "task"), marker="m", mcp=mcp)

    return spec_of


@pytest.mark.parametrize(
    ("kind", "file"), [("codex", "home/.codex/.env"), ("gemini", "home/.gemini/.env"), ("gemini", "task/.env")]
)
def test_a_proxy_in_an_env_file_is_bypassed(spec_of, tmp_path, kind, file):
    assert "NO_PROXY" not in spec_of(kind).env
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("# Work\nexport HTTP_PROXY='http://proxy.invalid'\nNO_PROXY=.corp, .lan # ours\n")

    env = spec_of(kind).env
    assert (env["NO_PROXY"], "HTTP_PROXY" in env) == (".corp,.lan,127.0.0.1", False)


def test_a_key_that_is_not_marked_secret_is_masked_too(spec_of):
    key = "dummy-0123456789abcdefghij"
    spec = spec_of("gemini", GEMINI_API_KEY=key, OPENAI_API_KEY="ollama")
    assert spec.without_secrets(f"ollama refused {key}") == "ollama refused [secret]"


def test_codex_starts_where_its_script_was_installed_as_a_plain_file(spec_of, tmp_path, monkeypatch):
    (tmp_path / "plain.sh").write_bytes(api_key.CODEX_IN_MEMORY.read_bytes())
    monkeypatch.setattr(api_key, "CODEX_IN_MEMORY", tmp_path / "plain.sh")
    env = api_key.with_api_key(spec_of("codex", CODEX_API_KEY="dummy"), [{"id": "api-key"}]).env

    assert "store=ephemeral" in subprocess.check_output([env["CODEX_PATH"]], env=env | {"PATH": "/bin"}, text=True)
