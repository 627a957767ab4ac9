"""Asks an agent what it offers, as a hint for forms. No prompt is sent, so it costs nothing."""

import asyncio
from dataclasses import replace
from typing import Any
from uuid import uuid4

from kandev.acp.events import PermissionRequest
from kandev.agents.launch.health import offered, record_failing, record_working
from kandev.agents.launch.spec import LaunchSpec, launch_spec
from kandev.agents.models import Agent, AgentProfile
from kandev.errors import Refusal
from kandev.executors.backends import THIS_MACHINE
from kandev.executors.paths import temporary_folder


def probe_agent(agent: Agent) -> Agent:
    """Store what the agent offers. If it fails, store why, and keep what was known."""
    try:
        with temporary_folder(THIS_MACHINE, "kandev-probe-") as folder:
            spec = launch_spec(AgentProfile(agent=agent), cwd=folder, marker=uuid4().hex)
            found = asyncio.run(_read_capabilities(replace(spec, mode="")))
    except Refusal as refusal:
        return record_failing(agent, refusal)
    return record_working(agent, found)


async def _read_capabilities(spec: LaunchSpec) -> dict[str, Any]:
    from kandev.agents.launch.start import launch  # The ACP library is slow to import, and pages import this module.

    launched = await launch(spec, on_event=lambda event: None, on_permission=_decline, on_spawn=lambda pgid: None)
    await launched.agent.close()
    return offered(launched.agent.capabilities, launched.agent.version)


async def _decline(request: PermissionRequest) -> None:
    return None
