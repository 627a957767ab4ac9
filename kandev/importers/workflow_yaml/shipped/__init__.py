"""The workflows that a new one can start from: the default, and the files beside this one."""

from dataclasses import dataclass
from importlib.resources import files

from django.db import transaction

from kandev.agents.models import AgentProfile
from kandev.core import records
from kandev.errors import Invalid
from kandev.importers.report import Report
from kandev.importers.workflow_yaml.importing import add_steps
from kandev.importers.workflow_yaml.reading import WorkflowEntry, read
from kandev.projects.models import Workflow, Workspace
from kandev.projects.services import DEFAULT_STEPS, add_default_workflow

DEFAULT = "development"
FILES = ("plan-first", "second-opinion")


@dataclass(frozen=True)
class Template:
    name: str
    description: str
    steps: list[str]
    entry: WorkflowEntry | None = None


def templates() -> dict[str, Template]:
    """Return the templates. They are read on each call, since reading gives the steps new ids."""
    steps = [step["name"] for step in DEFAULT_STEPS]
    found = {DEFAULT: Template("Development", "An agent does the task, then you review it.", steps)}
    for key in FILES:
        [entry] = read(files(__name__).joinpath(f"{key}.yml").read_bytes(), Report())
        steps = [step.fields["name"] for step in entry.steps]
        found[key] = Template(entry.name, entry.fields["description"], steps, entry)
    return found


@transaction.atomic
def create_workflow(
    workspace: Workspace, *, template: str = DEFAULT, name: str = "", review_profile_id: str | None = None
) -> Workflow:
    offered = templates()
    if template not in offered:
        raise Invalid(f"Choose one of {', '.join(offered)}.", field="template")
    entry, name = offered[template].entry, name or offered[template].name
    if entry is None:
        return add_default_workflow(workspace, name)
    if entry.profiles:
        if not review_profile_id:
            raise Invalid("Choose the profile that gives the second opinion.", field="review_profile_id")
        records.find(AgentProfile.objects.all(), review_profile_id).require_usable()
    workflow = records.create(Workflow(workspace=workspace, **entry.fields | {"name": name}))
    add_steps(workflow, entry, {None: None, **dict.fromkeys(entry.profiles, review_profile_id)})
    return workflow
