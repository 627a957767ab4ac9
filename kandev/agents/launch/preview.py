"""The command that a profile would run, read from the same spec as a launch."""

import shlex
from dataclasses import dataclass

from django.conf import settings

from kandev.agents.launch.spec import McpEndpoint, launch_spec
from kandev.agents.models import AgentProfile
from kandev.errors import Refusal
from kandev.executors.ending import MARKER
from kandev.executors.paths import on_this_machine


@dataclass(frozen=True)
class Preview:
    command: str = ""
    added_variables: tuple[str, ...] = ()
    problem: str = ""


def preview(profile: AgentProfile) -> Preview:
    """Preview the profile's command. Secrets are left out, so none is shown and a missing one is no error."""
    plain = [item for item in profile.env_vars if "sealed" not in item]
    named = {name: getattr(profile, name) for name in ("agent", "model", "mode", "cli_flags", "command_prefix")}
    draft = AgentProfile(env_vars=plain, **named)
    try:
        spec = launch_spec(draft, cwd=on_this_machine(settings.DATA_DIR), marker="", mcp=McpEndpoint("", ""))
    except Refusal as refusal:
        return Preview(problem=refusal.message)
    return Preview(shlex.join(spec.argv), tuple(sorted([*spec.added_variables, MARKER])))
