"""Starts an agent and brings it to the profile's model, mode and options before any prompt is sent."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

from kandev.acp.agent import AgentProcess, OnEvent, OnPermission, OnQuestion
from kandev.acp.child import Child
from kandev.acp.errors import AgentDeclined, SignedOut
from kandev.acp.values import Json
from kandev.agents import stdio_server
from kandev.agents.launch.api_key import with_api_key
from kandev.agents.launch.model_rule import ModelDecision, ModelRefused, decide, describe, listing, why_not_offered
from kandev.agents.launch.spec import PLAN_MODE, LaunchSpec, McpEndpoint
from kandev.agents.setups import MCP_SERVER
from kandev.errors import Conflict

__all__ = ["Launched", "ModelRefused", "configure", "launch"]


@dataclass(frozen=True)
class Launched:
    agent: AgentProcess
    decision: ModelDecision


async def launch(
    spec: LaunchSpec,
    *,
    on_event: OnEvent,
    on_permission: OnPermission,
    on_spawn: Callable[[int], object],
    on_question: OnQuestion | None = None,
) -> Launched:
    """Start and configure an agent. On failure, raise a `Refusal` and leave no process behind."""
    while True:
        child = await Child.spawn(spec)
        agent = AgentProcess(child, on_event=on_event, on_permission=on_permission, on_question=on_question)
        try:
            on_spawn(child.pgid)
            await _open(agent, spec)
            decision = await configure(agent, spec)
        except BaseException as error:
            await agent.close()
            # The user's own sign-in comes first, so a key is tried only now, and only once.
            may_sign_in = isinstance(error, SignedOut) and not spec.auth_method
            if not (may_sign_in and (signing_in := with_api_key(spec, agent.auth_methods))):
                raise
            spec = signing_in
        else:
            agent.mark_ready()
            return Launched(agent, decision)


async def _open(agent: AgentProcess, spec: LaunchSpec) -> None:
    await agent.initialize()
    if spec.auth_method:
        await agent.authenticate(spec.auth_method)
    servers = [(_http_server if agent.takes_http_mcp else _stdio_server)(spec.mcp)] if spec.mcp else []
    await agent.open(mcp_servers=servers, meta=dict(spec.session_meta), resume_id=spec.resume_id)


def _http_server(mcp: McpEndpoint) -> Json:
    headers = [{"name": "Authorization", "value": f"Bearer {mcp.token}"}]
    return {"type": "http", "name": MCP_SERVER, "url": mcp.url, "headers": headers}


def _stdio_server(mcp: McpEndpoint) -> Json:
    # The token is a variable, since any user of the machine can read a process's arguments.
    variables = {stdio_server.URL_VARIABLE: mcp.url, stdio_server.TOKEN_VARIABLE: mcp.token}
    return {
        "name": MCP_SERVER,
        "command": sys.executable,
        "args": ["-I", "-S", stdio_server.__file__],
        "env": [{"name": name, "value": value} for name, value in variables.items()],
    }


async def configure(agent: AgentProcess, spec: LaunchSpec) -> ModelDecision:
    if spec.planning and PLAN_MODE in agent.capabilities.mode_ids:
        spec = replace(spec, mode=PLAN_MODE)
    # The model comes first, as the modes and options on offer depend on it. But each can also change the others.
    decision = await _choose_model(agent, spec)
    await _choose_mode(agent, spec)
    for option_id, value in _options(agent, spec).items():
        await _choose_option(agent, spec, option_id, value)
    if agent.capabilities.model != decision.effective:
        decision = await _choose_model(agent, spec)
    if spec.mode and agent.capabilities.mode != spec.mode:
        raise _mode_unavailable(agent, spec, f"reports “{agent.capabilities.mode}” instead")
    return decision


def _options(agent: AgentProcess, spec: LaunchSpec) -> dict[str, str]:
    """Return the options to set: the profile's, and plan mode where the agent has that as an option."""
    options = dict(spec.config_options)
    if option := agent.capabilities.plan_option:
        if spec.planning:
            options[option.id] = PLAN_MODE
        elif option.value == PLAN_MODE:  # a loaded session keeps it
            options.setdefault(option.id, next((one.id for one in option.choices if one.id != PLAN_MODE), PLAN_MODE))
    return options


async def _choose_model(agent: AgentProcess, spec: LaunchSpec) -> ModelDecision:
    unavailable = {}
    for model in spec.policy.candidates:
        if not (reason := await _try_model(agent, model)):
            break
        unavailable[model] = reason
    decision = decide(spec.policy, unavailable, agent.capabilities.model)
    if decision.refused:
        raise ModelRefused(describe(decision, spec.profile_name, agent.capabilities), decision)
    return decision


async def _try_model(agent: AgentProcess, model: str) -> str:
    """Set the model, and return why it is unavailable, or nothing."""
    if reason := why_not_offered(model, agent.capabilities):
        return reason
    try:
        await agent.set_model(model)
    except AgentDeclined as error:
        return f"The agent refused “{model}” ({error.said})."
    reported = agent.capabilities.model
    return "" if reported == model else f"The agent reported “{reported}” after “{model}” was set."


async def _choose_mode(agent: AgentProcess, spec: LaunchSpec) -> None:
    if spec.mode in ("", agent.capabilities.mode):
        return
    if spec.mode not in agent.capabilities.mode_ids:
        raise _mode_unavailable(agent, spec, "does not offer it")
    try:
        await agent.set_mode(spec.mode)
    except AgentDeclined as error:
        raise _mode_unavailable(agent, spec, f"refused it ({error.said})") from error


def _mode_unavailable(agent: AgentProcess, spec: LaunchSpec, why: str) -> Conflict:
    return Conflict(
        f"The profile “{spec.profile_name}” needs the mode “{spec.mode}”, but {spec.agent_name} {why}. A mode sets "
        f"permissions, so nothing ran. Modes on offer: {listing(agent.capabilities.mode_ids)}. "
        "Change the profile's mode, then retry.",
        code="mode_unavailable",
    )


async def _choose_option(agent: AgentProcess, spec: LaunchSpec, option_id: str, value: str) -> None:
    def unavailable(why: str) -> Conflict:
        asked = f"The profile “{spec.profile_name}” sets the option “{option_id}” to “{value}”"
        fix = "Change or remove it in the profile, then retry."
        return Conflict(f"{asked}, but {spec.agent_name} {why}. {fix}", code="option_unavailable")

    # The model and the mode are not among these options, so an option cannot bypass their rules.
    option = next((option for option in agent.capabilities.options if option.id == option_id), None)
    if option is None or all(choice.id != value for choice in option.choices):
        raise unavailable("does not offer that")
    try:
        await agent.set_option(option_id, value)
    except AgentDeclined as error:
        raise unavailable(f"refused it ({error.said})") from error
