"""Drives one agent process for one session, a turn at a time."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.db import connection

from kandev.accounts.credentials import new_secret
from kandev.acp import events
from kandev.acp.offers import Offers
from kandev.acp.processes import end_processes
from kandev.conversations.models import Message, Status
from kandev.errors import Refusal
from kandev.launch.model_rule import ModelDecision, ModelRefused, describe, judge_change
from kandev.launch.spec import LaunchSpec
from kandev.launch.start import Launched, launch
from kandev.runner import launches, turns
from kandev.runner.claims import Claim, Lost
from kandev.runner.recorder import Recorder
from kandev.runner.transcript import Transcript, within

logger = logging.getLogger(__name__)

CANCEL_SECONDS = 1
CRASH = "Kandev met an error that it did not expect while it ran this agent. Its log has the details. Retry."


class Driver:
    def __init__(self, claim: Claim, recorder: Recorder, mcp_url: str) -> None:
        self.claim = claim
        self._recorder = recorder
        self._mcp_url = mcp_url
        self._marker = new_secret()
        self._transcript = Transcript(claim.session, recorder)
        self._ending = asyncio.Event()
        self._poked = asyncio.Event()
        self._turn_given = asyncio.Event()
        self._in_turn = False
        self._resting = False
        self._heard = False
        self._answers: dict[int, asyncio.Future[Message]] = {}
        self._preparing: asyncio.Future[LaunchSpec] | None = None
        self._live: tuple[LaunchSpec, Launched] | None = None
        self._decision: ModelDecision | None = None
        self._offers = Offers()
        self._folder = ""

    def take(self, claim: Claim) -> bool:
        """Run this turn on the living process, if it is that session's and is not on its way out."""
        if self._ending.is_set() or claim != self.claim:
            return False
        self._turn_given.set()
        return True

    def poke(self) -> None:
        """Something changed in the database: perhaps a stop, or an answer."""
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

    async def _guarded(self, job: Callable[[], Any]) -> None:
        try:
            await job()
        except Lost:
            pass
        except ModelRefused as refused:
            self._write(launches.record_model, refused.decision, refused.message)
        except Refusal as refusal:
            self._write(turns.fail, refusal)
        except Exception:
            logger.exception("Session %s failed", self.claim.session.pk)
            self._write(turns.fail, Refusal(CRASH, code="internal_error"))
        finally:
            self.end()

    async def _converse(self) -> None:
        agent = (await self._launch()).agent
        first = True
        while True:
            self._transcript.new_turn()
            self._in_turn = True
            prompt = await self._recorder.call(turns.begin_turn, self.claim, brief=first and not agent.resumed)
            if prompt:
                if first:
                    self._write(launches.record_conversation, agent.session_id, resumed=agent.resumed)
                first = False
                result = await agent.prompt(prompt.text)
                self._in_turn = False
                self._transcript.pause()
                await self._recorder.call(turns.finish_turn, self.claim, prompt, result)
            self._in_turn = False
            if not await self._next_turn():
                return

    async def _launch(self) -> Launched:
        self._preparing = asyncio.ensure_future(asyncio.to_thread(self._prepare))
        spec = await asyncio.shield(self._preparing)
        self._folder = str(spec.cwd)
        launched = await launch(
            spec,
            on_event=self._hear,
            on_permission=self._ask_permission,
            on_spawn=lambda group: self._recorder.call(launches.record_process, self._marker, group),
        )
        self._live, self._decision, self._offers = (spec, launched), launched.decision, launched.agent.offers
        account = describe(launched.decision, spec.profile_name, self._offers)
        await self._recorder.call(launches.record_model, self.claim, launched.decision, account, self._offers.mode)
        if spec.no_tools or not launched.agent.takes_mcp:
            self._write(launches.record_no_tools, spec.no_tools)
        return launched

    def _prepare(self) -> LaunchSpec:
        try:
            return launches.prepare(self.claim, self._marker, self._mcp_url)
        finally:
            connection.close()

    async def _next_turn(self) -> bool:
        """Wait for another turn. False once the agent has been silent for long enough to close it."""
        self._resting = True
        while not self._turn_given.is_set():
            self._heard = False
            with suppress(TimeoutError):
                await asyncio.wait_for(self._turn_given.wait(), settings.AGENT_IDLE_SECONDS)
            if not (self._turn_given.is_set() or self._heard or self._answers):
                return False
        self._turn_given.clear()
        self._resting = False
        return True

    async def _watch(self) -> None:
        while await self._poked.wait():
            self._poked.clear()
            waiting = list(self._answers)
            for answer in await self._recorder.call(turns.collect_answers, self.claim, waiting, in_turn=self._in_turn):
                if (future := self._answers.get(answer.pk)) and not future.done():
                    future.set_result(answer)

    def _hear(self, event: events.Event) -> None:
        self._heard = True
        match event:
            case events.Text():
                self._transcript.text(event)
            case events.ToolCall():
                self._transcript.tool_call(within(self._folder, event))
            case events.Plan():
                self._transcript.plan(event)
            case events.Usage():
                self._write(turns.record_usage, event)
            case events.OffersChanged():
                self._judge(event.offers)
            case events.Exited() if self._resting and not self._turn_given.is_set():
                self.end()  # nothing is lost: the next turn starts a new process

    def _judge(self, offers: Offers) -> None:
        """Hold what the agent changes by itself against the profile."""
        if self._live is None or self._decision is None:
            return
        before, self._offers = self._offers, offers
        if offers.mode != before.mode:
            self._transcript.pause()
            self._write(launches.record_mode_change, offers.mode)
        if offers.model != before.model:
            self._transcript.pause()
            spec = self._live[0]
            self._decision = judge_change(spec.policy, self._decision, offers.model)
            account = describe(self._decision, spec.profile_name, offers)
            self._write(launches.record_model, self._decision, account, offers.mode)
            if self._decision.refused:
                self.end()

    async def _ask_permission(self, request: events.PermissionRequest) -> str | None:
        if self._ending.is_set():
            return None
        self._transcript.pause()
        request = replace(request, call=within(self._folder, request.call))
        try:
            message = await self._recorder.call(turns.ask_permission, self.claim, request, in_turn=self._in_turn)
        except Lost:
            return None
        if message.status == Status.OPEN:
            message = await self._answer_to(message)
        return message.data.get("answer", {}).get("option_id")  # type: ignore[no-any-return]

    async def _answer_to(self, request: Message) -> Message:
        answer = self._answers[request.pk] = asyncio.Future[Message]()
        self.poke()
        try:
            return await answer
        except asyncio.CancelledError:
            self._write(turns.withdraw_request, request.pk, in_turn=self._in_turn)
            raise
        finally:
            del self._answers[request.pk]

    def _write(self, work: Callable[..., None], /, *args: Any, **kwargs: Any) -> None:
        """Write in order, without waiting."""

        def unless_lost() -> None:
            with suppress(Lost):
                work(self.claim, *args, **kwargs)

        self._recorder.call(unless_lost)

    async def _close(self) -> None:
        while self._preparing and not self._preparing.done():
            await asyncio.to_thread(end_processes, self._marker, None)
            await asyncio.wait([self._preparing], timeout=0.2)
        if self._preparing:
            self._preparing.exception()  # reported already, or caused by the stop
        if self._live:
            agent = self._live[1].agent
            if self._in_turn:
                with suppress(TimeoutError):  # an agent that has stopped reading cannot be told
                    await asyncio.wait_for(agent.cancel(), CANCEL_SECONDS)
            await agent.close()
        else:
            await asyncio.to_thread(end_processes, self._marker, None)
        await self._recorder.call(launches.forget_process, self._marker)
