"""Claims queued turns and hands each to a driver. Events trigger a check, and a periodic sweep covers missed ones."""

import asyncio
import logging
from contextlib import suppress

from kandev.core.live import between_processes, hub
from kandev.core.threads import in_own_thread, in_thread
from kandev.notifications.sender import send_notifications
from kandev.review.merge_records import recover_merges
from kandev.runner.claims import Claim, claim_turns, release
from kandev.runner.driver import Driver
from kandev.runner.recorder import Recorder
from kandev.runner.recovery import recover
from kandev.tasks import archiving, sweeping

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 5
TIDY_SECONDS = 15
WAKING = ("session.updated", "task.updated", "task.deleted", "user.settings.updated")
# Starting a task publishes many of these events, and none frees a slot or queues a turn.
UNDER_WAY = (("session.updated", "starting"), ("session.updated", "running"), ("task.updated", "running"))


class Runner:
    def __init__(self, mcp_url: str) -> None:
        self._mcp_url = mcp_url
        self._recorder = Recorder()
        self._wake = asyncio.Event()
        self._drivers: dict[str, tuple[Driver, asyncio.Task[None]]] = {}  # by task

    async def run(self, until: asyncio.Event) -> None:
        with hub.listening(self._hear):
            recording = asyncio.create_task(self._recorder.run())
            loops = [
                asyncio.create_task(self._dispatch()),
                asyncio.create_task(self._sweep()),
                asyncio.create_task(_tidy()),
                asyncio.create_task(send_notifications()),
            ]
            await until.wait()
        self._recorder.retrying = False
        for loop in loops:
            loop.cancel()
        for driver, _ in self._drivers.values():
            driver.end()
        await asyncio.gather(*(job for _, job in self._drivers.values()), return_exceptions=True)
        await self._recorder.call(recover, leaving=True)
        recording.cancel()

    def _hear(self, event: hub.Event) -> None:
        if event.name in WAKING and (event.name, event.data.get("state")) not in UNDER_WAY:
            self._wake.set()
        if event.name in ("session.updated", "task.deleted") and (entry := self._drivers.get(event.data["task_id"])):
            entry[0].poke()

    async def _sweep(self) -> None:
        while True:
            try:
                await in_own_thread(recover)
                await in_own_thread(recover_merges)
                await in_thread(sweeping.release_waiting)
            except Exception:
                logger.exception("Could not catch up on what was missed")
            self._wake.set()
            # Poke one driver at a time: together, their queries would delay the agents' output.
            drivers = [driver for driver, _ in self._drivers.values()]
            pause = SWEEP_SECONDS / (len(drivers) + 1)
            for driver in drivers:
                await asyncio.sleep(pause)
                driver.poke()
            await asyncio.sleep(pause)

    async def _dispatch(self) -> None:
        while await self._wake.wait():
            # Several runners each take one task at a time, and the busier wait longer, so the work spreads.
            if among_others := between_processes.shared():
                await asyncio.sleep(min(len(self._drivers), 20) * 0.002)
            self._wake.clear()
            try:
                for claim in await self._recorder.call(claim_turns, 1 if among_others else None):
                    self._hand_out(claim)
            except Exception:
                logger.exception("Could not claim the queued sessions")

    def _hand_out(self, claim: Claim) -> None:
        task_id = claim.session.task_id
        earlier = self._drivers.get(task_id)
        if earlier and earlier[0].take(claim):
            return
        driver = Driver(claim, self._recorder, self._mcp_url)

        async def drive() -> None:
            try:
                if earlier:  # never two agents in one folder
                    earlier[0].end()
                    with suppress(Exception):
                        await earlier[1]
                await driver.run()
            finally:
                if self._drivers[task_id][0] is driver:
                    del self._drivers[task_id]
                    await self._recorder.call(release, task_id)
                    self._wake.set()

        self._drivers[task_id] = (driver, asyncio.create_task(drive()))


async def _tidy() -> None:
    while True:
        try:
            await in_thread(sweeping.adopt_orphans)
            await in_own_thread(archiving.sweep)
        except Exception:
            logger.exception("Could not archive what is due")
        await asyncio.sleep(TIDY_SECONDS)
