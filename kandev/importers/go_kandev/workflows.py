"""Workflows and their steps."""

from collections import defaultdict
from itertools import count

from django.db.models import Max

from kandev.importers.colors import nearest_color
from kandev.importers.events import convert_events
from kandev.importers.go_kandev.links import closing_links
from kandev.importers.go_kandev.profiles import checked_profile
from kandev.importers.go_kandev.rows import MAX_NAME, Row, as_id
from kandev.importers.go_kandev.run import Run, ids_of
from kandev.projects.models import Workflow, WorkflowStep, Workspace
from kandev.projects.services import add_default_workflow

MOST = 10**6


def import_workflows(run: Run, new_workspaces: list[Workspace]) -> None:
    steps = defaultdict(list)
    for row in run.new_rows("step", ids_of(WorkflowStep)):
        steps[row.reference("workflow_id")].append(row)
    in_use = {task.reference("workflow_step_id") for task in run.rows("task") if not task.flag("is_ephemeral")}
    workspaces = ids_of(Workspace)
    for row in run.new_rows("workflow", ids_of(Workflow)):
        if row.reference("workspace_id") not in workspaces:
            row.note.left_out("its workspace is gone.")
        elif not steps[row.id]:
            row.note.left_out("it has no steps.")
        elif row.flag("hidden") and not any(step.id in in_use for step in steps[row.id]):
            row.note.left_out("it was hidden there, and has no tasks.")
        else:
            run.store("workflow", [_workflow(row)])
            continue
        steps.pop(row.id, None)  # the note on the workflow covers them
    for workflow_id, rows in steps.items():
        _import_steps(run, Workflow.objects.filter(pk=workflow_id).first(), rows)
    for workspace in new_workspaces:
        if not workspace.workflows.exists():
            add_default_workflow(workspace)
            run.report.about("workspace", workspace.name).changed("it had no workflow to show, and got the usual one.")


def _workflow(row: Row) -> Workflow:
    workspace_id, wanted = row.reference("workspace_id"), row.name()
    taken = set(Workflow.objects.filter(workspace_id=workspace_id).values_list("name", flat=True))
    name = wanted
    if name in taken:
        name = next(free for number in count(2) if (free := f"{wanted[: MAX_NAME - 10]} ({number})") not in taken)
        row.note.changed(f"its workspace has another of that name, so it is now “{name}”.")
    if row.flag("hidden"):
        row.note.changed("it was hidden there. Here it shows, since it has tasks.")
    return Workflow(
        id=row.id,
        workspace_id=workspace_id,
        name=name,
        description=row.text("description"),
        prompt=row.text("prompt"),
        agent_profile=checked_profile(row.reference("agent_profile_id"), row.note),
    )


def _import_steps(run: Run, workflow: Workflow | None, rows: list[Row]) -> None:
    if workflow is None:
        for row in rows:
            row.note.left_out("its workflow is gone.")
        return
    for row in rows:
        row.note = run.report.about("step", f"{workflow} / {row.note.name}")
    siblings = {row.id for row in rows} | set(workflow.steps.values_list("pk", flat=True))
    last = workflow.steps.aggregate(last=Max("position"))["last"]
    steps = {}
    for row in sorted(rows, key=_position):
        last = _position(row) if last is None else max(_position(row), last + 1)
        if last != _position(row):
            row.note.changed(f"its position was taken, so it is now at {last}.")
        steps[row.id] = _step(row, workflow, last, siblings)
    pulls = {step.pk: step.pull_from_step_id for step in steps.values() if step.pull_from_step_id}
    closing = closing_links(pulls)
    for row in rows:
        if row.id in closing:
            steps[row.id].pull_from_step_id = None
            row.note.changed("it no longer pulls tasks, since the steps pulled from each other in a circle.")
    run.store("step", list(steps.values()))


def _position(row: Row) -> int:
    return row.number("position", -MOST, MOST)


def _step(row: Row, workflow: Workflow, position: int, siblings: set[str]) -> WorkflowStep:
    def sibling(step_id: object) -> str | None:
        return as_id(step_id) if as_id(step_id) in siblings else None

    events = row.json("events", dict)
    if events is None:
        row.note.left_out("its events, which are broken JSON.")
    source = row.reference("pull_from_step_id")
    if source and not sibling(source):
        row.note.changed("it no longer pulls tasks, since the step that it pulled from is not in the workflow.")
    return WorkflowStep(
        id=row.id,
        workflow=workflow,
        name=row.name(),
        position=position,
        color=nearest_color(row.raw("color"), row.note),
        prompt=row.text("prompt"),
        events=convert_events(events or {}, lambda config: sibling(config.get("step_id")), row.note),
        is_start_step=row.flag("is_start_step"),
        allow_manual_move=row.flag("allow_manual_move", default=True),
        show_in_command_panel=row.flag("show_in_command_panel"),
        auto_advance_requires_signal=row.flag("auto_advance_requires_signal"),
        cancel_triggers_turn_complete=row.flag("cancel_triggers_turn_complete"),
        auto_archive_after_hours=row.number("auto_archive_after_hours", 0, MOST),
        wip_limit=row.number("wip_limit", 0, MOST),
        pull_from_step_id=sibling(source),
        agent_profile=checked_profile(row.reference("agent_profile_id"), row.note),
    )
