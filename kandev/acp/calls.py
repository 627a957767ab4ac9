"""The recent tool calls and subagents of one session. An update holds only what changed, in any order."""

from dataclasses import dataclass, field, replace
from uuid import uuid4

from kandev.acp.content import output_text, updated
from kandev.acp.dialects import DIALECTS, Dialect, amended, claude, cursor, gemini, opencode
from kandev.acp.events import Subagent, ToolCall
from kandev.acp.recent import remember
from kandev.acp.values import Json, fields, size_of, text

REMEMBERED_CALLS = 200
HELD_DETAILS = 256
HELD_LARGE_ENDS = 4
REMEMBERED_BYTES = 32 * 2**20
SMALL_CALL = REMEMBERED_BYTES // (2 * REMEMBERED_CALLS)

Address = tuple[str, str]  # the id of a child session, or nothing for the session itself; and the call's id


@dataclass
class _Known:
    turn: int
    call: ToolCall
    dialect: Dialect | None = None  # set once the call is known to be a subagent
    # The dialect may be detected late, so each dialect's reading of the updates is kept.
    readings: dict[Dialect, Subagent] = field(default_factory=dict)
    # Details that arrived separately. They override the call's own, so that the order of arrival does not matter.
    details: Subagent = field(default_factory=Subagent)
    result: str = ""

    def apply(self, update: Json) -> None:
        self.call = call = amended(updated(self.call, update), update)
        self.dialect = self.dialect or next((one for one in DIALECTS if one.is_subagent(call, update)), None)
        for one in [self.dialect] if self.dialect else DIALECTS:
            self.readings[one] = self.readings.get(one, Subagent()).filled(one.details(call, update))
        if call.finished:
            self.result = output_text(update) or self.result

    def add(self, details: Subagent) -> None:
        self.dialect = self.dialect or cursor
        self.details = self.details.filled(details)

    def event(self) -> ToolCall:
        if self.dialect is None:
            return self.call
        subagent = self.readings.get(self.dialect, Subagent()).filled(self.details)
        return replace(self.call, subagent=subagent, output=opencode.unwrapped(self.result))


def _is_new_call(known: _Known, update: Json) -> bool:
    """Return whether the update is a new call that reuses an unfinished call's id, with different arguments."""
    about_to_run = update.get("status") == "pending" and known.dialect is None
    return about_to_run and bool(known.call.input) and update.get("rawInput", known.call.input) != known.call.input


class Calls:
    def __init__(self) -> None:
        self._turn = 0
        self._in_turn = False
        self._plain: dict[Address, _Known] = {}
        self._subagents: dict[Address, _Known] = {}  # separate, so that a flood of plain calls cannot push one out
        self._held: dict[str, Subagent] = {}
        self._stale: set[str] = set()  # ids whose details were buffered in an earlier turn
        self._held_ends: dict[str, Json] = {}

    def begin_turn(self) -> None:
        self._turn += 1
        self._in_turn = True
        self._stale = set(self._held)

    def end_turn(self) -> list[ToolCall]:
        """End the turn. Buffered details that no new call claimed go to the earlier call with that id."""
        self._in_turn = False
        ends, self._held_ends = self._held_ends, {}
        ended = [self.merge(update, announced=False) for update in ends.values()]
        old = [call_id for call_id in self._held if self._find(("", call_id))]
        return ended + [call for call_id in old for call in self.add_details(call_id, self._held.pop(call_id))]

    def add_details(self, call_id: str, details: Subagent) -> list[ToolCall]:
        """Add subagent details to their call and return it, or buffer them until the call arrives."""
        known = self._find(("", call_id))
        if known and (known.turn == self._turn or not self._in_turn):
            known.add(details)
            return [self._keep(("", call_id), known)]
        if call_id in self._stale:  # the buffered details belong to an earlier call with this id
            self._stale.remove(call_id)
            self._held.pop(call_id, None)
        if call_id:
            remember(self._held, call_id, self._held.get(call_id, Subagent()).filled(details), limit=HELD_DETAILS)
        return []

    def hold_end(self, update: Json) -> bool:
        """Buffer a completion for an earlier turn's finished call, since it may belong to a new call with that id."""
        call_id = text(update.get("toolCallId"))
        known = self._find(("", call_id))
        ended_before = known and known.turn != self._turn and known.call.finished
        if not (self._in_turn and ended_before and update.get("status") in ("completed", "failed")):
            return False
        if size_of(update) > SMALL_CALL and len(self._held_ends) >= HELD_LARGE_ENDS:
            return False
        remember(self._held_ends, call_id, self._held_ends.get(call_id, {}) | update, limit=HELD_DETAILS)
        return True

    def merge(self, update: Json, *, announced: bool, child: str = "", thread: str = "") -> ToolCall:
        call_id = text(update.get("toolCallId")) or uuid4().hex
        known = self._find((child, call_id))
        reopened = known and known.call.finished and update.get("status") in ("pending", "in_progress")
        # Background work updates the calls of earlier turns, but only a new call is announced or starts over.
        is_new = known is None or (known.turn != self._turn and (announced or reopened or _is_new_call(known, update)))
        if known is None or is_new:
            known = _Known(self._turn, ToolCall(key=uuid4().hex, id=call_id))
        elif reopened and (announced or known.dialect):
            update = update | {"status": None}  # the call's completion arrived before its start
        # A subagent's parent never changes, so no subagent can end up inside itself.
        if thread and not known.dialect:
            known.call = replace(known.call, thread=thread)
        known.apply(update)
        known.call = gemini.with_plan(known.call, (one.call for one in reversed(self._plain.values())))
        if is_new and not child:
            self._claim_held(known)
        return self._keep((child, call_id), known)

    def _claim_held(self, known: _Known) -> None:
        call_id = known.call.id
        details = self._held.pop(call_id, None)
        # Details left over from an earlier turn do not make a subagent of a plain call that reuses their id.
        if details and (known.dialect or call_id not in self._stale):
            known.add(details)
        if end := self._held_ends.pop(call_id, None):
            known.apply(end)

    def with_known_input(self, request: Json, child: str) -> Json:
        """Add the call's known input to a request. OpenCode's request omits arguments such as the working folder."""
        known, given = self._find((child, text(request.get("toolCallId")))), fields(request.get("rawInput"))
        if known and not known.call.finished and given == {"command": known.call.input.get("command")}:
            return request | {"rawInput": known.call.input}
        return request

    def owner(self, child: str, call_id: str) -> str:
        """Return the session that owns a call in a child's permission request.

        The parent may have announced the call.
        """
        return "" if ("", call_id) in self._plain and not self._find((child, call_id)) else child

    def parent(self, update: Json, child: str) -> tuple[str, list[ToolCall]]:
        """Return the key of the subagent that sent an update, and its call if that is newly detected."""
        if call_id := claude.parent_id(update):
            known = self._find(("", call_id)) or _Known(self._turn, ToolCall(key=uuid4().hex, id=call_id))
            is_news, known.dialect = known.dialect is None, known.dialect or claude
            call = self._keep(("", call_id), known)
            return call.key, [call] if is_news else []
        calls = (known.event() for known in reversed(self._subagents.values()) if child)
        return next((call.key for call in calls if call.subagent and call.subagent.agent_id == child), ""), []

    def _find(self, address: Address) -> _Known | None:
        return self._subagents.get(address) or self._plain.get(address)

    def _keep(self, address: Address, known: _Known) -> ToolCall:
        home, other = (self._subagents, self._plain) if known.dialect else (self._plain, self._subagents)
        other.pop(address, None)
        remember(home, address, known, limit=REMEMBERED_CALLS)
        if known.call.size > SMALL_CALL:
            self._forget_large_calls(but=known)
        return known.event()

    def _forget_large_calls(self, *, but: _Known) -> None:
        """Forget the oldest large calls, finished ones first, until the others fit in `REMEMBERED_BYTES`."""
        large = [
            (known.call, home, address)
            for home in (self._plain, self._subagents)
            for address, known in home.items()
            if known is not but and known.call.size > SMALL_CALL
        ]
        total = sum(call.size for call, _, _ in large)
        for call, home, address in sorted(large, key=lambda found: not found[0].finished):
            if total > REMEMBERED_BYTES:
                total -= call.size
                del home[address]
