"""Keeps a running agent on the model and mode that its profile, or a person, chose."""

from dataclasses import replace

from kandev.acp.agent import AgentProcess
from kandev.acp.capabilities import Capabilities
from kandev.acp.events import TurnResult
from kandev.agents.launch.model_rule import ModelDecision, ModelPolicy, describe, judge_change, judge_turn
from kandev.agents.launch.spec import PLAN_MODE, LaunchSpec
from kandev.agents.launch.start import configure
from kandev.runner import launches, metering
from kandev.runner.link import Link


class Steering:
    def __init__(self, link: Link, agent: AgentProcess, spec: LaunchSpec, decision: ModelDecision) -> None:
        self._link = link
        self._agent = agent
        self._spec = spec
        self._decision = decision
        self._capabilities = agent.capabilities
        self._last_turn_fell_back = False
        self._at_turn_start = decision
        self._record()

    async def follow_choices(self) -> None:
        """Apply a model or mode switch that a person made since the last turn, under the same rule as a launch."""
        if switch := await self._link.call(launches.pending_switch):
            policy = ModelPolicy(switch["model"]) if "model" in switch else self._spec.policy
            mode = switch.get("mode", self._capabilities.mode)
            planning = self._capabilities.planning and "mode" not in switch
            self._spec = replace(self._spec, policy=policy, mode=mode, planning=planning)
            self._decision = await configure(self._agent, self._spec)
            self._capabilities = self._agent.capabilities
            self._record()
            self._link.write(launches.record_switch, switch)
        elif self._last_turn_fell_back:
            self._record()
        self._last_turn_fell_back, self._at_turn_start = False, self._decision

    def check_turn(self, turn_id: str, result: TurnResult) -> None:
        """Mark a turn that ran wholly on another model. The session stays set to its own."""
        began, ended = self._at_turn_start, self._decision
        if ran := judge_turn(self._spec.policy, began, ended, result.answered_by, self._capabilities):
            self._last_turn_fell_back = True
            account = describe(ran, self._spec.profile_name, self._capabilities)
            self._link.recorder.call(metering.record_fallback, turn_id, ran, account)

    def allows(self, capabilities: Capabilities) -> bool:
        """Record a change that the agent made by itself, and return whether the profile allows it."""
        self._capabilities = capabilities
        to_plan = capabilities.mode == PLAN_MODE and self._decision.effective in self._spec.cannot_plan
        self._decision = judge_change(self._spec.policy, self._decision, capabilities.model, to_plan=to_plan)
        self._record()
        return not self._decision.refused

    def _record(self) -> None:
        account = describe(self._decision, self._spec.profile_name, self._capabilities)
        self._link.write(launches.record_model, self._decision, account, self._capabilities.mode)
        self._link.write(launches.record_planning, self._capabilities.planning)
        self._link.write(launches.record_capabilities, models=self._capabilities.models, modes=self._capabilities.modes)
