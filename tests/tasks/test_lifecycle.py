import ast
from pathlib import Path

import pytest

from kandev.core.records import store, update
from kandev.tasks import lifecycle
from kandev.tasks.lifecycle import TRANSITIONS, Event, IllegalTransition
from kandev.tasks.models import Task, TaskState

ROOT = Path(__file__).parents[2]


def test_the_docs_draw_the_table():
    assert f"```mermaid\n{lifecycle.diagram()}\n```" in (ROOT / "docs/architecture.md").read_text()


def test_every_event_has_a_row_and_every_state_a_way_in_and_out():
    assert set(TRANSITIONS) == set(Event)
    assert {target for _, target in TRANSITIONS.values()} == set(TaskState)
    assert {state for sources, _ in TRANSITIONS.values() for state in sources} == set(TaskState)


def test_an_event_that_the_table_lacks_and_a_stale_copy_change_nothing(make_task):
    task = make_task()
    with pytest.raises(IllegalTransition):
        lifecycle.apply(task, Event.CLAIM)
    lifecycle.apply(Task.objects.get(), Event.BEGIN_MERGE)
    with pytest.raises(IllegalTransition):
        lifecycle.apply(task, Event.QUEUE)
    assert Task.objects.get().state == "merging"


def test_a_task_cannot_be_saved_with_its_state(make_task):
    task = make_task()
    for write in (task.save, lambda: store(task, state="running"), lambda: update(task, state="running")):
        with pytest.raises(RuntimeError, match="lifecycle"):
            write()


def test_no_query_writes_a_state():
    writes = [
        f"{path.name}:{call.lineno}"
        for path in (ROOT / "kandev").rglob("*.py")
        if "migrations" not in path.parts
        for call in ast.walk(ast.parse(path.read_text()))
        if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] in ("update", "create", "Task")
        if any(keyword.arg == "state" for keyword in call.keywords)
    ]
    assert writes == []
