"""Giving a task to another user, and what becomes of the tasks of one who leaves."""

import pytest

from kandev.accounts.models import User
from kandev.tasks import sweeping
from kandev.tasks.caller import caller_for_token
from kandev.tasks.models import Task
from tests.access.conftest import agent_token
from tests.tasks.turns import run_turn


@pytest.fixture
def theirs(as_member, member, workspace, make_profile):
    workspace.members.add(member)
    fields = {"workspace_id": workspace.pk, "agent_profile_id": make_profile().pk}
    return f"/tasks/{as_member.post('/tasks', title='Theirs', start_agent=True, **fields)['id']}"


def test_a_member_gives_a_task_only_to_a_member_who_can_sign_in(as_member, member, owner, workspace, theirs):
    colleague, gone, outsider = (
        User.objects.create_user(name, is_active=name != "gone") for name in ("a", "gone", "c")
    )
    workspace.members.add(colleague, gone)
    for user in (gone, outsider, owner):
        assert as_member.refused(400, "PATCH", theirs, {"owner_id": user.pk, "title": "Lost"})["field"] == "owner_id"
    as_member.refused(404, "PATCH", theirs, {"owner_id": "nobody"})
    assert [as_member.get(theirs)[name] for name in ("owner_id", "title")] == [str(member.pk), "Theirs"]

    assert as_member.patch(theirs, owner_id=str(colleague.pk))["owner_id"] == str(colleague.pk)
    as_member.refused(403, "PATCH", theirs, {"owner_id": member.pk})  # taking it would lift its owner's limits


def test_a_task_comes_under_its_new_owners_limits(as_owner, as_member, owner, theirs):
    run_turn(Task.objects.get(), cost_usd=2)
    as_member.patch("/user/settings", task_budget_usd=1)
    assert as_member.post(f"{theirs}/start")["state"] == "awaiting_approval"
    task = as_owner.patch(theirs, owner_id=owner.pk)
    assert (task["owner_id"], task["state"]) == (str(owner.pk), "queued")


@pytest.mark.parametrize("change", [{"workspace_ids": []}, {"is_active": False}])
def test_the_tasks_of_a_removed_member_stop_and_go_to_the_admin(as_owner, owner, member, theirs, change):
    as_owner.patch(f"/users/{member.pk}", **change)
    assert [as_owner.get(theirs)[name] for name in ("owner_id", "state")] == [str(owner.pk), "idle"]
    task = as_owner.post(f"{theirs}/start")
    assert (task["state"], caller_for_token(agent_token(task["id"])).user) == ("queued", owner)


def test_so_do_those_of_one_who_was_removed_in_another_way(as_owner, owner, member, workspace, theirs):
    workspace.members.remove(member)
    sweeping.adopt_orphans()
    assert [as_owner.get(theirs)[name] for name in ("owner_id", "state")] == [str(owner.pk), "idle"]
