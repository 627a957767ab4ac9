"""Stop, and what follows it."""

from pathlib import Path

import psutil

from tests.harness import eventually, living, tool

COSTLY = "scripted-costly"


def test_stop_leaves_no_process_and_the_session_resumes_as_it_was(api, agent, make_profile, model_log, agent_processes):
    workspace = api.workspace()
    profile = make_profile("Costly", COSTLY, auto_approve=True)
    task = api.run(workspace, profile, "@say first")
    folder = Path(task["worktree_path"])
    (folder / "slow.sh").write_text("trap '' TERM\necho $$ > pid\nexec sleep 600\n")
    api.post(f"/tasks/{task['id']}/messages", text=f"{agent.shell('sh slow.sh')}\n@sleep 600")
    command = psutil.Process(int(eventually(lambda: (folder / "pid").exists() and (folder / "pid").read_text())))
    processes = [command, *agent_processes()]

    api.post(f"/tasks/{task['id']}/stop")
    eventually(lambda: not living(processes))
    before = api.messages(task)
    assert not [message for message in before if message["status"] in ("pending", "in_progress", "open")]

    create = tool("create_task", title="Follow-up", start_agent=False)
    api.post(f"/tasks/{task['id']}/messages", text=f"{create}\n{agent.write('later.txt')}\n@say back")
    assert api.wait(task, "idle", "failed")["state"] == "idle", api.sessions(task)
    (session,) = api.sessions(task)
    assert (session["effective_model"], api.said(task)) == (agent.model_prefix + COSTLY, "first\nback")
    later = api.messages(task)[len(before) :]
    assert [message["type"] for message in later] == ["user", "tool_call", "tool_call", "permission", "agent"]
    assert len(api.tasks(workspace)) == 2
    work = [request for request in model_log() if not request["side"]]
    assert {request["model"] for request in work} == {COSTLY}
    assert work[-3]["answers_seen"] > 0  # the agent loaded its own history


def test_a_turns_tokens_are_those_of_all_its_requests_or_not_reported(api, agent, make_profile):
    task = api.run(api.workspace(), make_profile("Default"), tool("create_task", title="Next", start_agent=False))

    code = f"from kandev.sessions.models import Turn; print(Turn.objects.get(task={task['id']!r}).input_tokens)"
    assert api.server.python(code).strip() == ("None" if agent.kind == "opencode" else "2000")
