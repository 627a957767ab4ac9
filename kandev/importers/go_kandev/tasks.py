"""Tasks. They come in idle, and set off none of their step's events."""

from collections import defaultdict
from typing import Any

from django.db.models import Max

from kandev.checkouts.models import Checkout
from kandev.core.bounds import MAX_TEXT
from kandev.importers.go_kandev.links import closing_links
from kandev.importers.go_kandev.rows import MAX_NAME, Row
from kandev.importers.go_kandev.run import Run, ids_of
from kandev.projects.models import Repository, WorkflowStep
from kandev.tasks.executor_choice import choose_executor
from kandev.tasks.models import Task
from kandev.tasks.profile_choice import as_task_fields, choose_for_person


def import_tasks(run: Run, repositories: dict[str, Repository]) -> None:
    links = defaultdict(list)
    for link in sorted(run.rows("link"), key=lambda link: link.number("position")):
        if not link.deleted:
            links[link.reference("task_id")].append(link)
    tasks: dict[Row, Task] = {}
    checkouts = []
    for step, rows in _by_step(run).items():
        shared = _fields_for(step)
        last = step.tasks.aggregate(last=Max("position"))["last"] or 0
        for offset, row in enumerate(sorted(rows, key=lambda row: row.number("position")), start=1):
            tasks[row] = task = Task(
                id=row.id,
                owner_id=run.owner.pk,
                position=last + offset,
                title=row.name("title"),
                description=_description(row),
                archived_at=row.timestamp("archived_at"),
                **shared,
            )
            checkouts.append(_checkout(task, row, links[row.id], repositories))
    _set_parents(tasks)
    run.store("task", list(tasks.values()))
    Checkout.objects.bulk_create(checkouts)


def _by_step(run: Run) -> dict[WorkflowStep, list[Row]]:
    steps = WorkflowStep.objects.select_related("workflow__workspace").order_by("workflow__created_at", "position")
    by_id = {step.pk: step for step in steps}
    first_steps = {step.workflow.workspace_id: step for step in reversed(by_id.values())}
    placed = defaultdict(list)
    for row in run.new_rows("task", ids_of(Task)):
        workspace_id = row.reference("workspace_id")
        step = by_id.get(row.reference("workflow_step_id"))
        if row.flag("is_ephemeral"):
            row.note.left_out("it was ephemeral.")
        elif step and workspace_id in ("", step.workflow.workspace_id):
            placed[step].append(row)
        elif step := first_steps.get(workspace_id):
            row.note.changed(f"its step is gone, so it is in “{step.workflow} / {step}”.")
            placed[step].append(row)
        else:
            row.note.left_out("its workspace is gone, or has no workflow.")
    return placed


def _fields_for(step: WorkflowStep) -> dict[str, Any]:
    """Return the fields that a person's new task in this step gets."""
    workspace = step.workflow.workspace
    return {
        "workspace_id": workspace.pk,
        "workflow_step_id": step.pk,
        **as_task_fields(choose_for_person(step, None)),
        **choose_executor(None, None, workspace)._asdict(),
    }


def _description(row: Row) -> str:
    description, title = row.text("description"), row.raw("title").replace("\0", "")
    if len(title) > MAX_NAME and len(whole := f"{title}\n\n{description}".rstrip()) <= MAX_TEXT:
        row.note.changed("its prompt now begins with its whole title.")
        return whole
    return description


def _checkout(task: Task, row: Row, links: list[Row], repositories: dict[str, Repository]) -> Checkout:
    checkout = Checkout(task=task)
    for link in links:
        repository = repositories.get(link.reference("repository_id"))
        if repository is None or repository.workspace_id != task.workspace_id:
            row.note.changed("it lost a repository that is not in its workspace here.")
        elif checkout.repository is None:
            link.note = row.note
            checkout.repository = repository
            checkout.base_branch = link.text("base_branch", 250) or repository.default_branch
        elif repository != checkout.repository:
            row.note.changed(
                f"a task has one repository here, so it keeps “{checkout.repository}” and not “{repository}”."
            )
    return checkout


def _set_parents(tasks: dict[Row, Task]) -> None:
    workspace_of = dict(Task.objects.values_list("pk", "workspace_id"))
    workspace_of |= {task.pk: task.workspace_id for task in tasks.values()}
    parents = {row.id: parent for row in tasks if (parent := row.reference("parent_id"))}
    closing = set(closing_links(parents))
    for row, task in tasks.items():
        if row.id in closing:
            row.note.changed("it has no parent now, since it was its own ancestor.")
        elif parent := parents.get(row.id, ""):
            if workspace_of.get(parent) == task.workspace_id:
                task.parent_id = parent
            else:
                row.note.changed("it has no parent now, since that task is not in its workspace here.")
