"""Drives one agent process for one session, a turn at a time."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from django.conf import settings
from django.db import OperationalError

from kandev.accounts.credentials import new_secret
from kandev.acp import events
from kandev.acp.agent import AgentProcess
from kandev.agents.launch.model_rule import ModelRefused
from kandev.agents.launch.spec import LaunchSpec
from kandev.agents.launch.start import launch
from kandev.core.live import between_processes, hub
from kandev.core.threads import in_own_thread
from kandev.errors import Refusal, Unavailable
from kandev.executors.paths import ExecutorPath
from kandev.runner import launches, metering, turns
from kandev.runner.asking import Asker
from kandev.runner.claims import Claim, Lost
from kandev.runner.link import Link
from kandev.runner.recorder import Recorder
from kandev.runner.steering import Steering
from kandev.runner.tool_connection import ToolConnection
from kandev.runner.transcript import Transcript, within

logger = logging.getLogger(__name__)

CANCEL_SECONDS = 1
FINISH_SECONDS = 0.2  # many agents report their cost just before they finish, and such a turn is not cancelled
REPORT_SECONDS = 3  # for a cancelled agent to say what its turn used
NO_FOLDER = "The task's folder could not be set up ({}). Check the disk with “kandev doctor”, then retry."
CRASH = "Kandev met an error that it did not expect while it ran this agent. Its log has the details. Retry."


class Driver:
    def __init__(self, claim: Claim, recorder: Recorder, mcp_url: str) -> None:
        self._link = Link(claim, recorder)
        self._ends_with_plan = False
        self._mcp_url = mcp_url
        self._marker = new_secret()
        self._transcript = Transcript(claim.session, recorder)
        self._tools = ToolConnection(self._link, mcp_url)
        self._asker = Asker(self._link)
        self._ending = asyncio.Event()
        self._poked = asyncio.Event()
        self._turn_given = asyncio.Event()
        self._cancel_wanted = asyncio.Event()
        self._turn_id = ""  # the latest, which also counts what is spent between turns
        self._prompting: asyncio.Future[events.TurnResult] | None = None
        self._resting = False
        self._exited = False
        self._heard = False
        self._planned = False
        self._folder: ExecutorPath  # set before the agent starts
        self._preparing: asyncio.Future[LaunchSpec] | None = None
        self._agent: AgentProcess | None = None
        self._steering: Steering | None = None

    def take(self, claim: Claim) -> bool:
        """Accept another turn for the running process.

        Return False if it serves another session or is shutting down.
        """
        if self._ending.is_set() or claim != self._link.claim:
            return False
        self._turn_given.set()
        return True

    def poke(self) -> None:
        """Tell the driver to check the database for a stop or an answer."""
        self._poked.set()

    def end(self) -> None:
        self._ending.set()

    async def run(self) -> None:
        jobs = [asyncio.create_task(self._guarded(job)) for job in (self._converse, self._watch)]
        await self._ending.wait()
        for job in jobs:
            job.cancel()
        await asyncio.wait(jobs)
        await self._close()

    async def _guarded(self, job: Callable[[], Awaitable[None]]) -> None:
        try:
            try:
                await job()
            finally:
                self._transcript.pause()
        except Lost:
            pass
        except ModelRefused as refused:
            self._link.write(launches.record_model, refused.decision, refused.message)
        except Refusal as refusal:
            self._link.write(launches.record_refusal, refusal)
            self._link.write(turns.fail, refusal)
        except Exception:
            logger.exception("Session %s failed", self._link.claim.session.pk)
            self._link.write(turns.fail, Refusal(CRASH, code="internal_error"))
        finally:
            self.end()

    async def _converse(self) -> None:
        agent, steering = await self._launch()
        fresh = not agent.resumed
        while True:
            await steering.follow_choices()
            self._transcript.new_turn()
            if begun := await self._link.call(turns.begin_turn, agent.session_id, fresh=fresh):
                fresh = False
                await self._run_turn(agent, begun)
            if not await self._next_turn():
                return

    async def _run_turn(self, agent: AgentProcess, begun: turns.Begun) -> None:
        self._turn_id, self._ends_with_plan, self._planned = begun.turn.pk, begun.ends_with_plan, False
        # The prompt's future briefly outlives a stop, so that the agent's last usage report still arrives.
        self._prompting = asyncio.ensure_future(self._prompt(agent, begun))
        self._cancel_wanted.clear()
        self._tools.turn_began()
        cancelling = asyncio.ensure_future(self._cancel_when_wanted(agent))
        try:
            await asyncio.wait([self._prompting, cancelling], return_when=asyncio.FIRST_COMPLETED)
        finally:
            cancelling.cancel()
        # An agent that ignores the cancel, or answers it with an error, is ended along with its turn.
        cut_off = not self._prompting.done() or (self._cancel_wanted.is_set() and self._prompting.exception())
        result = events.TurnResult("cancelled") if cut_off else self._prompting.result()
        self._transcript.pause()
        if result.stop_reason != "cancelled" or self._planned:
            self._tools.turn_ended()
        await self._link.call(turns.finish_turn, result, planned=self._planned and not cut_off)

    async def _prompt(self, agent: AgentProcess, begun: turns.Begun) -> events.TurnResult:
        assert self._steering
        try:
            return await agent.prompt(begun.text, begun.images)
        finally:
            self._link.recorder.call(metering.record_tokens, begun.turn.pk, agent.last_turn)
            self._steering.check_turn(begun.turn.pk, agent.last_turn)

    async def _cancel_when_wanted(self, agent: AgentProcess) -> None:
        """Cancel the turn on request, then return after a grace period in case the agent does not end the turn."""
        await self._cancel_wanted.wait()
        await asyncio.sleep(FINISH_SECONDS)
        await _cancel(agent)
        await asyncio.sleep(REPORT_SECONDS)

    async def _launch(self) -> tuple[AgentProcess, Steering]:
        self._preparing = asyncio.ensure_future(in_own_thread(self._prepare))
        spec = await asyncio.shield(self._preparing)
        self._transcript.folder = self._folder = spec.cwd
        self._tools.expect()
        launched = await launch(
            spec,
            on_event=self._hear,
            on_permission=self._ask_permission,
            on_question=self._ask_question,
            on_spawn=lambda group: self._link.recorder.call(launches.record_process, self._marker, group),
        )
        agent = self._agent = launched.agent
        if not between_processes.shared():  # else those who watch are known only to other processes
            agent.pace_by(partial(hub.is_watched, self._link.claim.session.task_id))
        self._link.write(launches.record_start, agent.capabilities, agent.version)
        self._steering = Steering(self._link, agent, spec, launched.decision)
        if spec.no_tools:
            self._tools.warn(spec.no_tools)
        self._link.write(launches.record_abilities, images=agent.takes_images)
        return agent, self._steering

    def _prepare(self) -> LaunchSpec:
        try:
            return launches.prepare(self._link.claim, self._marker, self._mcp_url, self._require_wanted)
        except OperationalError as error:
            raise Unavailable(error) from error
        except OSError as error:
            raise Refusal(NO_FOLDER.format(error), code="folder_failed") from error

    def _require_wanted(self) -> None:
        if self._ending.is_set():
            raise Lost

    async def _next_turn(self) -> bool:
        """Wait for another turn. False once the agent has been silent for long enough to close it."""
        if self._exited and not self._turn_given.is_set():
            return False
        self._resting = True
        while not self._turn_given.is_set():
            self._heard = False
            with suppress(TimeoutError):
                await asyncio.wait_for(self._turn_given.wait(), settings.AGENT_IDLE_SECONDS)
            if not (self._turn_given.is_set() or self._heard or self._asker.waits):
                return False
        self._turn_given.clear()
        self._resting = False
        return True

    async def _watch(self) -> None:
        while await self._poked.wait():
            self._poked.clear()
            turn_id = self._turn_id
            if await self._link.call(turns.is_cancel_wanted, turn_id) and turn_id == self._turn_id:
                self._cancel_wanted.set()
            await self._asker.collect()

    def _hear(self, event: events.Event) -> None:
        self._heard = True
        match event:
            case events.Text():
                self._transcript.text(event)
            case events.Image():
                self._transcript.image(event)
            case events.ToolCall(plan=str()) if self._ends_with_plan:
                pass  # the plan becomes the answer, when the agent asks
            case events.ToolCall():
                self._transcript.tool_call(event)
            case events.Plan():
                self._transcript.plan(event)
            case events.Usage() if self._turn_id:
                self._link.recorder.call(metering.record_usage, self._turn_id, event)
            case events.Commands():
                self._link.write(launches.record_capabilities, commands=event.commands)
            case events.CapabilitiesChanged() if self._steering:
                self._transcript.pause()
                if not self._steering.allows(event.capabilities):
                    self.end()
            case events.Exited():
                self._exited = True
                if self._resting and not self._turn_given.is_set():
                    self.end()  # nothing is lost: the next turn starts a new process

    async def _ask_permission(self, request: events.PermissionRequest) -> str | None:
        self._transcript.pause()
        if self._ending.is_set():
            return None
        if self._ends_with_plan and request.call.plan is not None:
            await self._end_with_plan(request.call.plan)
            return None
        return await self._asker.permission(replace(request, call=within(self._folder, request.call)))

    async def _ask_question(self, request: events.QuestionRequest | events.PlanRequest) -> events.Reply:
        self._transcript.pause()
        return await self._asker.question(request)

    async def _end_with_plan(self, plan: str) -> None:
        """Record the plan as the answer, and cancel the turn.

        In a planning step the workflow approves the plan. Allowing the agent's request would make it start building,
        and refusing would make it argue.
        """
        assert self._agent
        self._planned = True
        if not self._transcript.ends_with(plan):  # Codex has said it already
            self._transcript.text(events.Text("agent", plan))
        self._transcript.pause()
        await self._agent.cancel()

    async def _close(self) -> None:
        while self._preparing and not self._preparing.done():
            await asyncio.to_thread(launches.end_processes, self._link.claim, self._marker)
            await asyncio.wait([self._preparing], timeout=0.2)
        if self._preparing:
            self._preparing.exception()  # reported already, or caused by the stop
        if self._agent:
            if await _cancel(self._agent) and self._prompting:
                await asyncio.wait([self._prompting], timeout=REPORT_SECONDS)
            await self._agent.close()
            if self._prompting:
                self._prompting.cancel()
                await asyncio.gather(self._prompting, return_exceptions=True)
        else:
            await asyncio.to_thread(launches.end_processes, self._link.claim, self._marker)
        self._transcript.pause()
        self._tools.close()
        await self._link.recorder.call(launches.forget_process, self._link.claim, self._marker)


async def _cancel(agent: AgentProcess) -> bool:
    """Ask the agent to cancel its turn. Return False if it has stopped reading its input."""
    try:
        await asyncio.wait_for(agent.cancel(), CANCEL_SECONDS)
    except TimeoutError:
        return False
    return True
