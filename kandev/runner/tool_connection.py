"""Warns when an agent does not connect to Kandev's tools. Agents open their session whether or not they can."""

import asyncio

from django.db import transaction
from django.db.models import QuerySet

from kandev.runner.claims import Claim
from kandev.runner.link import Link
from kandev.sessions import messages
from kandev.sessions.models import Message, MessageType, Session

# Some agents connect only after their first prompt. These count from that prompt.
AFTER_A_TURN_SECONDS = 5
DURING_A_TURN_SECONDS = 60
NO_TOOLS = "no_tools"
NOT_CONNECTED = (
    "{} has not connected to Kandev's tools, so it cannot create tasks, ask you questions or signal that a step is "
    "complete. Check that its own settings allow MCP servers, and that no proxy or firewall blocks {}."
)

# By session. An agent always calls the process that started it.
_expected: dict[str, "ToolConnection"] = {}


def note_request(session_id: str) -> None:
    if connection := _expected.pop(session_id, None):
        connection.connected()


class ToolConnection:
    def __init__(self, link: Link, url: str) -> None:
        self._link, self._url = link, url
        self._waiting = True
        self._prompted_at: float | None = None
        self._turn_ended = False
        self._timer: asyncio.TimerHandle | None = None

    def expect(self) -> None:
        _expected[self._link.claim.session.pk] = self

    def connected(self) -> None:
        self._stop_waiting()
        self._link.write(_withdraw_warning)

    def turn_began(self) -> None:
        if self._prompted_at is None:
            self._prompted_at = asyncio.get_running_loop().time()
            self._warn_after(DURING_A_TURN_SECONDS)

    def turn_ended(self) -> None:
        self._turn_ended = True
        self._warn_after(AFTER_A_TURN_SECONDS)

    def warn(self, why: str = "") -> None:
        if self._waiting:
            self._stop_waiting()
            session = self._link.claim.session
            # Not through the claim: the warning is also due when the task has moved on to another session.
            self._link.recorder.call(
                _add_warning, self._link.claim, why or NOT_CONNECTED.format(session.agent_name, self._url)
            )

    def close(self) -> None:
        if self._turn_ended:
            self.warn()
        self._stop_waiting()
        if _expected.get(self._link.claim.session.pk) is self:
            del _expected[self._link.claim.session.pk]

    def _warn_after(self, seconds: float) -> None:
        if self._waiting and self._prompted_at is not None:
            if self._timer:
                self._timer.cancel()
            self._timer = asyncio.get_running_loop().call_at(self._prompted_at + seconds, self.warn)

    def _stop_waiting(self) -> None:
        self._waiting = False
        if self._timer:
            self._timer.cancel()


def _warnings(claim: Claim) -> QuerySet[Message]:
    return claim.session.messages.filter(type=MessageType.WARNING, data__code=NO_TOOLS)


@transaction.atomic
def _add_warning(claim: Claim, text: str) -> None:
    if Session.objects.filter(pk=claim.session.pk).exists() and not _warnings(claim).exists():
        messages.add_message(claim.session, MessageType.WARNING, text, data={"code": NO_TOOLS})


def _withdraw_warning(claim: Claim) -> None:
    if _warnings(claim).exists():
        text = f"{claim.session.agent_name} had none of Kandev's tools at first, and has them now."
        messages.change_messages(claim.session, _warnings(claim), text=text, data={"code": "tools_connected"})
