from kandev.errors import Conflict


class AgentError(Conflict):
    """The agent failed: `agent_missing`, `agent_signed_out`, `agent_silent`, `agent_exited` or `agent_error`."""

    code = "agent_error"


class AgentDeclined(AgentError):
    """The agent is alive, and answered a request with an error. `said` is its own words."""

    def __init__(self, message: str, *, said: str) -> None:
        super().__init__(message)
        self.said = said
