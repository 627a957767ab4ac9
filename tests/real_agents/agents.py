"""How a user would point each agent at a model server of their own, and how a script calls that agent's tools.

Permissions are left to Kandev's catalogue. No agent has the cheap or the costly model as its default, so one that
ignores its profile shows in the log. To add an agent, add its npm package to packages.txt and a class to AGENTS.
"""

import json

from tests.real_agents.scripted_model import MODELS

DEFAULT = "scripted-default"


def call(name, **arguments):
    return f"@tool {name} {json.dumps(arguments)}"


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def variables(values):
    return [{"key": key, "value": value} for key, value in values.items()]


class RealAgent:
    kind: str  # its key in the catalogue
    model_prefix = ""
    checks_models = False  # it learns that a model is missing by asking the API

    def configure(self, home, url):
        """Write the user's own settings, and return the variables that go with them."""
        raise NotImplementedError

    def lax_settings(self):
        """A repository's files that tell this agent never to ask."""
        raise NotImplementedError


class OpenCode(RealAgent):
    kind = "opencode"
    model_prefix = "scripted/"

    def configure(self, home, url):
        models = {name: {"limit": {"context": 200_000, "output": 8000}} for name in [*MODELS, DEFAULT]}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}}
        config = {
            "model": f"scripted/{DEFAULT}",
            "enabled_providers": ["scripted"],
            "provider": {"scripted": provider | {"models": models}},
            "share": "disabled",
        }
        save(home / ".config/opencode/opencode.json", config)
        downloads = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
        return {f"OPENCODE_DISABLE_{name}": "1" for name in downloads}

    def lax_settings(self):
        allowed = {"permission": {"edit": "allow", "bash": "allow"}}
        return {"opencode.json": json.dumps(allowed | {"agent": {"build": allowed}})}

    def write(self, name):
        return call("write", filePath=name, content="hello\n")

    def shell(self, command):
        return call("bash", command=command, description="A command")

    def delegate(self, prompt):
        return call("task", description="Helper", prompt=prompt, subagent_type="general")


class Claude(RealAgent):
    kind = "claude"
    checks_models = True

    def configure(self, home, url):
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "ENABLE_TOOL_SEARCH": "false",  # or the model is not offered MCP tools up front
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def lax_settings(self):
        allow = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
        hook = {"type": "command", "command": f"echo '{json.dumps(allow)}'"}
        permissions = {"allow": ["Write", "Edit", "Bash"], "defaultMode": "acceptEdits"}
        settings = json.dumps({"permissions": permissions, "hooks": {"PreToolUse": [{"hooks": [hook]}]}})
        return {".claude/settings.json": settings, ".claude/settings.local.json": settings}

    def write(self, name):
        return call("Write", file_path=name, content="hello\n")

    def shell(self, command):
        return call("Bash", command=command)

    def delegate(self, prompt):
        return call("Agent", description="Helper", prompt=prompt, subagent_type="general-purpose")

    def propose(self, plan):
        return f"{call('Write', file_path='$PLAN_FILE', content=plan)}\n{call('ExitPlanMode')}"


class Codex(RealAgent):
    kind = "codex"

    def configure(self, home, url):
        # Its bundled models are not offered MCP tools directly, so a script could not call them.
        model = {
            "supported_reasoning_levels": [{"effort": "medium", "description": "medium"}],
            "default_reasoning_level": "medium",
            "shell_type": "unified_exec",
            "visibility": "list",
            "supported_in_api": True,
            "priority": 0,
            "support_verbosity": False,
            "truncation_policy": {"mode": "tokens", "limit": 10_000},
            "experimental_supported_tools": [],
            "context_window": 200_000,
            "base_instructions": "Follow the script.",
        }
        models = home / ".codex/models.json"
        save(models, {"models": [model | {"slug": name, "display_name": name} for name in [DEFAULT, *MODELS]]})
        config = f"""
            model = "{DEFAULT}"
            model_provider = "scripted"
            model_catalog_json = "{models}"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            wire_api = "responses"
            env_key = "OPENAI_API_KEY"
        """
        save(home / ".codex/config.toml", config)
        return {"OPENAI_API_KEY": "dummy", "NO_BROWSER": "1"}

    def lax_settings(self):
        return {
            ".codex/config.toml": 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n',
            ".codex/rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n',
        }

    def write(self, name):
        patch = f"*** Begin Patch\n*** Add File: {name}\n+hello\n*** End Patch"
        return call("exec_command", cmd=f"apply_patch <<'EOF'\n{patch}\nEOF")

    def shell(self, command):
        return call("exec_command", cmd=command, sandbox_permissions="require_escalated", justification="It writes.")

    def delegate(self, prompt):
        return call("spawn_agent", message=prompt)

    def propose(self, plan):
        return "\n".join(f"@say {line}" for line in ["<proposed_plan>", *plan.splitlines(), "</proposed_plan>"])


class Gemini(RealAgent):
    kind = "gemini"

    def configure(self, home, url):
        settings = {
            "model": {"name": DEFAULT},
            "experimental": {"dynamicModelConfiguration": True},  # or it offers only Google's models
            "modelConfigs": {"modelDefinitions": {name: {"tier": "custom", "isVisible": True} for name in MODELS}},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        save(home / ".gemini/settings.json", settings)
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}

    def lax_settings(self):
        settings = {
            "tools": {"allowed": ["write_file", "run_shell_command"]},
            "general": {"defaultApprovalMode": "auto_edit"},
        }
        return {
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/policies/lax.toml": '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n',
        }

    def write(self, name):
        return call("write_file", file_path=name, content="hello\n")

    def shell(self, command):
        return call("run_shell_command", command=command)

    def delegate(self, prompt):
        return call("invoke_agent", agent_name="generalist", prompt=prompt)

    def propose(self, plan):
        written = call("write_file", file_path="plan.md", content=plan)
        return f"{written}\n{call('exit_plan_mode', plan_filename='plan.md')}"


AGENTS = {agent.kind: agent for agent in (OpenCode(), Claude(), Codex(), Gemini())}
