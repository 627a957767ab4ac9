"""What a step does, in one line."""

from collections.abc import Sequence

from kandev.projects.models import WorkflowStep


def summarise(step: WorkflowStep, steps: Sequence[WorkflowStep]) -> str:
    entering = step.actions("on_enter")
    after_turn, after_message = step.destination("on_turn_complete"), step.destination("on_turn_start")
    signal = "its signal" if step.auto_advance_requires_signal else "its turn"
    hours = step.auto_archive_after_hours
    parts = [
        step == steps[-1] and "tasks here are done",
        step.starts_agent and "starts the agent",
        step.agent_profile and f"runs on {step.agent_profile.name}",
        "reset_agent_context" in entering and "fresh context",
        "enable_plan_mode" in entering and "plan mode",
        "set_session_mode" in entering and f"mode {entering['set_session_mode'].get('mode')}",
        after_turn and f"moves to {after_turn} after {signal}",
        after_message and f"a message moves it to {after_message}",
        step.wip_limit and f"at most {step.wip_limit}",
        step.wip_limit and step.pull_from_step and f"pulls from {step.pull_from_step}",
        hours and f"archives after {hours} h",
        not step.allow_manual_move and "no moves here by hand",
    ]
    line = " · ".join(part for part in parts if part) or "tasks wait here"
    return line[0].upper() + line[1:]
