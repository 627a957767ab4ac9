"""What a workflow's steps do, with real agents."""

import json

import pytest

from tests.harness import eventually, tool


def on(**events):
    return {
        event: [{"type": action} if isinstance(action, str) else action for action in actions]
        for event, actions in events.items()
    }


@pytest.fixture
def workspace(api):
    return api.workspace()


@pytest.fixture
def edit(api, workspace):
    return lambda name, **fields: api.patch(f"/workflow-steps/{workspace['steps'][name]}", **fields)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "prompts.jsonl"


@pytest.fixture
def profile(api, log):
    return api.profile("Plain", "--log", log)


def prompts(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def step_of(api, workspace, task):
    step_id = api.get(f"/tasks/{task['id']}")["workflow_step_id"]
    return next(name for name, pk in workspace["steps"].items() if pk == step_id)


def move(api, workspace, task, name):
    return api.send("POST", f"/api/v1/tasks/{task['id']}/move", {"workflow_step_id": workspace["steps"][name]})


def test_each_step_sends_its_prompt_in_its_mode_and_a_reset_forgets(api, workspace, edit, profile, log):
    mode = {"type": "set_session_mode", "config": {"mode": "auto"}}
    edit("In Progress", prompt="@say first\n{{task_prompt}}")
    edit("Review", prompt="@say second", events=on(on_enter=["reset_agent_context", mode, "auto_start_agent"]))
    task = api.run(workspace, profile, "@say own")
    assert (api.said(task), step_of(api, workspace, task)) == ("first\nown\nsecond", "Review")
    assert [prompt["mode"] for prompt in prompts(log)] == ["ask", "auto"]
    assert "first" not in json.dumps(prompts(log)[1])
    assert [session["mode"] for session in api.sessions(task)] == ["", "auto"]


def test_while_planning_nothing_is_approved_automatically(api, workspace, edit):
    edit("In Progress", events=on(on_enter=["enable_plan_mode"], on_exit=["disable_plan_mode"]))
    task = api.run(workspace, api.profile("Unattended", auto_approve=True), "@write a.txt 1")
    assert task["state"] == "needs_input"
    api.post(f"/tasks/{task['id']}/stop")
    move(api, workspace, task, "Done")
    api.post(f"/tasks/{task['id']}/messages", text="@write a.txt 1")
    assert api.wait(task)["state"] == "idle"


def test_a_step_that_needs_a_signal_keeps_the_task_until_it_comes(api, workspace, edit, profile):
    edit("In Progress", auto_advance_requires_signal=True)
    task = api.run(workspace, profile, "@say not yet")
    assert step_of(api, workspace, task) == "In Progress"
    api.post(f"/tasks/{task['id']}/messages", text=tool("step_complete"))
    assert step_of(api, workspace, api.wait(task)) == "Review"


@pytest.mark.parametrize(("completes", "step"), [(True, "Review"), (False, "In Progress")])
def test_a_stop_completes_the_turn_only_where_the_step_says_so(api, workspace, edit, profile, completes, step):
    edit("In Progress", cancel_triggers_turn_complete=completes)
    task = api.run(workspace, profile, "@write a.txt 1")
    assert step_of(api, workspace, api.post(f"/tasks/{task['id']}/stop")) == step


def test_a_full_step_refuses_a_person_and_makes_the_workflow_wait(api, workspace, edit, profile):
    edit("Review", wip_limit=1)
    first, second = (api.run(workspace, profile, "@say done") for _ in range(2))
    assert [step_of(api, workspace, task) for task in (first, second)] == ["Review", "In Progress"]
    assert move(api, workspace, second, "Review")[1]["code"] == "wip_limit"
    api.post(f"/tasks/{first['id']}/archive")
    assert step_of(api, workspace, second) == "Review"


def test_a_step_pulls_in_order_as_it_gets_room(api, workspace, edit, profile):
    edit("In Progress", wip_limit=1, pull_from_step_id=workspace["steps"]["Backlog"])
    queue = {"start_agent": False, "workflow_step_id": workspace["steps"]["Backlog"]}
    tasks = [api.start(workspace, profile, f"@say {number}", **queue) for number in range(3)]
    api.post(f"/tasks/{tasks[0]['id']}/start")
    eventually(lambda: step_of(api, workspace, tasks[2]) == "Review")
    assert [api.said(task) for task in tasks] == ["0", "1", "2"]
    assert sorted(tasks, key=lambda task: api.sessions(task)[0]["created_at"]) == tasks


def test_only_the_workflow_moves_a_task_into_a_step_that_forbids_it_by_hand(api, workspace, edit, profile):
    edit("Review", allow_manual_move=False)
    assert move(api, workspace, api.start(workspace, profile, start_agent=False), "Review")[0] == 409
    assert step_of(api, workspace, api.run(workspace, profile, "@say done")) == "Review"


def test_two_steps_that_send_a_task_back_and_forth_stop_and_ask(api, workspace, edit, profile):
    edit("Review", events=on(on_enter=["auto_start_agent"], on_turn_complete=["move_to_previous"]))
    task = api.run(workspace, profile, "@say again")
    assert (task["state"], api.said(task).count("again")) == ("awaiting_approval", 11)
    assert "may be in a loop" in task["approval_reason"]


def test_a_reviewers_fresh_context_takes_nothing_from_the_builder(api, workspace, edit, profile, log, tmp_path):
    reviewer = api.profile("Critic", "--log", tmp_path / "critic.jsonl")
    arrival = on(on_enter=["reset_agent_context", "auto_start_agent"], on_turn_start=["move_to_previous"])
    edit("Review", agent_profile_id=reviewer["id"], prompt="@say flawed", events=arrival)
    task = api.run(workspace, profile, "@say built")
    edit("In Progress", events={})
    api.post(f"/tasks/{task['id']}/messages", text="@say fixed")
    api.wait(task)

    assert "The agent:" not in json.dumps(prompts(tmp_path / "critic.jsonl"))
    briefing = json.dumps(prompts(log)[-1])
    assert r"The agent:\n> built" in briefing
    assert r"The workflow, to another agent (Critic):\n> @say flawed" in briefing
    assert r"Another agent (Critic):\n> flawed" in briefing
