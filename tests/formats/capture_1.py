"""Captures what release 8f2cf5d writes: a server with tasks in every situation, backed up and then killed.

Give it a checkout of that commit, with its `.venv`. Each command replaces one file in this folder:

    .venv/bin/python -m tests.formats.capture_1 CHECKOUT
    scripts/with-postgres .venv/bin/python -m tests.formats.capture_1 CHECKOUT
"""

import base64
import json
import lzma
import re
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

import psutil

from tests.formats.peers import AGENT, Browser, install_agent, notification_receiver
from tests.formats.release_1 import ROOT, capture_file
from tests.harness import POSTGRES, Kandev, eventually, living, script, tool

FOLDER = Path(ROOT)
PASSWORD = "a-password-for-tests"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
ARCHIVED_FILES = {
    "README.md": b"# Shop\r\nChanged, and not committed\r\n",
    "notes/untracked.bin": bytes(range(256)),
    ".env": b"IGNORED=gr\xc3\xbc\xc3\x9fe\n",
}


class Scenario:
    def __init__(self, server):
        self.server, self.api = server, server.client()

    def git(self, folder, *arguments):
        subprocess.run(["git", "-C", folder, *arguments], env=self.server.env, check=True, capture_output=True)

    def start(self, title, *lines, profile="Writer", **fields):
        return self.api.start(self.shop, self.profiles[profile], *lines, title=title, **fields)

    def run(self, title, *lines, state="idle", **fields):
        return self.api.wait(self.start(title, *lines, **fields), state)

    def say(self, task, *lines, state="idle", **fields):
        self.api.post(f"/tasks/{task['id']}/messages", text=script(*lines), **fields)
        return self.api.wait(task, state)

    def press(self, task, action, **fields):
        return self.api.call("POST", f"/tasks/{task['id']}/{action}", fields)

    def find(self, title, state):
        return eventually(lambda: [t for t in self.api.tasks(self.shop) if (t["title"], t["state"]) == (title, state)])[
            0
        ]

    def hear(self, task, words):
        eventually(lambda: words in self.api.said(task))

    def workflow(self, name, template="development", **fields):
        workflow = self.api.post(f"/workspaces/{self.shop['id']}/workflows", name=name, template=template, **fields)
        return workflow["id"], {step["name"]: step["id"] for step in workflow["steps"]}

    def add_settings(self, notify_url):
        api, code = self.api, FOLDER / "code"
        (FOLDER / "home/.gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.com\n")
        (code / "shop").mkdir(parents=True)
        (code / "shop/README.md").write_text("# Shop\n")
        (code / "shop/.gitignore").write_text(".env\n")
        self.git(code, "init", "--bare", "--initial-branch=main", "remote.git")
        for command in (
            "init --initial-branch=main",
            "add .",
            "commit -m Start",
            f"remote add origin {code}/remote.git",
            "push origin main",
        ):
            self.git(code / "shop", *command.split())

        agent = api.post("/agents", name="Demo", command=[AGENT])
        secret = {"key": "DEMO_MODELS", "value": "demo-cheap,from-the-secret", "secret": True}
        profiles = {
            "Writer": {"model": "demo-cheap", "mode": "auto"},
            "Asking": {},
            "Free": {"model": "demo-cheap", "auto_approve": True},
            "Costly": {"model": "demo-costly"},
            "Reviewer": {"model": "demo-costly", "config_options": {"effort": "high"}},
            "Strict": {"model": "gone"},
            "Deleted": {"model": "demo-cheap"},
            "Keyed": {
                "model": "gone",
                "fallback_model": "from-the-secret",
                "cli_flags": ["--no-images"],
                "env_vars": [secret, {"key": "PLAIN", "value": "visible"}],
            },
        }
        self.profiles = {
            name: api.post(f"/agents/{agent['id']}/profiles", name=name, **fields) for name, fields in profiles.items()
        }
        self.shop = api.post("/workspaces", name="Shop", default_agent_profile_id=self.profiles["Writer"]["id"])
        api.post(f"/workspaces/{self.shop['id']}/repositories", local_path=str(code / "shop"))
        self.notes = api.post("/workspaces", name="Notes")

        invitation = api.post("/invitations", name="Grace", workspace_ids=[self.notes["id"]])
        Browser(self.server).submit(invitation["url"], username="grace", password1=PASSWORD, password2=PASSWORD)
        self.member = self.server.client("grace")

        admin = Browser(self.server)
        admin.submit(self.server.link)
        [grace] = [user["id"] for user in api.get("/users")["users"] if user["username"] == "grace"]
        page = f"/admin/board/workspace/{self.notes['id']}/change/"
        assert admin.submit(page, name="Notebook", members=[grace])[0] != page

        api.post("/user/notification-targets", name="Hook", url=notify_url, finishes=False, needs_you=False)
        api.patch("/user/settings", max_spawn_depth=5)
        api.post(f"/history/{api.get('/history')['entries'][0]['id']}/undo")
        api.patch(
            "/user/settings", max_auto_started_tasks=2, default_utility_agent_profile_id=self.profiles["Costly"]["id"]
        )

    def add_conversations(self):
        api = self.api
        self.start("Never started", "@say first start", start_agent=False)
        task = self.run("Several turns", "@think Hm", "@write a.txt one\\ntwo", "@write b.txt three", "@say Grüße")
        self.say(task, "@read a.txt", "@run make test", "@say second")
        self.say(task, "@say third", images=[PNG])
        self.press(task, "comments", text="A sent comment")
        self.press(task, "comments/send")
        api.wait(task, "idle")
        self.press(task, "comments", text="An unsent comment", path="a.txt", line=2, side="new")
        file = api.get(f"/tasks/{task['id']}/changes")["files"][0]
        self.press(task, "changes/viewed", path=file["path"], version=file["version"])
        self.press(task, "summarise")
        self.press(task, "suggest/commit")

        # The prompt is one of the first requests. Answering them all ends the turn before any usage is reported.
        ends = [f"@frame {json.dumps({'id': n, 'result': {'stopReason': 'end_turn'}})}" for n in range(5)]
        self.run("No cost", "@say for free", *ends, "@sleep 600", profile="Asking")
        self.run("Fallback", "@model", profile="Keyed")
        self.run("Auto-approved", "@write free.txt free", profile="Free")
        self.run("Deleted profile", "@say orphaned", profile="Deleted")
        api.call("DELETE", f"/agent-profiles/{self.profiles['Deleted']['id']}?force=true")
        api.call("DELETE", f"/tasks/{self.run('Deleted task', '@say spent', profile='Costly')['id']}?force=true")

        self.say(self.run("Failed", "@say fine so far"), "@say trying", "@fail Out of luck", state="failed")
        self.run("Refused", "@say the original", profile="Strict", state="failed")

        task = self.start("Stopped", "@say begun", "@sleep 600")
        self.hear(task, "begun")
        self.say(task, "@say set aside", state="running")
        self.press(task, "stop")
        self.say(task, "@say begun again", "@sleep 600", state="running")
        self.hear(task, "begun again")
        self.say(task, "@say unsent", state="running")
        self.press(task, "stop")

        task = self.run("Switched", "@model")
        self.press(task, "switch", model="demo-costly")
        self.say(task, "@model")
        self.press(task, "stop")
        self.press(self.run("Switch due", "@model"), "switch", model="demo-costly")

        task = self.run("Permission", "@write allowed.txt 1", "@run make", profile="Asking", state="needs_input")
        api.post(f"/messages/{api.messages(task, 'permission')[0]['id']}/answer", allow=True, for_session=True)
        eventually(lambda: len(api.messages(task, "permission")) == 2)
        question = tool("ask_user_question", question="Which colour?", options=["Red", "Blue"])
        self.run("Question", question, state="needs_input")

    def add_families(self):
        api, free = self.api, self.profiles["Free"]["id"]

        def child(title, prompt, **arguments):
            return tool("create_task", title=title, prompt=prompt, **arguments)

        self.run("Report sent", child("Reported", "@say reported", parent_id="self"))
        eventually(lambda: "You wrote" in api.said(self.find("Report sent", "idle")))
        self.run(
            "Report due",
            child("Held for rights", "@say with rights", parent_id="self", agent_profile_id=free),
            child("Finished subtask", "@say finished early", parent_id="self"),
        )
        self.find("Finished subtask", "idle")
        self.run("Asked in vain", child("Rejected", "@say rejected", agent_profile_id=free))
        self.press(self.find("Rejected", "awaiting_approval"), "reject")

        promotion = [
            tool("update_task", task_id="self", agent_profile_id=free),
            tool("ask_user_question", question="Go?"),
        ]
        self.run("Promoted itself", *promotion, state="needs_input")
        task = self.run("Held after promotion", *promotion, state="needs_input")
        api.post(f"/messages/{api.messages(task, 'question')[0]['id']}/answer", text="Go")
        api.wait(task, "awaiting_approval")

        self.run("Starts three", *(child(title, f"@say {title}") for title in ("First", "Second", "Held for count")))
        self.find("Second", "idle")

        below = child("Stopped subtask", script("@say below", "@sleep 600"), parent_id="self")
        task = self.start("Stopped tree", below, "@sleep 600")
        self.hear(self.find("Stopped subtask", "running"), "below")
        self.press(task, "stop-all")

        blocker = self.run("Blocker", "@say blocking")
        task = self.start("Blocked", "@say unblocked", start_agent=False)
        self.press(task, "blockers", blocker_id=blocker["id"])
        self.press(task, "start")

    def add_budgets(self):
        """A turn on the costly model is $0.25, and one on the cheap model $0.01."""
        api = self.member
        api.patch("/user/settings", task_budget_usd=0.2)
        task = api.run(self.notes, self.profiles["Asking"], "@write note.txt mine", title="No repository")
        api.post(f"/messages/{api.messages(task, 'permission')[0]['id']}/answer", allow=True)
        api.wait(task, "idle")
        for title in ("Held for budget", "Allowance"):
            task = api.run(self.notes, self.profiles["Costly"], "@say spent", title=title)
            api.post(f"/tasks/{task['id']}/messages", text="@say over budget")
            api.wait(task, "awaiting_approval")
        api.post(f"/tasks/{task['id']}/switch", model="demo-cheap")
        api.wait(api.post(f"/tasks/{task['id']}/approve"), "idle")

    def add_workflows(self):
        api, reviewer = self.api, self.profiles["Reviewer"]["id"]
        self.run("Plan", "@say The plan is to add a file.", workflow_id=self.workflow("Planned", "plan-first")[0])
        workflow, _ = self.workflow("Reviewed", "second-opinion", review_profile_id=reviewer)
        self.run("Second opinion", "@model", workflow_id=workflow)

        workflow, steps = self.workflow("Audited")
        reset = {"on_enter": [{"type": "reset_agent_context"}]}
        api.patch(f"/workflow-steps/{steps['Done']}", agent_profile_id=reviewer, events=reset)
        task = self.say(self.run("Reset due", "@say built", workflow_id=workflow), "@say to be forgotten")
        self.press(task, "move", workflow_step_id=steps["Done"])

        workflow, steps = self.workflow("Narrow")
        api.patch(f"/workflow-steps/{steps['Review']}", wip_limit=1)
        self.run("Takes the room", "@say in", workflow_id=workflow)
        self.run("Waits for room", "@say out", workflow_id=workflow)

        workflow, steps = self.workflow("Circular")
        back = {"on_enter": [{"type": "auto_start_agent"}], "on_turn_complete": [{"type": "move_to_previous"}]}
        api.patch(f"/workflow-steps/{steps['Review']}", events=back)
        self.run("Held for loop", "@say round", workflow_id=workflow, state="awaiting_approval")
        api.patch(f"/workflow-steps/{steps['Review']}", events={})

    def add_git_work(self):
        self.press(self.run("Merged", "@write merged.txt merged"), "merge", message="Add merged.txt")
        task = self.run("Pushed", "@write pushed.txt pushed")
        self.press(task, "commit", message="Add pushed.txt")
        self.press(task, "push")
        task = self.run("To merge", "@write committed.txt committed")
        self.press(task, "commit", message="Add committed.txt")
        self.say(task, "@write uncommitted.txt uncommitted")

        task = self.run("Archived", "@write kept.txt kept")
        self.press(task, "commit", message="Add kept.txt")
        for name, content in ARCHIVED_FILES.items():
            Path(task["worktree_path"], name).parent.mkdir(exist_ok=True)
            Path(task["worktree_path"], name).write_bytes(content)
        self.press(task, "archive")

        variables = [{"key": "WORD", "value": "prepared", "secret": True}]
        executor = self.api.post(
            "/executors/worktree/profiles", name="Prepared", prepare_script="echo $WORD >> ready", env_vars=variables
        )
        self.run("Prepared", "@say ready", executor_profile_id=executor["id"])
        local = self.api.post("/executors/local/profiles", name="In place")
        self.run("Local", "@say in place", executor_profile_id=local["id"])

    def fill_the_queue(self):
        self.api.patch("/user/settings", max_running_agents=1)
        resumed = self.run("Queued again", "@say before the queue")
        task = self.start("Mid-turn", "@write README.md half done", "@write new.txt new", "@say working", "@sleep 600")
        self.hear(task, "working")
        self.say(task, "@say behind the turn", state="running")
        self.start("Queued", "@say first in the queue")
        self.say(resumed, "@say second in the queue", state="queued")

    def answers(self):
        """What the API says, by path."""
        found = {}

        def get(path):
            found[path] = self.api.get(path)
            return found[path]

        for path in ("/user/settings", "/users", "/agent-profiles", "/executors", "/inbox", "/history?limit=1000"):
            get(path)
        get("/usage?period=all")
        get("/user/notification-targets")
        for utility in get("/utility/agents")["agents"]:
            get(f"/utility/agents/{utility['id']}/calls")
        for workspace in get("/workspaces")["workspaces"]:
            get(f"/workspaces/{workspace['id']}/repositories")
            get(f"/workspaces/{workspace['id']}/workflows")
            for task in get(f"/workspaces/{workspace['id']}/tasks?archived=all")["tasks"]:
                get(f"/tasks/{task['id']}")
                if task["title"] == "Several turns":
                    get(f"/tasks/{task['id']}/comments")
                if task["repository_id"]:
                    get(f"/tasks/{task['id']}/changes")
                if task["state"] == "awaiting_approval":
                    get(f"/tasks/{task['id']}/approval")
                for session in get(f"/tasks/{task['id']}/sessions")["sessions"]:
                    for message in get(f"/task-sessions/{session['id']}/messages")["messages"]:
                        if message["type"] in ("tool_call", "permission"):
                            get(f"/messages/{message['id']}")
        return found

    def record(self):
        def settled():
            answers = self.answers()
            return answers if answers == self.answers() else None

        return {
            "answers": eventually(settled),
            "tokens": {"owner": self.api.token, "member": self.member.token},
            "member_password": PASSWORD,
            "member_answers": {path: self.member.get(path) for path in ("/user/settings", "/workspaces", "/inbox")},
            "image": PNG,
            "archived_files": {name: base64.b64encode(content).decode() for name, content in ARCHIVED_FILES.items()},
        }


def dump_postgres(url):
    dump = subprocess.run(["pg_dump", "--inserts", "--no-owner", url], check=True, capture_output=True, text=True)
    # These two commands are for psql only.
    (FOLDER / "database.sql").write_text(re.sub(r"(?m)^\\(un)?restrict .*\n", "", dump.stdout))


def pack(checkout):
    def neutral(member):
        if member.name.endswith((".sample", ".log", "-shm")):
            return None
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)

    # The home folder holds the demo agent's own sessions, without which none could be resumed.
    with tarfile.open(capture_file(), "w:xz", preset=9 | lzma.PRESET_EXTREME) as tar:
        for name in ("code", "home", "data", "backup.tar", "database.sql", "record.json"):
            if (FOLDER / name).exists():
                tar.add(FOLDER / name, name, filter=neutral)
    contents = lzma.decompress(capture_file().read_bytes())
    for private in (checkout, Path.cwd(), sys.base_prefix + "/lib", f"@{socket.gethostname()}"):
        assert str(private).encode() not in contents, f"The capture holds {private}."


def capture(checkout):
    python = checkout / ".venv/bin/python"
    server = Kandev(FOLDER, [str(python), "-m", "kandev"])
    install_agent(server, python)
    with notification_receiver() as (notify_url, _):
        server.start()
        try:
            scenario = Scenario(server)
            scenario.add_settings(notify_url)
            scenario.add_conversations()
            scenario.add_families()
            scenario.add_budgets()
            scenario.add_workflows()
            scenario.add_git_work()
            scenario.fill_the_queue()
            (FOLDER / "record.json").write_text(json.dumps(scenario.record()))
            backup = server.run("backup", "backup.tar")
            assert backup.returncode == 0, backup.stderr
        finally:
            agents = psutil.Process(server.process.pid).children(recursive=True)
            server.stop(signal.SIGKILL)
            assert "Traceback" not in server.log, server.log
    eventually(lambda: not living(agents))
    if POSTGRES:
        dump_postgres(server.env["KANDEV_DATABASE_URL"])
    pack(checkout)


if __name__ == "__main__":
    FOLDER.mkdir()
    try:
        capture(Path(sys.argv[1]).resolve())
    finally:
        shutil.rmtree(FOLDER)
