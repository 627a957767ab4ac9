"""Writes to a workflow's list of steps. The caller has looked the workflow or step up with `visible_to`."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count
from django.dispatch import Signal

from kandev.core import records
from kandev.errors import Conflict, Invalid
from kandev.projects.models import Workflow, WorkflowStep

MAX_STEPS = 100

# Reordering saves no record, so it sends this, with the `workflow` and its steps' ids `before` and `after`.
steps_reordered = Signal()


@transaction.atomic
def delete_workflow(workflow: Workflow) -> None:
    if obstacle := why_workflow_cannot_be_deleted(workflow):
        raise Conflict(obstacle, code="in_use")
    workflow.delete()


def why_workflow_cannot_be_deleted(workflow: Workflow) -> str:
    if count := workflow.steps.aggregate(count=Count("tasks"))["count"]:
        return _holds_tasks(workflow.name, count)
    if workflow.workspace.workflows.count() == 1:
        return f"“{workflow}” is the only workflow of its workspace. Add another before you delete it."
    return ""


@transaction.atomic
def add_step(workflow: Workflow, **fields: Any) -> WorkflowStep:
    """Add a step. Without a position it goes before the last step, so that the tasks that are done stay done."""
    if workflow.steps.count() >= MAX_STEPS:
        raise Conflict(f"A workflow has at most {MAX_STEPS} steps. Delete one first.")
    if "position" not in fields and (last := workflow.steps.last()):
        fields["position"] = last.position
        records.update(last, position=last.position + 1)
    return _clear_other_start_steps(records.create(WorkflowStep(workflow=workflow, **{"position": 0} | fields)), fields)


@transaction.atomic
def update_step(step: WorkflowStep, **changes: Any) -> WorkflowStep:
    return _clear_other_start_steps(records.update(step, **changes), changes)


def _clear_other_start_steps(step: WorkflowStep, changes: dict[str, Any]) -> WorkflowStep:
    if changes.get("is_start_step"):
        for other in step.workflow.steps.filter(is_start_step=True).exclude(pk=step.pk):
            records.update(other, is_start_step=False)
    return step


@transaction.atomic
def reorder_steps(workflow: Workflow, step_ids: Sequence[str]) -> Workflow:
    positions = dict(workflow.steps.values_list("pk", "position"))
    if sorted(step_ids) != sorted(positions):
        raise Invalid(
            "The workflow has other steps now, so that order cannot be set. Move its steps on its own page.",
            api_message="Name each step of the workflow once, in the new order.",
            field="step_ids",
        )
    # No two steps may share a position even for a moment, so all go past the end first.
    for start in (max([len(positions), *positions.values()]) + 1, 0):
        for position, pk in enumerate(step_ids, start):
            workflow.steps.filter(pk=pk).update(position=position)
    steps_reordered.send(Workflow, workflow=workflow, before=list(positions), after=list(step_ids))
    workflow.announce("updated")
    return workflow


@transaction.atomic
def shift_step(step: WorkflowStep, by: int) -> None:
    order = list(step.workflow.steps.values_list("pk", flat=True))
    place = order.index(step.pk)
    order.insert(max(place + by, 0), order.pop(place))
    reorder_steps(step.workflow, order)


@transaction.atomic
def delete_step(step: WorkflowStep) -> None:
    if obstacle := why_step_cannot_be_deleted(step):
        raise Conflict(obstacle, code="in_use")
    step.delete()


def why_step_cannot_be_deleted(step: WorkflowStep) -> str:
    if count := step.tasks.count():
        return _holds_tasks(step.name, count)
    others = [other for other in step.workflow.steps.all() if other != step]
    for other in others:
        if step.pk in other.move_targets:
            return f"“{other}” moves tasks to “{step}”. Change that before you delete it."
        if other.pull_from_step_id == step.pk:
            return f"“{other}” pulls tasks from “{step}”. Change that before you delete it."
    return "" if others else f"“{step}” is the only step of its workflow. Add another before you delete it."


def _holds_tasks(name: str, count: int) -> str:
    tasks = "1 task" if count == 1 else f"{count:,} tasks"
    return f"“{name}” holds {tasks}, archived ones included. It can be deleted once it is empty."
