"""Gemini CLI sends no input. A call's id begins with the name of its tool, and its title has the rest."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from kandev.acp.events import Subagent, ToolCall
from kandev.acp.values import Json

DELEGATING = re.compile(r"Delegating to agent '(.+)'")
PROPOSING = re.compile(r"Requesting plan approval for: (.+)")
WORKING_IN = re.compile(r"\[(?:current working directory|in) (.+?)\] ?(.*)", re.DOTALL)
FALLING_BACK = re.compile(
    r"\[([\d:.T-]{23}Z)\] \[LOG\] Model fallback activated: switching from (\S{1,300}) to (\S{1,300})"
)
RECENT = timedelta(minutes=5)


def fallback_in(log: str, model: str) -> str:
    """Return the model that the session has fallen back to, or "". Gemini says so only in its debug log.

    It names the model that failed only if that is not the session's. With an automatic model it is free to choose.
    """
    found = [new for at, old, new in FALLING_BACK.findall(log) if old in ("unknown", model) and _is_recent(at)]
    return found[-1] if found and not model.startswith("auto") else ""


def _is_recent(timestamp: str) -> bool:
    """The log also quotes commands and web pages. They can hold such a line, but hardly with the current time."""
    try:
        return abs(datetime.now(UTC) - datetime.fromisoformat(timestamp)) < RECENT
    except ValueError:
        return False


def is_subagent(call: ToolCall, update: Json) -> bool:
    return call.id.startswith("invoke_agent_")


def details(call: ToolCall, update: Json) -> Subagent:
    named = DELEGATING.fullmatch(call.title)
    return Subagent(description=call.title, subagent_type=named[1] if named else "")


def with_command(call: ToolCall) -> ToolCall:
    if not (call.id.startswith("run_shell_command_") and call.title):
        return call
    call = replace(call, input=call.input or {"command": call.title})
    if not call.finished and (where := WORKING_IN.fullmatch(call.output)):
        return replace(call, input=call.input | {"cwd": where[1]}, output=where[2])
    return call


def with_plan(call: ToolCall, latest_first: Iterable[ToolCall]) -> ToolCall:
    """Add the plan's text to a plan request. Gemini names only the file, so read the call that last wrote it."""
    if not (call.id.startswith("exit_plan_mode_") and (named := PROPOSING.fullmatch(call.title))):
        return call
    diffs = (diff for earlier in latest_first if earlier.status == "completed" for diff in earlier.diffs)
    plan = next((diff.new for diff in diffs if diff.path == named[1]), f"The plan is in `{named[1]}`.")
    return replace(call, title="Approve Plan", kind="switch_mode", plan=plan)
