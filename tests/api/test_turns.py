import pytest

from kandev.acp.translate import turn_result
from kandev.errors import Refusal
from kandev.runner import metering, turns
from kandev.tasks.models import Task
from tests.tasks.turns import begin, record_turn, report_cost, run_turn


@pytest.fixture
def path(task):
    return f"/tasks/{task['id']}"


def test_each_turn_says_who_asked_what_ran_and_how_it_ended(as_owner, as_member, owner, member, workspace, task, path):
    workspace.members.add(member)
    assert as_owner.get(f"{path}/turns") == {"turns": [], "total": 0}
    as_owner.post(f"{path}/start")
    run_turn(Task.objects.get(), cost_usd=0.25)
    sent = as_member.post(f"{path}/messages", text="More")
    turns.fail(begin(Task.objects.get())[0], Refusal("It broke."))
    as_owner.post(f"{path}/start")
    begin(Task.objects.get())
    record_turn(Task.objects.get(), utility=True)

    listed = as_member.get(f"{path}/turns")["turns"]

    assert [(one["prompt"], one["prompt_kind"], one["author"], one["outcome"], one["cost_usd"]) for one in listed] == [
        ("Fix login", "task", owner.username, "completed", 0.25),
        ("More", "message", "member", "failed", None),
        ("More", "message", "member", "running", None),
    ]
    assert [bool(one["ended_at"]) for one in listed] == [True, True, False]
    ran = ("agent_profile_id", "profile_name", "effective_model", "model_outcome", "auto_approve", "executor")
    assert [listed[1][name] for name in ran] == [
        *(task["agent_profile_id"], "Cheap", "demo-cheap", "as_requested", False, "worktree")
    ]
    assert (listed[1]["message_id"], listed[1]["session_id"]) == (sent["id"], sent["session_id"])
    assert as_owner.get(f"{path}/turns?limit=1&offset=1") == {"turns": listed[1:2], "total": 3}


def test_a_later_edit_of_the_profile_leaves_a_turn_alone(as_owner, task, path):
    as_owner.post(f"{path}/start")
    run_turn(Task.objects.get())
    before = as_owner.get(f"{path}/turns")
    as_owner.patch(f"/agent-profiles/{task['agent_profile_id']}", name="Other", model="other", auto_approve=True)
    assert as_owner.get(f"{path}/turns") == before


def test_cached_tokens_count_as_input(as_owner, path):
    as_owner.post(f"{path}/start")
    usage = {"inputTokens": 3, "cachedReadTokens": 40_000, "cachedWriteTokens": 10_000, "outputTokens": 7}
    metering.record_tokens(begin(Task.objects.get())[1].turn.pk, turn_result({"usage": usage}, "Claude"))
    [turn] = as_owner.get(f"{path}/turns")["turns"]
    assert (turn["input_tokens"], turn["output_tokens"]) == (50_003, 7)


def test_a_running_total_counts_once_and_one_that_starts_again_counts_in_full(as_owner, task, path):
    for totals in ([0.25, 0.5], [0.75], [0.125]):
        as_owner.post(f"{path}/start")
        begun = begin(Task.objects.get())[1]
        for total in totals:
            report_cost(begun, total)
        as_owner.post(f"{path}/stop")
    assert [turn["cost_usd"] for turn in as_owner.get(f"{path}/turns")["turns"]] == [0.5, 0.25, 0.125]
    assert [session["cost_usd"] for session in as_owner.sessions(task)] == [0.875]


def test_a_tasks_messages_include_those_that_wait_for_its_first_session_and_name_their_author(
    as_owner, as_member, owner, member, workspace, task, path
):
    workspace.members.add(member)
    blocker = as_owner.post("/tasks", workspace_id=workspace.pk, title="First")
    as_owner.post(f"{path}/blockers", blocker_id=blocker["id"])
    assert as_owner.post(f"{path}/start")["state"] == "blocked"
    as_member.post(f"{path}/messages", text="More")

    listed = as_owner.get(f"{path}/messages")["messages"]

    assert as_owner.sessions(task) == []
    assert [(one["text"], one["status"], one["data"]["author"]) for one in listed] == [
        ("Fix login", "queued", owner.username),
        ("More", "queued", "member"),
    ]
