"""What each catalogue agent is told at launch.

It must ask before it writes, whatever the repository's own agent settings say, and it may use Kandev's tools
unasked, since Kandev's limits govern those. The user's own files are never edited.
"""

import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kandev.acp.values import fields
from kandev.agents.proxy import bypass_variables, in_env_files
from kandev.errors import Invalid
from kandev.executors.paths import ExecutorPath

MCP_SERVER = "kandev"
CLAUDE_ALIASES = ("opus", "fable", "sonnet", "haiku")
GEMINI_TRUST = "GEMINI_CLI_TRUST_WORKSPACE"
GEMINI_POLICIES = Path(__file__).with_name("gemini_policies")


@dataclass(frozen=True)
class McpEndpoint:
    url: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class LaunchOptions:
    cwd: ExecutorPath
    env: Mapping[str, str]
    mode: str
    models: tuple[str, ...] = ()  # the profile's model, then its fallback
    mcp: McpEndpoint | None = None
    auto_fallback: bool = False

    def home(self, variable: str = "HOME") -> Path:
        return Path(self.env.get(variable) or self.env.get("HOME") or Path.home())

    def bypass(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return the variables that keep calls to Kandev's tools away from the proxy that `env` names."""
        return bypass_variables(env, self.mcp.url) if self.mcp else {}


@dataclass(frozen=True)
class Setup:
    env: Mapping[str, str] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    session_meta: Mapping[str, Any] = field(default_factory=dict)
    no_tools: str = ""  # tells the user why this launch goes without Kandev's tools


def plain(launch: LaunchOptions) -> Setup:
    return Setup()


def claude(launch: LaunchOptions) -> Setup:
    options: dict[str, Any] = {
        # A repository's settings can allow tools and add hooks, so they are off. Adding the folder keeps its CLAUDE.md.
        "settingSources": ["user"],
        "additionalDirectories": [str(launch.cwd)],
        "allowedTools": [f"mcp__{MCP_SERVER}"],
    }
    env = {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"}
    settings: dict[str, Any] = {"env": _claude_fallback_variables(launch) | _claude_proxy_variables(launch)}
    env |= settings["env"]  # and in its settings, since the `env` of the user's settings outranks the environment
    if not launch.auto_fallback:
        settings["fallbackModel"] = list(launch.models[1:])
    if launch.models[1:]:
        options["fallbackModel"] = launch.models[1]  # this outranks even managed settings
    if pinned := [model for model in launch.models if model not in ("default", *CLAUDE_ALIASES)]:
        # A listed id narrows its family's alias to itself, unless the family's prefix is listed too.
        families = [f"claude-{alias}" for alias in CLAUDE_ALIASES if alias in launch.models]
        # An id listed here is checked with the API when it is set; one in `modelPicker` is not.
        settings["availableModels"] = [*pinned, *CLAUDE_ALIASES, *families]
        # Otherwise it reports an old id as set, and runs a newer model.
        env["CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP"] = "1"
    return Setup(env=env, session_meta={"claudeCode": {"options": options | {"settings": settings}}})


def _claude_fallback_variables(launch: LaunchOptions) -> dict[str, str]:
    """Return the variables that keep Claude Code from falling back to a model that the profile does not name."""
    if launch.auto_fallback:
        return {}
    if launch.models[1:]:
        return {"CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1", "CLAUDE_CODE_DISABLE_MODEL_ACCESS_FALLBACK": "1"}
    return {"CLAUDE_CODE_NO_MODEL_FALLBACK": "1"}


def _claude_proxy_variables(launch: LaunchOptions) -> dict[str, str]:
    """Bypass a proxy for Kandev's tools, also where the user's settings name the proxy or its exceptions."""
    folder = launch.env.get("CLAUDE_CONFIG_DIR") or launch.home() / ".claude"
    theirs = {}
    with suppress(OSError, ValueError):
        theirs = fields(fields(json.loads(Path(folder, "settings.json").read_bytes())).get("env"))
    return launch.bypass({**launch.env, **{name: str(value) for name, value in theirs.items()}})


def codex(launch: LaunchOptions) -> Setup:
    ours: dict[str, Any] = {}
    folder = launch.cwd / (launch.env.get("CODEX_HOME") or launch.home() / ".codex")
    env = launch.bypass({**launch.env, **in_env_files([folder / ".env"])})
    # The adapter trusts a folder, and so its rules on what runs unasked. Distrust also drops AGENTS.md.
    if (launch.cwd / ".codex").is_dir():
        ours["projects"] = {str(launch.cwd): {"trust_level": "untrusted"}}
    if launch.mcp:
        # A server given over ACP cannot be approved up front, so this one takes its place.
        env["KANDEV_MCP_TOKEN"] = launch.mcp.token
        server = {"url": launch.mcp.url, "bearer_token_env_var": "KANDEV_MCP_TOKEN"}
        ours["mcp_servers"] = {MCP_SERVER: server | {"default_tools_approval_mode": "approve"}}
    return Setup(env=env | {"CODEX_CONFIG": json.dumps(_merged(_json_variable(launch, "CODEX_CONFIG"), ours))})


def gemini(launch: LaunchOptions) -> Setup:
    # It connects to MCP servers only in a trusted folder, but there it also runs the hooks of the folder's settings.
    has_settings = (launch.cwd / ".gemini" / "settings.json").exists()
    trust = launch.env.get(GEMINI_TRUST) or ("false" if has_settings else "true")
    why = (
        f"{GEMINI_TRUST} is “{trust}”" if launch.env.get(GEMINI_TRUST) else "its .gemini/settings.json can run commands"
    )
    no_tools = (
        f"Gemini CLI does not trust this folder, because {why}. So it has none of Kandev's tools and cannot create "
        f"tasks. If you trust the repository, set {GEMINI_TRUST}=true in the profile."
    )
    home = launch.home("GEMINI_CLI_HOME")
    folders = (launch.cwd.path, *launch.cwd.path.parents, home) if trust == "true" else ()
    theirs = in_env_files(launch.cwd / folder / name for folder in folders for name in (".gemini/.env", ".env"))
    return Setup(
        # Its own fallback cannot be turned off, and only its debug log tells of it.
        env={GEMINI_TRUST: trust, "GEMINI_DEBUG_LOG_FILE": "/dev/stderr"} | launch.bypass({**theirs, **launch.env}),
        no_tools=no_tools if trust == "false" else "",
        # These replace any policies that a repository names, and the user's policy folder, so that is named again.
        flags=(
            f"--policy={home / '.gemini' / 'policies'}",
            f"--policy={GEMINI_POLICIES / 'ask.toml'}",
            f"--admin-policy={GEMINI_POLICIES / 'kandev.toml'}",
        ),
    )


def opencode(launch: LaunchOptions) -> Setup:
    config = _json_variable(launch, "OPENCODE_CONFIG_CONTENT")
    permission = _json_variable(launch, "OPENCODE_PERMISSION")
    theirs = _merged(config["permission"] if isinstance(config.get("permission"), dict) else {}, permission)
    ours = {
        "edit": "deny" if launch.mode == "plan" else _asking(theirs.get("edit")),
        "bash": _asking(theirs.get("bash")),
        "task": "deny",  # Subagents hang when they must ask.
        f"{MCP_SERVER}_*": "allow",
    }
    # Turning off the repository's configuration turns off its instructions too.
    notes = [str(path) for name in ("AGENTS.md", "CLAUDE.md") if (path := launch.cwd / name).is_file()]
    return Setup(
        env={
            "OPENCODE_PERMISSION": json.dumps(permission | ours),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_CONFIG_CONTENT": json.dumps(_merged(config, {"instructions": notes[:1]})),
            # Without a password, its HTTP server shows every session to any local caller.
            "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(),
        }
    )


def _asking(rule: object) -> object:
    """Return an OpenCode rule that asks, and keeps the user's denials and narrower patterns. The last match wins."""
    patterns = rule if isinstance(rule, dict) else {"*": rule}
    if patterns.get("*") == "deny":
        return rule
    return {"*": "ask"} | {pattern: action for pattern, action in patterns.items() if pattern != "*"}


def _json_variable(launch: LaunchOptions, name: str) -> dict[str, Any]:
    try:
        value = json.loads(launch.env.get(name) or "{}")
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise Invalid(f"{name} is not a plain JSON object. Correct it in the profile or in Kandev's environment.")
    return value


def _merged(theirs: Any, ours: Any) -> Any:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs | {key: _merged(theirs.get(key), value) for key, value in ours.items()}
    if isinstance(theirs, list) and isinstance(ours, list):
        return theirs + ours
    return ours
