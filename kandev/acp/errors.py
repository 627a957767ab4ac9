from kandev.errors import Conflict

LAST_OUTPUT = "\n\nIts last output:\n"  # separates an error's message from the end of the agent's stderr


class AgentError(Conflict):
    """The agent failed: `agent_missing`, `agent_signed_out`, `agent_silent`, `agent_exited` or `agent_error`."""

    code = "agent_error"


class AgentDeclined(AgentError):
    """The agent is still running, and answered a request with an error. `said` is the agent's own message."""

    def __init__(self, message: str, *, said: str) -> None:
        super().__init__(message)
        self.said = said


class SignedOut(AgentError):
    code = "agent_signed_out"
