"""Drives a real demo agent from a test that is not async."""

import asyncio
import json
from pathlib import Path
from uuid import uuid4

import psutil
import pytest
import uvloop

from kandev.acp.events import Text, ToolCall
from kandev.agents.launch.spec import launch_spec
from kandev.agents.launch.start import launch
from kandev.agents.models import Agent, AgentProfile
from kandev.executors.ending import MARKER
from kandev.executors.paths import on_this_machine


def marked(marker):
    return [p for p in psutil.process_iter(["environ"]) if (p.info["environ"] or {}).get(MARKER) == marker]


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Driver:
    def __init__(self, folder: Path, runner: asyncio.Runner):
        self.folder, self.run = folder, runner.run
        self.marker = uuid4().hex
        self.events, self.requests, self.agents, self.groups = [], [], [], []
        self.answer = "allow"  # None leaves a permission request open

    def spec(self, *flags, command=(), mcp=None, resume_id="", **fields):
        agent = Agent(name="Demo", kind="" if command else "demo", command=list(command))
        flags = [] if command else [*flags, "--log", str(self.folder / "prompts.jsonl")]
        profile = AgentProfile(agent=agent, name="Careful", cli_flags=flags, **fields)
        return launch_spec(profile, cwd=on_this_machine(self.folder), marker=self.marker, mcp=mcp, resume_id=resume_id)

    async def launch(self, spec):
        launched = await launch(spec, on_event=self.events.append, on_permission=self._ask, on_spawn=self.groups.append)
        self.agents.append(launched.agent)
        return launched

    def start(self, *flags, **fields):
        """Launch the agent, and return the decision on its model."""
        return self.run(self.launch(self.spec(*flags, **fields))).decision

    def prompt(self, text):
        return self.run(asyncio.wait_for(self.agent.prompt(text), 30))

    async def until(self, condition):
        async with asyncio.timeout(30):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.005)

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def agent(self):
        return self.agents[-1]

    @property
    def said(self):
        return "".join(event.text for event in self.of(Text) if event.kind == "agent")

    @property
    def calls(self):
        return list({call.key: call for call in self.of(ToolCall)}.values())

    @property
    def prompted(self):
        """The model and mode of each prompt, as the agent itself logged them."""
        log = self.folder / "prompts.jsonl"
        lines = log.read_text().splitlines() if log.exists() else []
        return [(entry["model"], entry["mode"]) for entry in map(json.loads, lines)]

    async def _ask(self, request):
        self.requests.append(request)
        return self.answer or await asyncio.Future()


@pytest.fixture
def demo(tmp_path):
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        driver = Driver(tmp_path, runner)
        yield driver
        for agent in driver.agents:
            runner.run(agent.close())
    assert marked(driver.marker) == []
