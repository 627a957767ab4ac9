from kandev.sessions.models.message import Attachment, Clock, Message, MessageType, Status
from kandev.sessions.models.prompt import Prompt, PromptKind
from kandev.sessions.models.session import Ending, ModelOutcome, Session, SessionState
from kandev.sessions.models.turn import Turn, TurnOutcome

__all__ = [
    "Attachment",
    "Clock",
    "Ending",
    "Message",
    "MessageType",
    "ModelOutcome",
    "Prompt",
    "PromptKind",
    "Session",
    "SessionState",
    "Status",
    "Turn",
    "TurnOutcome",
]
