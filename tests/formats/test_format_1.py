"""What release 8f2cf5d wrote opens whole and goes on working, in place and from its backup.

The tests share a server for each way. Each acts on tasks of its own, named by their titles in `capture_1.py`.
"""

import base64
import copy
import re
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest

from tests.formats import release_1
from tests.formats.peers import Browser, notification_receiver, prompts_received
from tests.harness import Client, eventually, tool

pytestmark = pytest.mark.slow

CONTINUE = "Continue where you left off."
INTERRUPTED = ("Mid-turn", "Permission")
INTERRUPTION = (
    "Kandev stopped while the agent was working. What it had said and done is kept. Resume when you are ready."
)
QUEUED = ("Queued", "Queued again")


class Upgraded:
    """A server on the old data. `before` has the old release's answers by path, and `after` its own first ones."""

    def __init__(self, server, record, notifications, from_backup):
        self.server, self.record, self.notifications, self.from_backup = server, record, notifications, from_backup
        self.api, self.member = (Client(server, record["tokens"][user]) for user in ("owner", "member"))
        self.before = record["answers"]
        self.tasks = {task["title"]: task for path, task in self.before.items() if re.fullmatch(r"/tasks/\w+", path)}
        self.profiles = {profile["name"]: profile for profile in self.before["/agent-profiles"]["profiles"]}
        self.after = {path: self.api.send("GET", f"/api/v1{path}")[1] for path in self.before if self.keeps(path)}
        self.member_after = {path: self.member.get(path) for path in record["member_answers"]}

    def keeps(self, path):
        """A backup has no worktrees, so it has only the changes that were committed or archived."""
        whole = [f"/tasks/{self.tasks[title]['id']}/changes" for title in ("Merged", "Pushed", "Archived")]
        return not (self.from_backup and path.endswith("/changes")) or path in whole

    def now(self, title):
        return self.api.get(f"/tasks/{self.tasks[title]['id']}")

    def press(self, title, action, **fields):
        return self.api.post(f"/tasks/{self.tasks[title]['id']}/{action}", **fields)

    def run(self, title, action, **fields):
        """The task, once it has come to rest after that call."""
        self.press(title, action, **fields)
        return self.api.wait(self.tasks[title])

    def old_messages(self, title):
        sessions = self.before[f"/tasks/{self.tasks[title]['id']}/sessions"]["sessions"]
        return [one for session in sessions for one in self.before[messages_path(session)]["messages"]]

    def said(self, title):
        """What the task's agent has said since the upgrade."""
        old = {message["id"] for message in self.old_messages(title)}
        return [one["text"] for one in self.api.messages(self.tasks[title], "agent") if one["id"] not in old]

    def received(self, words):
        """The prompts with these words that any agent has got since the upgrade."""
        return [one for one in prompts_received(self.server) if words in one["prompt"]]

    def step(self, title, name):
        workflow = self.api.get(f"/workflows/{self.tasks[title]['workflow_id']}")
        return next(step["id"] for step in workflow["steps"] if step["name"] == name)

    def answer(self, title, **fields):
        requests = self.api.messages(self.tasks[title], "question", "permission")
        [request] = [one for one in requests if one["status"] == "open"]
        self.api.post(f"/messages/{request['id']}/answer", **fields)

    def git(self, *arguments, repository="shop"):
        command = ["git", "-C", self.server.folder / "code" / repository, *arguments]
        return subprocess.run(command, env=self.server.env, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module", params=["installation", "restored_backup"])
def old(request, tmp_path_factory):
    with notification_receiver() as (url, notifications):
        server, record = getattr(release_1, request.param)(tmp_path_factory.mktemp("format-1"), url)
        server.start()
        try:
            upgraded = Upgraded(server, record, notifications, request.param == "restored_backup")
            upgraded.api.patch("/user/settings", agents_paused=False)
            yield upgraded
        finally:
            server.stop(signal.SIGKILL)  # seconds quicker with so many idle agents, which leave when their input closes
    assert "Traceback" not in server.log, server.log


def messages_path(session):
    return f"/task-sessions/{session['id']}/messages"


def differences(before, after, where=""):
    """Where `after` lacks or has changed something of `before`. It may have more fields."""
    if isinstance(before, dict) and isinstance(after, dict):
        return [
            difference
            for name, value in before.items()
            for difference in differences(value, after.get(name, "<missing>"), f"{where}.{name}")
        ]
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return [one for n, value in enumerate(before) for one in differences(value, after[n], f"{where}[{n}]")]
    return [] if before == after else [f"{where}: {before!r} became {after!r}"]


def expected_answers(old):
    """The old answers, with the changes that the upgrade, a restart or a restore is meant to make."""
    expected = copy.deepcopy(old.before)
    expected["/user/settings"]["settings"]["agents_paused"] = True
    for title in INTERRUPTED:
        session = end_turn(expected, old.tasks[title], "failed", "interrupted")
        session |= {"error": INTERRUPTION, "error_code": "interrupted"}
        page = expected[messages_path(session)]
        page["messages"].append({"type": "error", "text": INTERRUPTION})
        page["total"] += 1
    for title in QUEUED if old.from_backup else ():
        end_turn(expected, old.tasks[title], "idle", "stopped")
    # What a held task would send is queued now, also a step's prompt, which was written only on approval.
    for title in ("Held after promotion", "Held for budget"):
        last_messages(expected, old.tasks[title])["messages"][-1]["status"] = "queued"
    page = last_messages(expected, old.tasks["Held for loop"])
    page["messages"].append({"type": "user", "text": "@say round", "status": "queued"})
    page["total"] += 1
    [joined] = [one for one in expected["/history?limit=1000"]["entries"] if one["user_name"] == "AnonymousUser"]
    joined["user_name"] = "grace"
    for path, answer in expected.items():
        if path.endswith(("/approval", "/changes")):
            del answer["fingerprint"]  # it only has to last from a look to a press
    del expected["/usage?period=all"]["until"], expected["/usage?period=all"]["today"]  # they follow the date
    for target in expected["/user/notification-targets"]["targets"]:
        del target["last_sent_at"]  # it is told of the interrupted turns just now
    del expected["/inbox"]  # it has a test of its own
    return {path: answer for path, answer in expected.items() if old.keeps(path)}


def last_messages(answers, task):
    return answers[messages_path(answers[f"/tasks/{task['id']}/sessions"]["sessions"][-1])]


def end_turn(answers, task, task_state, session_state):
    """Change the answers about the task as the end of its turn does, and return its session."""
    listed = answers[f"/workspaces/{task['workspace_id']}/tasks?archived=all"]["tasks"]
    next(one for one in listed if one["id"] == task["id"])["state"] = task_state
    answers[f"/tasks/{task['id']}"] |= {"state": task_state, "place_in_queue": None}
    [session] = answers[f"/tasks/{task['id']}/sessions"]["sessions"]
    session["state"] = session_state
    ended = {"queued": "unsent", "open": "cancelled", "pending": "cancelled"}
    for message in answers[messages_path(session)]["messages"]:
        message["status"] = ended.get(message["status"], message["status"])
        answers.get(f"/messages/{message['id']}", {})["status"] = message["status"]
    return session


def test_the_api_answers_as_it_did(old):
    found = [
        one for path, answer in expected_answers(old).items() for one in differences(answer, old.after[path], path)
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("title", INTERRUPTED)
def test_a_turn_that_was_under_way_is_interrupted(old, title):
    assert old.api.get(f"/tasks/{old.tasks[title]['id']}/turns")["turns"][0]["outcome"] == "interrupted"


def test_the_inbox_keeps_its_order_and_gains_the_interrupted_tasks(old):
    before, after = old.before["/inbox"], old.after["/inbox"]
    waiting = [task for task in before["tasks"] if task["title"] not in INTERRUPTED]
    assert differences(waiting, after["tasks"][:-2]) == []
    assert {task["title"] for task in after["tasks"][-2:]} == set(INTERRUPTED)
    assert differences([one for one in before["requests"] if one["type"] == "question"], after["requests"]) == []


def test_the_member_keeps_their_settings_their_workspace_and_their_password(old):
    assert differences(old.record["member_answers"], old.member_after) == []
    assert old.member.send("GET", f"/api/v1/tasks/{old.tasks['Merged']['id']}")[0] == 404
    landed, page = Browser(old.server).submit("/sign-in/", username="grace", password=old.record["member_password"])
    assert (landed, "No repository" in page) == ("/", True)


def test_queued_tasks_run_once_and_in_order_but_not_unasked_after_a_restore(old):
    if old.from_backup:
        assert old.received("in the queue") == []
        for title in QUEUED:
            old.press(title, "start")
    for title in QUEUED:
        old.api.wait(old.tasks[title], "idle")
    assert [old.said(title) for title in QUEUED] == [["first in the queue"], ["second in the queue"]]
    assert [one["prompt"].rpartition("@say ")[2] for one in old.received("in the queue")] == [
        "first in the queue",
        "second in the queue",
    ]


def test_a_task_that_never_started_starts(old):
    assert (old.run("Never started", "start")["state"], old.said("Never started")) == ("idle", ["first start"])


def test_an_idle_task_goes_on_in_its_session_and_its_cost_counts_once(old):
    task = old.tasks["Several turns"]
    [before] = old.before[f"/tasks/{task['id']}/sessions"]["sessions"]
    old.run("Several turns", "comments/send")
    [session] = old.api.sessions(task)
    assert (session["id"], session["cost_usd"]) == (before["id"], pytest.approx(before["cost_usd"] + 0.01))
    [sent] = old.received("An unsent comment")
    assert "A sent comment" not in sent["prompt"]


def test_an_image_is_kept(old):
    [image] = [image for one in old.old_messages("Several turns") for image in one["data"].get("images", [])]
    headers = {"Authorization": f"Bearer {old.api.token}"}
    request = urllib.request.Request(f"{old.server.url}/api/v1/attachments/{image}", headers=headers)
    with urllib.request.urlopen(request, timeout=60) as response:
        assert response.read() == base64.b64decode(old.record["image"])


def test_a_subtask_held_for_rights_runs_on_approval_and_its_parent_gets_the_report_that_was_due(old):
    assert (old.now("Held for rights")["state"], old.received("@say with rights")) == ("awaiting_approval", [])
    assert old.said("Report due") == []
    old.run("Held for rights", "approve")
    assert old.said("Held for rights") == ["with rights"]
    eventually(lambda: old.said("Report due"))
    [report] = old.received("> finished early")
    assert "> with rights" in report["prompt"]
    assert old.said("Report sent") == []


@pytest.mark.parametrize("title", ["Held after promotion", "Held for count", "Held for loop", "Held for budget"])
def test_a_held_task_waits_and_on_approval_sends_what_it_showed(old, title):
    path = f"/tasks/{old.tasks[title]['id']}/approval"
    [prompt] = old.before[path]["prompts"]
    assert (old.now(title)["state"], old.said(title)) == ("awaiting_approval", [])
    old.run(title, "approve", seen=old.api.get(path)["fingerprint"])
    assert len(old.said(title)) == 1
    assert [one["text"] for one in old.api.messages(old.tasks[title], "user") if one["status"] == "sent"][-1] == prompt


def test_an_answer_does_not_approve_the_rights_that_an_agent_gave_itself(old):
    old.answer("Promoted itself", text="Yes")
    task = old.api.wait(old.tasks["Promoted itself"], "awaiting_approval", "idle")
    assert (task["state"], old.said("Promoted itself")) == ("awaiting_approval", [])
    assert task["approval_reason"] == old.tasks["Promoted itself"]["approval_reason"]


def test_a_rejected_task_is_held_again_when_the_agent_asks_again(old):
    old.run("Asked in vain", "messages", text=tool("message_task", task_id=old.tasks["Rejected"]["id"], text="@say go"))
    assert (old.api.wait(old.tasks["Rejected"])["state"], old.said("Rejected")) == ("awaiting_approval", [])


def test_the_tasks_that_agents_started_still_count(old):
    task = old.run("Starts three", "messages", text=tool("create_task", title="Fourth", prompt="@say fourth"))
    [fourth] = old.api.get(f"/workspaces/{task['workspace_id']}/tasks?q=Fourth")["tasks"]
    assert fourth["state"] == "awaiting_approval"


def test_an_allowance_holds_until_it_is_spent(old):
    assert old.run("Allowance", "messages", text="@say within")["state"] == "idle"
    old.press("Allowance", "switch", model="demo-costly")
    old.run("Allowance", "messages", text="@say the last")
    assert old.run("Allowance", "messages", text="@say beyond")["state"] == "awaiting_approval"
    assert old.said("Allowance") == ["within", "the last"]


def test_a_blocked_task_starts_when_its_blocker_is_done(old):
    assert old.now("Blocked")["state"] == "blocked"
    old.press("Blocker", "move", workflow_step_id=old.step("Blocker", "Done"))
    old.api.wait(old.tasks["Blocked"], "idle")
    assert old.said("Blocked") == ["unblocked"]


def test_retry_sends_the_prompt_that_failed_and_the_target_is_told_of_the_failure(old):
    assert (old.run("Failed", "start")["state"], old.said("Failed")) == ("failed", ["trying"])
    told = eventually(lambda: [one for one in old.notifications if old.tasks["Failed"]["id"] in one["message"]])
    assert [one["path"] for one in told] == ["/hook"]


def test_retry_sends_the_prompt_that_a_refused_model_never_got(old):
    old.api.patch(f"/agent-profiles/{old.profiles['Strict']['id']}", model="demo-cheap")
    assert (old.run("Refused", "start")["state"], old.said("Refused")) == ("idle", ["the original"])


def test_resume_sends_what_was_unsent_and_not_what_was_set_aside(old):
    old.run("Stopped", "start")
    assert (old.said("Stopped"), old.received("@say set aside")) == (["unsent"], [])


@pytest.mark.parametrize("title", ["Switched", "Switch due"])
def test_a_session_is_resumed_on_the_model_that_it_was_switched_to(old, title):
    old.run(title, "start")
    [said] = old.said(title)
    assert ("`demo-costly`" in said, said.endswith(f"> {CONTINUE}")) == (True, True)
    assert len(old.api.sessions(old.tasks[title])) == 1


def test_an_interrupted_task_resumes_with_its_files_and_the_message_that_waited(old):
    folder = Path(old.run("Mid-turn", "start")["worktree_path"])
    assert (old.said("Mid-turn"), len(old.api.sessions(old.tasks["Mid-turn"]))) == (["behind the turn"], 1)
    files = {path.name: path.read_text() for path in (folder / "README.md", *folder.glob("new.txt"))}
    assert files == ({"README.md": "# Shop\n"} if old.from_backup else {"README.md": "half done", "new.txt": "new"})


def test_what_was_allowed_for_a_session_stays_allowed_and_the_rest_is_asked(old):
    task = old.run("Permission", "messages", text="@write more.txt 2\n@run make\n@say allowed")
    assert (task["state"], Path(task["worktree_path"], "more.txt").read_text()) == ("needs_input", "2")
    old.answer("Permission", allow=True)
    old.api.wait(task, "idle")
    assert old.said("Permission") == ["allowed"]


def test_a_question_can_be_answered(old):
    old.answer("Question", selected={"answer": ["2"]})
    old.api.wait(old.tasks["Question"], "idle")
    assert [one["prompt"] for one in old.received("Which colour?")] == ["You asked: Which colour?\n\nMy answer: Blue"]


def test_a_plan_waits_in_the_inbox_until_it_is_built(old):
    assert "Plan" in [task["title"] for task in old.api.get("/inbox")["tasks"]]
    old.run("Plan", "move", workflow_step_id=old.step("Plan", "Build"))
    assert len(old.received("following the latest plan")) == 1
    assert "Plan" not in [task["title"] for task in old.api.get("/inbox")["tasks"]]


def test_a_task_that_waits_for_room_moves_when_there_is_some(old):
    old.press("Takes the room", "move", workflow_step_id=old.step("Takes the room", "Done"))
    assert old.now("Waits for room")["workflow_step_id"] == old.step("Waits for room", "Review")


def test_a_steps_profile_and_context_reset_apply_to_the_next_turn(old):
    old.run("Reset due", "messages", text="@say audited")
    [sent] = old.received("@say audited")
    assert (sent["model"], "to be forgotten" in sent["prompt"]) == ("demo-costly", False)
    assert [session["profile_name"] for session in old.api.sessions(old.tasks["Reset due"])] == ["Writer", "Reviewer"]


def test_a_stopped_tree_stays_halted_and_is_not_woken_by_a_subtask(old):
    halted = old.server.python(
        "from kandev.tasks import activity, models\n"
        "tasks = models.Task.objects.all()\n"
        "print(sorted(task.title for task in set(tasks) - set(activity.not_halted(tasks))))"
    )
    assert halted == "['Stopped subtask', 'Stopped tree']\n"
    old.run("Stopped subtask", "messages", text="@say alone")
    eventually(lambda: [one for one in old.api.messages(old.tasks["Stopped tree"], "user") if "> alone" in one["text"]])
    assert (old.now("Stopped tree")["state"], old.said("Stopped tree")) == ("idle", [])
    old.run("Stopped tree", "start")
    assert len(old.received("> alone")) == 1


def test_unarchiving_brings_the_files_back_byte_for_byte(old):
    folder = Path(old.press("Archived", "unarchive")["worktree_path"])
    files = {name: base64.b64decode(content) for name, content in old.record["archived_files"].items()}
    assert {name: (folder / name).read_bytes() for name in files} == files
    assert (folder / "kept.txt").read_text() == "kept"


def test_a_task_can_be_merged(old):
    if old.from_backup:  # its next turn makes a new worktree
        old.run("To merge", "messages", text="@write uncommitted.txt uncommitted")
    old.press("To merge", "merge", message="Add two files")
    assert old.git("log", "--format=%s", "main").splitlines() == ["Add two files", "Add merged.txt", "Start"]
    assert [old.git("show", f"main:{name}.txt") for name in ("committed", "uncommitted")] == [
        "committed",
        "uncommitted",
    ]


def test_a_pushed_task_pushes_to_the_same_branch(old):
    old.run("Pushed", "messages", text="@write pushed.txt again")
    old.press("Pushed", "commit", message="Change pushed.txt")
    old.press("Pushed", "push")
    assert old.git("show", f"{old.tasks['Pushed']['branch']}:pushed.txt", repository="remote.git") == "again"


def test_a_profiles_secret_still_decrypts_and_its_fallback_is_not_announced_again(old):
    old.run("Fallback", "messages", text="@model")
    assert old.said("Fallback") == ["I run on from-the-secret."]
    assert len(old.api.messages(old.tasks["Fallback"], "warning")) == 1


def test_a_prepare_script_runs_once_for_each_worktree_with_its_secret(old):
    task = old.run("Prepared", "messages", text="@say again")
    assert Path(task["worktree_path"], "ready").read_text() == "prepared\n"


def test_a_local_task_still_works_in_the_checkout(old):
    old.run("Local", "messages", text="@write .env local")
    assert (old.server.folder / "code/shop/.env").read_text() == "local"


def test_a_task_without_a_repository_keeps_its_folder(old):
    task = old.run("No repository", "messages", text="@say again")
    assert (task["worktree_path"], old.said("No repository")) == (
        old.tasks["No repository"]["worktree_path"],
        ["again"],
    )
    assert [path.name for path in Path(task["worktree_path"]).iterdir()] == ([] if old.from_backup else ["note.txt"])


def test_a_task_whose_profile_was_deleted_does_not_run_on_another(old):
    path = f"/api/v1/tasks/{old.tasks['Deleted profile']['id']}/messages"
    status, answer = old.api.send("POST", path, {"text": "@say no"})
    assert (status, answer["code"]) == (409, "profile_unavailable")


def test_a_change_in_the_history_can_be_undone(old):
    entries = old.before["/history?limit=1000"]["entries"]
    [entry] = [one for one in entries if one["after"] == "Notebook" and one["field"] == "name"]
    old.api.post(f"/history/{entry['id']}/undo")
    assert old.api.get(f"/workspaces/{entry['record_id']}")["name"] == "Notes"


def test_a_task_page_and_each_admin_list_open_and_the_admins_log_links_to_its_record(old):
    browser = Browser(old.server)
    browser.submit(old.server.link)
    assert "Several turns" in browser.open(f"/tasks/{old.tasks['Several turns']['id']}/")[1]
    index = browser.open("/admin/")[1]
    lists = set(re.findall(r'href="(/admin/\w+/\w+/)"', index))
    assert len(lists) > 10
    [logged] = re.findall(r'href="(/admin/[^"]+/change/)">Notebook<', index)
    for path in [*lists, logged]:
        assert browser.open(path)[0] == path


def test_the_update_frees_no_folder_of_a_task_that_was_merged_before(old):
    old.server.python("from kandev.tasks import freeing; freeing.RETRY *= 0; freeing.sweep()")
    assert old.now("Merged")["worktree_path"] == old.tasks["Merged"]["worktree_path"]
