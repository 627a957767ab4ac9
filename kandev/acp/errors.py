from kandev.acp.events import TurnResult
from kandev.errors import Conflict

LAST_OUTPUT = "\n\nIts last output:\n"  # parts what an error says from the end of the agent's stderr


class AgentError(Conflict):
    """The agent failed: `agent_missing`, `agent_signed_out`, `agent_silent`, `agent_exited` or `agent_error`."""

    code = "agent_error"


class AgentDeclined(AgentError):
    """The agent is alive, and answered a request with an error. `said` is its own words."""

    def __init__(self, message: str, *, said: str) -> None:
        super().__init__(message)
        self.said = said


class TurnFailed(AgentError):
    """The agent ended a failed turn like any other, so `result` has what it spent."""

    def __init__(self, message: str, result: TurnResult) -> None:
        super().__init__(message)
        self.result = result
