"""The runner and its agents, a step at a time: the real writes of `kandev.runner`, with no process behind them."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from kandev.acp.events import TurnResult, Usage
from kandev.agents.launch.model_rule import ModelDecision
from kandev.runner import launches, metering, turns
from kandev.runner.claims import Claim, Lost, claim_turns, release


@dataclass
class Driver:
    claim: Claim
    acp_session_id: str = ""  # empty until its agent is launched
    fresh: bool = False
    has_turn_due: bool = True
    turn_id: str = ""
    in_turn: bool = False

    @property
    def task_id(self):
        return self.claim.session.task_id

    @property
    def lost(self):
        with suppress(Lost):
            return self.claim.check()
        return True


class Runner:
    def __init__(self):
        self.drivers = {}  # by task
        self.running_totals = Counter()  # in cents, by ACP session, as each agent keeps its own
        self.reported = Counter()

    def claim(self):
        for claim in claim_turns():
            earlier = self.drivers.get(claim.session.task_id)
            if earlier and earlier.claim == claim:
                earlier.has_turn_due = True
            else:
                if earlier:
                    self.close(earlier)
                self.drivers[claim.session.task_id] = Driver(claim)

    def begin(self, driver):
        """The turn that was sent, if one was."""
        driver.has_turn_due, session = False, driver.claim.session
        if not driver.acp_session_id:
            driver.fresh = not session.acp_session_id
            driver.acp_session_id = session.acp_session_id or f"acp-{len(self.running_totals)}"
            self.running_totals[driver.acp_session_id] += 0
            model = session.requested_model
            launches.record_model(driver.claim, ModelDecision("as_requested", model, model), "")
        if begun := turns.begin_turn(driver.claim, driver.acp_session_id, fresh=driver.fresh):
            driver.fresh, driver.in_turn, driver.turn_id = False, True, begun.turn.pk
        return begun and begun.turn

    def report(self, driver, cents):
        self.running_totals[driver.acp_session_id] += cents
        self.reported["cents"] += cents
        metering.record_usage(driver.turn_id, Usage(1, 2, self.running_totals[driver.acp_session_id] / 100))

    def answer(self, driver, stop_reason):
        """The agent answers its prompt, which counts even if the driver has lost the session."""
        result = TurnResult(stop_reason, input_tokens=70, output_tokens=3)
        driver.in_turn = False
        self.reported.update(input_tokens=70, output_tokens=3)
        metering.record_tokens(driver.turn_id, result)
        return result

    def finish(self, driver, stop_reason="end_turn"):
        turns.finish_turn(driver.claim, self.answer(driver, stop_reason))

    def close(self, driver):
        if driver.in_turn:
            self.report(driver, 1)
            self.answer(driver, "cancelled")
        del self.drivers[driver.task_id]
        release(driver.task_id)

    def live(self, **wanted):
        return [
            driver
            for driver in self.drivers.values()
            if all(getattr(driver, name) == value for name, value in wanted.items()) and not driver.lost
        ]
