"""How a user would point each agent at a model server of their own. Permissions are left to Kandev's catalogue.

No agent has the cheap or the costly model as its default, so one that ignores its profile shows in the log.
To add an agent, add its npm package to packages.txt and an entry to AGENTS.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.real_agents.scripted_model import MODELS


@dataclass(frozen=True)
class RealAgent:
    kind: str  # its key in the catalogue
    configure: Callable[[Path, str], dict[str, str]]  # given HOME and the model server's URL, returns its variables
    model_prefix: str = ""
    checks_models: bool = False  # it learns that a model is missing by asking the API


def opencode(home, url):
    models = {name: {"limit": {"context": 200_000, "output": 8000}} for name in [*MODELS, "scripted-default"]}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}}
    config = {
        "model": "scripted/scripted-default",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider | {"models": models}},
        "share": "disabled",
    }
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/opencode.json").write_text(json.dumps(config))
    return {
        f"OPENCODE_DISABLE_{name}": "1" for name in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
    }


def claude(home, url):
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "ENABLE_TOOL_SEARCH": "false",  # or the model is not offered MCP tools up front
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


AGENTS = [RealAgent("opencode", opencode, model_prefix="scripted/"), RealAgent("claude", claude, checks_models=True)]
