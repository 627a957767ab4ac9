"""Ends a session's turn or its agent."""

from django.utils import timezone

from kandev.acp.error_text import plain_words
from kandev.acp.errors import LAST_OUTPUT
from kandev.core.records import store
from kandev.sessions import messages
from kandev.sessions.models import Ending, MessageType, Session, Status, TurnOutcome

SHORTEST_ERROR = 12  # a shorter answer could be part of an error by chance
OUTCOMES: dict[str, TurnOutcome] = {Ending.FAILED: TurnOutcome.FAILED, Ending.INTERRUPTED: TurnOutcome.INTERRUPTED}


def end_turn(session: Session, outcome: TurnOutcome) -> None:
    if session.current_turn_id:
        session.turns.filter(pk=session.current_turn_id).update(outcome=outcome, ended_at=timezone.now())
        messages.turn_changed(session, session.current_turn_id)
        store(session, current_turn=None)


def end_agent(session: Session, ending: str, *, error: str = "", code: str = "") -> None:
    """End the session's agent. Its token stops working now, and the runner ends the process at its next check."""
    gone = messages.blocking_requests(session) | messages.running_calls(session)
    messages.change_messages(session, gone, status=Status.CANCELLED)
    if error:
        _add_error(session, error, code)
    store(session, ending=ending, epoch=session.epoch + 1, token_digest="", error=error, error_code=code)
    end_turn(session, OUTCOMES.get(ending, TurnOutcome.CANCELLED))


def _add_error(session: Session, error: str, code: str) -> None:
    """Add the error to the conversation. Claude Code first sends it as its answer, which then becomes the error."""
    said = session.messages.filter(thread="").exclude(status__in=(Status.QUEUED, Status.UNSENT))
    last = said.exclude(type=MessageType.WARNING).only("type", "text").last() if session.current_turn_id else None
    words = plain_words(last.text) if last and last.type == MessageType.AGENT else ""
    if last and len(words) >= SHORTEST_ERROR and words in error.partition(LAST_OUTPUT)[0]:
        messages.change_messages(
            session, said.filter(pk=last.pk), type=MessageType.ERROR, text=error, data={"code": code}
        )
    else:
        messages.add_message(session, MessageType.ERROR, error, data={"code": code})
