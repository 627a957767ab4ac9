"""No silent model fallback: which model a profile lets an agent run, and the messages that explain it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from kandev.acp.capabilities import Capabilities
from kandev.agents.launch.model_names import is_same_model
from kandev.errors import Conflict

Outcome = Literal["as_requested", "fallback", "auto_fallback", "agent_default", "refused"]

LISTED_IDS = 12


@dataclass(frozen=True)
class ModelPolicy:
    model: str = ""
    fallback_model: str = ""
    auto_fallback: bool = False

    @property
    def candidates(self) -> tuple[str, ...]:
        """The models to try, in order. Automatic fallback wins over a named one."""
        if not self.model:
            return ()
        named = self.fallback_model and not self.auto_fallback and self.fallback_model != self.model
        return (self.model, self.fallback_model) if named else (self.model,)


@dataclass(frozen=True)
class ModelDecision:
    outcome: Outcome
    requested: str
    effective: str
    reason: str = ""
    way_out: str = ""  # a specific fix, if the usual advice does not fit the reason
    set_to: str = ""  # the session's model, if a finished turn ran on `effective` in spite of it

    @property
    def refused(self) -> bool:
        return self.outcome == "refused"

    @property
    def fell_back(self) -> bool:
        return self.outcome in ("fallback", "auto_fallback")


class ModelRefused(Conflict):
    code = "model_refused"

    def __init__(self, message: str, decision: ModelDecision) -> None:
        super().__init__(message)
        self.decision = decision


def why_not_offered(model: str, capabilities: Capabilities) -> str:
    """Return why this model must not be tried, or "". Agents match ids loosely, so Kandev matches them exactly."""
    if not capabilities.models:
        return "The agent offers no choice of model."
    return "" if model in capabilities.model_ids else f"The agent does not offer “{model}”."


def decide(policy: ModelPolicy, unavailable: Mapping[str, str], reported_model: str) -> ModelDecision:
    """The decision at launch, given why each candidate that was tried and failed is unavailable."""
    if not policy.model:
        return ModelDecision("agent_default", "", reported_model)
    reason = " ".join(dict.fromkeys(unavailable.values()))
    for model in policy.candidates:
        if model not in unavailable:
            return ModelDecision("as_requested" if model == policy.model else "fallback", policy.model, model, reason)
    if policy.auto_fallback:
        return ModelDecision("auto_fallback", policy.model, reported_model, reason)
    return ModelDecision("refused", policy.model, "", reason)


def judge_change(
    policy: ModelPolicy, decision: ModelDecision, reported_model: str, *, to_plan: bool = False
) -> ModelDecision:
    """Return the decision after the agent reports a model in mid-session, unchanged if the model is the same.

    `to_plan` says that the agent is in plan mode, and does not plan with the model that it had.
    """
    if reported_model in ("", decision.effective):
        return decision
    if reported_model == policy.model:
        return decide(policy, {}, reported_model)
    reason, way_out = f"The agent switched to “{reported_model}” on its own.", ""
    if to_plan:
        reason = f"Plan mode made the agent switch to “{reported_model}”: it never plans with “{decision.effective}”."
        way_out = (
            f"Make “{reported_model}” the profile's model or its fallback and then retry, or plan with another profile."
        )
    unavailable = {model: reason for model in policy.candidates if model != reported_model}
    return replace(decide(policy, unavailable, reported_model), way_out=way_out)


def judge_turn(
    policy: ModelPolicy, began: ModelDecision, ended: ModelDecision, used: Sequence[str], capabilities: Capabilities
) -> ModelDecision | None:
    """Return the fallback of a turn that ran wholly on another model than its record says, or else None.

    `began` and `ended` differ if the agent reported a change of model during the turn.
    """
    decision = began if ended.refused else ended
    expected = {decision.effective} if decision.outcome == "as_requested" else {decision.effective, began.effective}
    if not used or any(is_same_model(one, model, capabilities.models) for one in expected for model in used):
        return None
    reason = f"The agent fell back from “{decision.effective}” on its own."
    outcome: Outcome = "auto_fallback" if policy.auto_fallback else "fallback"
    named = any(is_same_model(model, used[0], capabilities.models) for model in policy.candidates)
    way_out = "The profile does not allow that. Turn the fallback off in the agent's own settings."
    allowed = policy.auto_fallback or named
    return ModelDecision(
        outcome, decision.requested, used[0], reason, "" if allowed else way_out, set_to=decision.effective
    )


def describe(decision: ModelDecision, profile_name: str, capabilities: Capabilities) -> str:
    """The decision in words: a refusal with its fix, a fallback's warning, or a plain statement."""
    asked = f"The profile “{profile_name}” asks for the model “{decision.requested}”."
    running = f"“{decision.effective}”" if decision.effective else "a model that it does not name"
    if decision.set_to:
        return f"{decision.reason} The whole turn ran on {running}. {decision.way_out}".rstrip()
    match decision.outcome:
        case "refused":
            return (
                f"{asked} {decision.reason} Kandev stopped, so that no other model runs. {_fix(decision, capabilities)}"
            )
        case "fallback":
            return f"{asked} {decision.reason} The profile's fallback, {running}, runs instead."
        case "auto_fallback":
            return f"{asked} {decision.reason} Automatic fallback is on, so the agent runs its own choice, {running}."
        case "agent_default":
            return f"The profile “{profile_name}” names no model, so the agent runs its default, {running}."
    return f"The agent runs {running}, as the profile “{profile_name}” asks."


def listing(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - LISTED_IDS} more" if len(ids) > LISTED_IDS else ""
    return (", ".join(ids[:LISTED_IDS]) or "none") + more


def _fix(decision: ModelDecision, capabilities: Capabilities) -> str:
    if decision.way_out:
        return decision.way_out
    if not capabilities.models:
        return "Clear the profile's model, or turn on its automatic fallback, then retry."
    others = [model for model in capabilities.model_ids if model != decision.requested]
    return f"Other models on offer: {listing(others)}. Change the profile's model or its fallback, then retry."
