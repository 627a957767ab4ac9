"""A workflow as a file that imports as the same workflow."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from kandev.importers.workflow_yaml.profiles import describe
from kandev.importers.workflow_yaml.reading import FLAGS, NUMBERS, PULL, TEXTS, TYPE, VERSION
from kandev.projects.models import Workflow, WorkflowStep

CONTENT_TYPE = "application/yaml"


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Prompts are written as blocks. Unicode's other line breaks survive only as escapes."""
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def export_workflow(workflow: Workflow) -> str:
    steps = list(workflow.steps.select_related("agent_profile__agent"))
    positions = {step.pk: step.position for step in steps}
    entry = _non_empty_fields(workflow, *TEXTS) | {"steps": [_step(step, positions) for step in steps]}
    file = {"version": VERSION, "type": TYPE, "workflows": [entry]}
    return yaml.dump(file, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def _step(step: WorkflowStep, positions: Mapping[str, int]) -> dict[str, Any]:
    entry = {"name": step.name, "position": step.position} | _non_empty_fields(
        step, "color", *FLAGS, *NUMBERS, "prompt"
    )
    if step.pull_from_step_id:
        entry[PULL] = positions[step.pull_from_step_id]
    events = {event: [_action(action, positions) for action in actions] for event, actions in step.events.items()}
    return entry | {"events": events}


def _action(action: dict[str, Any], positions: Mapping[str, int]) -> dict[str, Any]:
    if action["type"] == "move_to_step":
        return {"type": action["type"], "config": {"step_position": positions[action["config"]["step_id"]]}}
    return action


def _non_empty_fields(record: Workflow | WorkflowStep, *names: str) -> dict[str, Any]:
    values = {name: value for name in names if (value := getattr(record, name))}
    return values | ({"agent_profile": describe(record.agent_profile)} if record.agent_profile else {})
