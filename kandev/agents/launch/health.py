"""Whether an agent and a profile seem able to run, and how to fix them. A hint: the live session decides."""

import shlex
import shutil
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from django.utils import timezone

from kandev.acp.capabilities import Capabilities
from kandev.agents import env_vars
from kandev.agents.launch.model_rule import ModelDecision, ModelPolicy, decide
from kandev.agents.models import Agent, AgentProfile
from kandev.core.records import update
from kandev.errors import Refusal
from kandev.executors.arguments import split_arguments

SIGNED_OUT_CODE = "agent_signed_out"


class State(StrEnum):
    INSTALLED = "installed"
    MISSING = "missing"
    SIGNED_OUT = "signed_out"
    CANNOT_START = "cannot_start"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Status:
    """An agent's status. `advice` is a sentence that introduces `command`, if there is one."""

    state: State
    label: str
    advice: str = ""
    command: str = ""

    @property
    def failing(self) -> bool:
        return self.state not in (State.INSTALLED, State.UNCHECKED)


@dataclass(frozen=True)
class Flaw:
    label: str
    advice: str
    fatal: bool = True


def agent_status(agent: Agent) -> Status:
    entry = None if agent.scripted else agent.entry
    if not agent.installed:
        if entry:
            return Status(State.MISSING, "Not installed", "Install it on the machine that runs Kandev:", entry.install)
        return Status(State.MISSING, "Not installed", "Install its program, or put its full path in its command.")
    if agent.probe_code == SIGNED_OUT_CODE:
        if entry:
            return Status(State.SIGNED_OUT, "Not signed in", "Sign in on the machine that runs Kandev:", entry.sign_in)
        return Status(State.SIGNED_OUT, "Not signed in", "Sign in with the agent's own command, then check again.")
    if agent.probe_code and agent.probe_code != "agent_missing":
        return Status(State.CANNOT_START, "Cannot start", "Run it in a terminal to see why:", shlex.join(agent.argv))
    if agent.probe_code or not agent.probed_at:
        return Status(State.UNCHECKED, "Not checked yet", "Refresh its models, or run:", "kandev doctor")
    return Status(State.INSTALLED, "Installed")


def agent_obstacle(profile: AgentProfile) -> Status | None:
    """Return the agent's failing status, unless the profile has its own way to find the program or to sign in."""
    status = agent_status(profile.agent)
    has_secrets = any("sealed" in item for item in profile.env_vars)
    own_way = profile.command_prefix or (_own_path(profile) if status.state == State.MISSING else has_secrets)
    return status if status.failing and not own_way else None


def expected_model(profile: AgentProfile) -> ModelDecision:
    """What the model rule would decide if the agent offered what it last listed."""
    policy = ModelPolicy(profile.model, profile.fallback_model, profile.auto_fallback)
    return decide(policy, {model: "" for model in policy.candidates if profile.agent.seems_gone(model)}, "")


def model_flaw(profile: AgentProfile) -> Flaw | None:
    decision = expected_model(profile)
    advice = f"The agent did not list “{profile.model}”. Choose another model."
    if decision.refused:
        return Flaw("model unavailable", advice)
    if decision.fell_back:
        return Flaw(f"would run {decision.effective or 'the agent’s choice'}", advice, fatal=False)
    return None


def profile_flaws(profile: AgentProfile) -> list[Flaw]:
    """What is wrong with the profile itself, whatever its agent's status."""
    flaws = [flaw] if (flaw := model_flaw(profile)) else []
    modes = [mode["id"] for mode in profile.agent.modes]
    if profile.mode and modes and profile.mode not in modes:
        flaws.append(Flaw("mode unavailable", f"The agent did not list “{profile.mode}”. Choose another mode."))
    prefix = split_arguments(profile.command_prefix)
    # A relative path is looked up in the task's folder, which is not known here.
    if prefix and not prefix[0].startswith(".") and not shutil.which(prefix[0], path=_own_path(profile) or None):
        flaws.append(Flaw("prefix not found", "Install the program of its command prefix, or change the prefix."))
    return flaws + secret_flaws(profile.env_vars)


def secret_flaws(stored: env_vars.Stored) -> list[Flaw]:
    missing = [item["key"] for item in env_vars.public(stored) if item.get("missing")]
    return [Flaw("secret missing", f"Enter the value of {', '.join(missing)}.")] if missing else []


def offered(capabilities: Capabilities, version: str) -> dict[str, Any]:
    """The fields of an agent that say what it offers."""
    return {
        "models": [asdict(choice) for choice in capabilities.models],
        "modes": [asdict(choice) for choice in capabilities.modes],
        "options": [asdict(option) | {"choices": list(map(asdict, option.choices))} for option in capabilities.options],
        "version": version[:200],
    }


def record_working(agent: Agent, found: dict[str, Any]) -> Agent:
    return update(agent, probed_at=timezone.now(), probe_error="", probe_code="", **found)


def record_failing(agent: Agent, refusal: Refusal) -> Agent:
    return update(agent, probed_at=timezone.now(), probe_error=refusal.message, probe_code=refusal.code)


def _own_path(profile: AgentProfile) -> str:
    return next((item.get("value", "") for item in profile.env_vars if item["key"] == "PATH"), "")
