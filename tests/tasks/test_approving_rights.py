"""Only approving gives a task the rights that an agent asked for."""

import pytest

from kandev.agents.models import Executor, ExecutorProfile
from kandev.agents.services import create_executor_profile, update_profile
from kandev.errors import Conflict, Refusal
from kandev.review import comments
from kandev.runner import turns
from kandev.tasks import approvals, archiving, delegating, editing, flow, messaging, requests
from kandev.tasks.caller import Caller
from kandev.tasks.create import create_task_for_agent
from tests.tasks.turns import begin, claim, finish, held_for, prompts

SECRET = [{"key": "TOKEN", "value": "hunter2", "secret": True}]


@pytest.fixture
def freer(make_profile):
    return make_profile("Freer", auto_approve=True)


@pytest.fixture
def held(caller, freer):
    return create_task_for_agent(caller, title="Typo", prompt="Fix it", agent_profile_id=freer.pk)


def send_comments(owner, task, steps):
    comments.add_comment(owner, task, "Rename it.")
    comments.send_comments(owner, task)


def move_out_and_in(owner, task, steps):
    for name in ("Backlog", "In Progress"):
        flow.move_task(owner, task, steps[name])


def pick_it_and_start(owner, task, steps):
    flow.start_task(owner, editing.update_task(task, agent_profile_id=task.agent_profile_id))


def unarchive_and_start(owner, task, steps):
    flow.start_task(owner, archiving.unarchive_task(archiving.archive_task(task)))


ENDINGS = {
    "failed": lambda task, claimed, begun: turns.fail(claimed, Refusal("It broke.")),
    "stopped": lambda task, claimed, begun: flow.stop_task(task),
    "finished": lambda task, claimed, begun: finish(claimed, begun),
}
WAYS_ON = {
    "retry or resume": lambda owner, task, steps: flow.start_task(owner, task),
    "message": lambda owner, task, steps: messaging.send_message(owner, task, "Go on"),
    "comments": send_comments,
    "move": move_out_and_in,
    "continue": lambda owner, task, steps: messaging.continue_with(owner, task, task.agent_profile_id),
    "continue with text": lambda owner, task, steps: messaging.continue_with(owner, task, task.agent_profile_id, "Go"),
    "pick the same profile": pick_it_and_start,
    "unarchive": unarchive_and_start,
}


def assert_runs_only_on_approval(owner, task):
    assert claim(task) is None
    assert (task.state, held_for(task)) == ("awaiting_approval", ["rights"])
    assert claim(approvals.approve_task(owner, task)).profile.name == "Freer"


@pytest.mark.parametrize("way_on", WAYS_ON)
@pytest.mark.parametrize("ending", ENDINGS)
def test_every_way_to_go_on_leads_to_the_approval(owner, caller, freer, steps, ending, way_on):
    turn = begin(caller.task)
    task = delegating.update_task(caller, "self", agent_profile_id=freer.pk)
    ENDINGS[ending](task, *turn)

    WAYS_ON[way_on](owner, task, steps)

    assert_runs_only_on_approval(owner, task)


@pytest.mark.parametrize("way_on", WAYS_ON)
def test_a_rejected_task_asks_again(owner, held, steps, way_on):
    assert approvals.reject_task(owner, held).state == "idle"
    WAYS_ON[way_on](owner, held, steps)
    assert_runs_only_on_approval(owner, held)


def test_so_does_an_answer_and_it_is_sent_after_the_approval(owner, caller, freer):
    turn = begin(caller.task)
    task = delegating.update_task(caller, "self", agent_profile_id=freer.pk)
    question = requests.ask_user(caller.session, "Tabs?", ["Yes"], multiple=False)
    finish(*turn)

    requests.answer_question(owner, question, accept=True, selected={"answer": ["1"]})

    assert_runs_only_on_approval(owner, task)
    assert prompts(task) == ["You asked: Tabs?\n\nMy answer: Yes"]


def test_the_prompts_of_a_held_task_wait_in_order(owner, held):
    assert messaging.send_message(owner, held, "And the README").status == "queued"
    assert approvals.proposal_of(held).prompts == prompts(held) == ["Fix it", "And the README"]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"cli_flags": ["--yolo"]}, "flags"),
        ({"env_vars": SECRET}, "environment variables"),
        ({"command_prefix": "nice"}, "command prefix"),
    ],
)
def test_other_flags_variables_or_prefix_wait_and_so_does_leaving_them_out(owner, caller, make_profile, fields, named):
    child = create_task_for_agent(caller, title="Child", agent_profile_id=make_profile("Other", **fields).pk)
    assert (child.state, f"has other {named}." in child.approval_reason) == ("awaiting_approval", True)

    child_agent = Caller(owner, approvals.approve_task(owner, child).latest_session)
    assert create_task_for_agent(child_agent, title="The same").state == "queued"
    without = create_task_for_agent(child_agent, title="Without", agent_profile_id=caller.task.agent_profile_id)
    assert without.state == "awaiting_approval"


def test_other_variables_of_an_executor_profile_wait(owner, caller):
    keyed = create_executor_profile(owner, Executor.objects.get(pk="worktree"), name="Keyed", env_vars=SECRET)
    child = create_task_for_agent(caller, title="Child", executor_profile_id=keyed.pk)
    assert child.state == "awaiting_approval"
    assert "executor profile has other environment variables" in child.approval_reason


@pytest.mark.parametrize(("value", "state"), [("hunter2", "queued"), ("another", "awaiting_approval")])
def test_the_same_secret_typed_twice_is_no_gain(owner, make_task, make_profile, value, state):
    first, second = make_profile("One", env_vars=SECRET), make_profile("Two", env_vars=[SECRET[0] | {"value": value}])
    assert first.env_vars != second.env_vars
    caller = Caller(owner, make_task(agent_profile_id=first.pk, start_agent=True).latest_session)
    assert create_task_for_agent(caller, title="Child", agent_profile_id=second.pk).state == state


def test_a_person_who_picks_another_profile_needs_no_approval_of_it(held, make_profile):
    task = editing.update_task(held, agent_profile_id=make_profile("Mine", mode="auto").pk)
    assert (claim(task).profile.name, held_for(task)) == ("Mine", [])
    assert [approval.status for approval in task.approvals.all()] == ["withdrawn"]


def test_picking_another_profile_does_not_approve_the_local_executor(caller, freer, make_profile):
    local = ExecutorProfile.objects.get(executor="local")
    task = create_task_for_agent(caller, title="Child", agent_profile_id=freer.pk, executor_profile_id=local.pk)
    assert "“Freer”" in task.approval_reason

    editing.update_task(task, agent_profile_id=make_profile("Mine", mode="auto").pk)

    assert claim(task) is None
    assert task.approval_reason == "Compared with the agent that asked for it, it would work in your own checkout."


@pytest.mark.parametrize(
    ("decide", "status"), [(approvals.approve_task, "approved"), (approvals.reject_task, "rejected")]
)
def test_the_record_holds_what_was_shown_and_who_decided(owner, member, caller, held, freer, decide, status):
    update_profile(owner, freer, cli_flags=["--yolo"], env_vars=SECRET)
    proposal = approvals.proposal_of(editing.update_task(held, description="Fix all of it"))

    decide(member, held, seen=proposal.version)
    update_profile(owner, freer, name="Renamed", cli_flags=[])

    record = held.approvals.get(status=status)
    assert (record.decided_by, record.asked_by, record.shown) == (member, caller.task, proposal.shown)
    assert (record.shown["title"], record.shown["prompts"]) == ("Typo", ["Fix all of it"])
    assert "approves its own actions" in record.shown["reasons"][0]
    launch = [record.shown["launch"][name] for name in ("profile_name", "auto_approve", "flags", "variables")]
    assert launch == ["Freer", True, ["--yolo"], ["TOKEN"]]
    assert "hunter2" not in str(held.approvals.values())


def test_a_secret_that_changed_after_the_look_is_not_approved(owner, held, freer):
    update_profile(owner, freer, env_vars=SECRET)
    seen = approvals.proposal_of(editing.update_task(held)).version
    update_profile(owner, freer, env_vars=[SECRET[0] | {"value": "another"}])
    with pytest.raises(Conflict, match="changed since you looked"):
        approvals.approve_task(owner, held, seen=seen)
    assert claim(held) is None
