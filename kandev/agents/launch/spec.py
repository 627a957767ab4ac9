"""Reads a profile into the plain values that a launch needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from kandev.acp.capabilities import PLAN_MODE
from kandev.acp.child import Program
from kandev.agents.env_vars import reveal, secret_values
from kandev.agents.launch.model_rule import ModelPolicy
from kandev.agents.models import AgentProfile
from kandev.agents.proxy import bypass_variables
from kandev.agents.setups import LaunchOptions, McpEndpoint, Setup
from kandev.environment import user_environment
from kandev.executors.arguments import split_arguments
from kandev.executors.paths import ExecutorPath

__all__ = ["PLAN_MODE", "LaunchSpec", "McpEndpoint", "launch_spec"]

KEY_SUFFIXES = ("_API_KEY", "_AUTH_TOKEN", "_OAUTH_TOKEN")
SHORTEST_KEY = 20  # a shorter one is a placeholder for a local model, such as "ollama"


@dataclass(frozen=True, kw_only=True)
class LaunchSpec(Program):
    agent_command: tuple[str, ...] = ()  # `argv` without the profile's prefix and flags
    auth_method: str = ""
    profile_name: str
    policy: ModelPolicy
    mode: str
    planning: bool = False
    cannot_plan: tuple[str, ...] = ()
    config_options: Mapping[str, str]
    session_meta: Mapping[str, Any]
    mcp: McpEndpoint | None
    resume_id: str
    no_tools: str = ""
    added_variables: tuple[str, ...] = ()


def launch_spec(
    profile: AgentProfile,
    *,
    cwd: ExecutorPath,
    marker: str,
    mcp: McpEndpoint | None = None,
    resume_id: str = "",
    executor_variables: Sequence[dict[str, str]] = (),
    chosen_model: str = "",
    chosen_mode: str = "",
    planning: bool = False,
) -> LaunchSpec:
    """Build the launch spec for a profile.

    `marker` must be new for each launch: every process that carries it is ended with the agent. A model or mode that a
    person chose for the session overrides the profile's, and has no fallback.
    """
    agent, entry = profile.agent, profile.agent.entry
    policy = ModelPolicy(profile.model, profile.fallback_model, profile.auto_fallback)
    policy = ModelPolicy(chosen_model) if chosen_model else policy
    mode = chosen_mode or profile.mode or (entry.ask_mode if entry else "")
    if planning and entry:  # an agent without a plan mode gets its asking mode
        mode = PLAN_MODE if PLAN_MODE in entry.modes else entry.ask_mode
    variables = [*executor_variables, *profile.env_vars]
    env = user_environment() | reveal(variables)
    setup = (
        entry.setup(LaunchOptions(cwd, env, mode, policy.candidates, mcp, policy.auto_fallback)) if entry else Setup()
    )
    added = (bypass_variables(env, mcp.url) if mcp else {}) | dict(setup.env)
    return LaunchSpec(
        agent_name=agent.name,
        argv=(*split_arguments(profile.command_prefix), *agent.argv, *setup.flags, *profile.cli_flags),
        agent_command=tuple(agent.argv),
        cwd=cwd,
        env=env | added,
        marker=marker,
        answer_seconds=settings.AGENT_START_SECONDS,
        install=entry.install if entry and not entry.scripted else "",
        sign_in=entry.sign_in if entry and not entry.scripted else "",
        secrets=(*secret_values(variables), *_keys_in(env), mcp.token if mcp else ""),
        profile_name=profile.name,
        policy=policy,
        mode=mode,
        planning=planning,
        cannot_plan=entry.cannot_plan if entry else (),
        config_options=dict(profile.config_options),
        session_meta=setup.session_meta,
        mcp=mcp,
        resume_id=resume_id,
        no_tools=setup.no_tools,
        added_variables=tuple(added),
    )


def _keys_in(env: Mapping[str, str]) -> list[str]:
    """Return the API keys among the variables. Nobody can mark those of Kandev's own environment as secret."""
    return [value for name, value in env.items() if name.endswith(KEY_SUFFIXES) and len(value) >= SHORTEST_KEY]
