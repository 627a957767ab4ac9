"""Sends one prompt to a new agent that has no Kandev tools, and refuses its permission requests."""

import asyncio
from dataclasses import asdict

from kandev.acp import events
from kandev.acp.capabilities import Capabilities
from kandev.agents.launch.model_rule import ModelDecision, ModelRefused, describe, judge_change, judge_turn
from kandev.agents.launch.spec import LaunchSpec
from kandev.agents.launch.start import Launched, launch
from kandev.core.bounds import MAX_TEXT
from kandev.errors import Conflict
from kandev.sessions.answers import option_of_kind
from kandev.utilities.models import UtilityCall


async def ask_once(spec: LaunchSpec, prompt: str, call: UtilityCall, *, seconds: float) -> None:
    """Run the prompt and fill in `call`, without saving it. After a failure, it keeps what was known by then."""
    try:
        async with asyncio.timeout(seconds):
            await _OneShot(spec, call).ask(prompt)
    except TimeoutError:
        message = f"{spec.agent_name} did not finish within {seconds:g} seconds. Try again, or use a faster profile."
        raise Conflict(message, code="timed_out") from None
    except ModelRefused:
        call.model_outcome = "refused"
        raise


class _OneShot:
    def __init__(self, spec: LaunchSpec, call: UtilityCall) -> None:
        self._spec = spec
        self._call = call
        self._decision: ModelDecision | None = None
        self._said: list[str] = []
        self._length = 0
        self._failure: asyncio.Future[Conflict] = asyncio.Future()

    async def ask(self, prompt: str) -> None:
        launched = await launch(self._spec, on_event=self._handle_event, on_permission=_refuse, on_spawn=lambda _: None)
        self._note(launched.decision, launched.agent.capabilities)
        turn = asyncio.ensure_future(launched.agent.prompt(prompt))
        try:
            await asyncio.wait([turn, self._failure], return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
        finally:
            turn.cancel()
            await launched.agent.close()
            self._note_usage(launched)
        if self._failure.done():
            raise self._failure.result()
        self._finish(turn.result())

    def _note_usage(self, launched: Launched) -> None:
        assert self._decision
        call, result, capabilities = self._call, launched.agent.last_turn, launched.agent.capabilities
        call.input_tokens, call.output_tokens = result.input_tokens, result.output_tokens
        call.models_used = list(result.models_used)
        if ran := judge_turn(self._spec.policy, launched.decision, self._decision, result.answered_by, capabilities):
            self._note(ran, capabilities)

    def _finish(self, result: events.TurnResult) -> None:
        answer = "".join(self._said).strip()
        if result.stop_reason != "end_turn" or not answer:
            how = "gave no answer" if result.stop_reason == "end_turn" else f"did not finish ({result.stop_reason})"
            raise Conflict(
                f"{self._spec.agent_name} {how}. Try again, or change the utility's prompt.", code="no_answer"
            )
        self._call.response = answer

    def _note(self, decision: ModelDecision, capabilities: Capabilities) -> None:
        account = describe(decision, self._spec.profile_name, capabilities)
        if decision.refused:
            return self._fail(ModelRefused(account, decision))
        self._decision, call = decision, self._call
        call.effective_model, call.model_outcome, call.mode = decision.effective, decision.outcome, capabilities.mode
        call.warning = account if decision.fell_back else call.warning
        return None

    def _handle_event(self, event: events.Event) -> None:
        match event:
            case events.Text(kind="agent", thread=""):
                self._said.append(event.text)
                self._length += len(event.text)
                if self._length > MAX_TEXT:
                    self._fail(Conflict(f"The answer grew past {MAX_TEXT:,} characters. Ask for a shorter one."))
            case events.Usage() if event.cost_usd is not None:
                self._call.cost_usd = event.cost_usd
            case events.CapabilitiesChanged() if self._decision:
                self._note(
                    judge_change(self._spec.policy, self._decision, event.capabilities.model), event.capabilities
                )

    def _fail(self, refusal: Conflict) -> None:
        if not self._failure.done():
            self._failure.set_result(refusal)


async def _refuse(request: events.PermissionRequest) -> str | None:
    return option_of_kind(map(asdict, request.options), "reject_once")
