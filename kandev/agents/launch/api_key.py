"""Signs an agent in with an API key from its environment. Other ways to sign in need a person, and are never used."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.conf import settings

from kandev.acp.values import Json, objects, text
from kandev.agents.launch.spec import LaunchSpec

CODEX_METHODS = ("api-key", "codex-api-key", "openai-api-key")
CODEX_KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")
CODEX_IN_MEMORY = Path(__file__).with_name("codex-in-memory.sh")


def with_api_key(spec: LaunchSpec, methods: Sequence[Json]) -> LaunchSpec | None:
    """Return a launch that signs in by one of the agent's methods, or None if the environment has no key for any."""
    for method in methods:
        if method.get("id") in CODEX_METHODS and any(spec.env.get(name, "").strip() for name in CODEX_KEYS):
            return replace(spec, auth_method=method["id"], env={**spec.env, **_codex_in_memory(spec)})
        if method.get("type") == "env_var" and text(method.get("id")) and _has_variables(method, spec.env):
            return replace(spec, auth_method=method["id"])
    return None


def _has_variables(method: Json, env: Mapping[str, str]) -> bool:
    needed = [text(one.get("name")) for one in objects(method.get("vars")) if one.get("optional") is not True]
    return bool(needed) and all(map(env.get, needed))


def _codex_in_memory(spec: LaunchSpec) -> dict[str, str]:
    """Return the variables that keep Codex from saving the key.

    It would replace the user's own sign-in, even one that has only expired, and every other profile would then use
    this key. The adapter cannot pass that setting on, but it can run Codex through a script.
    """
    own = spec.env.get("CODEX_PATH")
    command = [own] if own else [*spec.agent_command, "cli"]
    return {"CODEX_PATH": str(_executable(CODEX_IN_MEMORY)), "KANDEV_CODEX_COMMAND": shlex.join(command)}


def _executable(script: Path) -> Path:
    """Return the script, or a copy in the data folder if the installer has dropped its executable bit."""
    if os.access(script, os.X_OK):
        return script
    with NamedTemporaryFile(dir=settings.DATA_DIR, delete=False) as copy:
        copy.write(script.read_bytes())
    Path(copy.name).chmod(0o700)
    return Path(copy.name).replace(settings.DATA_DIR / script.name)
