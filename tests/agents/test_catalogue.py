import json
import tomllib
from pathlib import Path

import pytest

from kandev.agents.catalogue import CATALOGUE
from kandev.agents.setups import LaunchOptions, McpEndpoint
from kandev.errors import Invalid
from kandev.executors.paths import on_this_machine


@pytest.fixture
def setup(tmp_path):
    def setup(key, env=None, mode="", **more):
        return CATALOGUE[key].setup(
            LaunchOptions(on_this_machine(tmp_path), env or {}, mode or CATALOGUE[key].ask_mode, **more)
        )

    return setup


@pytest.mark.parametrize("entry", CATALOGUE.values(), ids=CATALOGUE)
def test_no_mode_ranks_as_the_asking_one_and_an_unknown_one_is_freest(entry):
    assert entry.freedom("") == entry.modes.index(entry.ask_mode)
    assert entry.freedom("unheard-of") > max(map(entry.freedom, entry.modes))


def test_claude_code_ignores_the_repositorys_settings_and_may_use_kandevs_tools(setup):
    options = setup("claude").session_meta["claudeCode"]["options"]
    assert (options["settingSources"], options["allowedTools"]) == (["user"], ["mcp__kandev"])


def test_claude_code_is_told_only_of_full_model_ids(setup):
    pinned = setup("claude", models=("claude-opus-4-1", "claude-sonnet-4-6"))
    offered = pinned.session_meta["claudeCode"]["options"]["settings"]["availableModels"]
    assert offered[:3] == ["claude-opus-4-1", "claude-sonnet-4-6", "opus"]
    assert pinned.env["CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP"] == "1"
    aliases = setup("claude", models=("sonnet", "default")).session_meta["claudeCode"]["options"]
    assert "availableModels" not in aliases["settings"]


def test_a_pinned_fallback_does_not_narrow_the_alias_that_claude_code_is_asked_for(setup):
    options = setup("claude", models=("opus", "claude-opus-4-1")).session_meta["claudeCode"]["options"]
    assert "claude-opus" in options["settings"]["availableModels"]


def test_opencode_asks_and_keeps_the_users_own_configuration(setup, tmp_path):
    (tmp_path / "AGENTS.md").touch()
    config = {"model": "mine/big", "instructions": ["mine.md"], "permission": {"edit": "allow"}}
    env = setup("opencode", {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}).env
    assert json.loads(env["OPENCODE_CONFIG_CONTENT"]) == config | {"instructions": ["mine.md", f"{tmp_path}/AGENTS.md"]}
    asking = {"edit": {"*": "ask"}, "bash": {"*": "ask"}, "task": "deny", "kandev_*": "allow"}
    assert json.loads(env["OPENCODE_PERMISSION"]) == asking
    assert env["OPENCODE_DISABLE_PROJECT_CONFIG"] == "1"
    assert env["OPENCODE_SERVER_PASSWORD"] != setup("opencode").env["OPENCODE_SERVER_PASSWORD"]


def test_opencode_still_denies_what_the_user_or_its_plan_mode_denies(setup):
    env = setup("opencode", {"OPENCODE_PERMISSION": '{"bash": {"rm *": "deny"}, "webfetch": "deny"}'}, mode="plan").env
    permission = json.loads(env["OPENCODE_PERMISSION"])
    assert (permission["edit"], permission["webfetch"]) == ("deny", "deny")
    # The last rule that matches wins.
    assert list(permission["bash"].items()) == [("*", "ask"), ("rm *", "deny")]
    env = setup("opencode", {"OPENCODE_CONFIG_CONTENT": '{"permission": {"bash": "deny"}}'}).env
    assert json.loads(env["OPENCODE_PERMISSION"])["bash"] == "deny"


@pytest.mark.parametrize("value", ["{", "[]"])
def test_a_configuration_that_cannot_be_merged_is_refused_by_name(setup, value):
    with pytest.raises(Invalid, match="OPENCODE_CONFIG_CONTENT"):
        setup("opencode", {"OPENCODE_CONFIG_CONTENT": value})


def test_codex_may_use_kandevs_tools_and_distrusts_a_repository_with_rules(setup, tmp_path):
    env = setup("codex", {"CODEX_CONFIG": '{"model": "mine"}'}, mcp=McpEndpoint("url", "t0ken")).env
    config = json.loads(env["CODEX_CONFIG"])
    server = config["mcp_servers"]["kandev"]
    assert (server["default_tools_approval_mode"], env[server["bearer_token_env_var"]]) == ("approve", "t0ken")
    assert (config["model"], "projects" in config) == ("mine", False)
    (tmp_path / ".codex").mkdir()
    assert json.loads(setup("codex").env["CODEX_CONFIG"])["projects"] == {str(tmp_path): {"trust_level": "untrusted"}}


def test_gemini_gets_its_policies_beside_the_users(setup):
    users, *ours = (Path(flag.partition("=")[2]) for flag in setup("gemini", {"HOME": "/home/me"}).flags)
    assert users == Path("/home/me/.gemini/policies")
    decisions = [{rule["decision"] for rule in tomllib.loads(path.read_text())["rule"]} for path in ours]
    assert decisions == [{"ask_user"}, {"allow"}]


def test_gemini_trusts_only_a_repository_without_settings_of_its_own(setup, tmp_path):
    assert setup("gemini").env["GEMINI_CLI_TRUST_WORKSPACE"] == "true"
    assert setup("gemini", {"GEMINI_CLI_TRUST_WORKSPACE": "false"}).env["GEMINI_CLI_TRUST_WORKSPACE"] == "false"
    assert not setup("gemini").no_tools
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini/settings.json").touch()
    assert setup("gemini").env["GEMINI_CLI_TRUST_WORKSPACE"] == "false"
    assert ".gemini/settings.json" in setup("gemini").no_tools
    assert not setup("gemini", {"GEMINI_CLI_TRUST_WORKSPACE": "true"}).no_tools


def test_claudes_own_fallback_is_only_what_the_profile_allows(setup):
    def settings(**launch):
        return setup("claude", **launch).session_meta["claudeCode"]["options"]["settings"]

    off = {"fallbackModel": [], "env": {"CLAUDE_CODE_NO_MODEL_FALLBACK": "1"}}
    assert settings(models=("opus",)) == settings() == off
    assert settings(models=("opus", "haiku"))["fallbackModel"] == ["haiku"]
    assert settings(models=("opus",), auto_fallback=True) == {"env": {}}
