"""Keeps a running agent on the model and mode that its profile, or a person, chose."""

from dataclasses import replace

from kandev.acp.agent import AgentProcess
from kandev.acp.capabilities import Capabilities
from kandev.agents.launch.model_rule import ModelDecision, ModelPolicy, describe, judge_change
from kandev.agents.launch.spec import PLAN_MODE, LaunchSpec
from kandev.agents.launch.start import configure
from kandev.runner import launches
from kandev.runner.link import Link


class Steering:
    def __init__(self, link: Link, agent: AgentProcess, spec: LaunchSpec, decision: ModelDecision) -> None:
        self._link = link
        self._agent = agent
        self._spec = spec
        self._decision = decision
        self._capabilities = agent.capabilities
        self._record()

    async def follow_choices(self) -> None:
        """Apply a model or mode switch that a person made since the last turn, under the same rule as a launch."""
        if switch := await self._link.call(launches.pending_switch):
            policy = ModelPolicy(switch["model"]) if "model" in switch else self._spec.policy
            self._spec = replace(
                self._spec, policy=policy, mode=switch.get("mode", self._capabilities.mode), planning=False
            )
            self._decision = await configure(self._agent, self._spec)
            self._capabilities = self._agent.capabilities
            self._record()
            self._link.write(launches.record_switch, switch)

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
        self._link.write(launches.record_capabilities, models=self._capabilities.models, modes=self._capabilities.modes)
