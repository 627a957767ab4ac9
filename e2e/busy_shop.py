"""A shop's board in the middle of a working day, with a record for every parameter that an address has."""

import json
from pathlib import Path

from tests.frames import DETAILS, cursor_call, cursor_end, cursor_task
from tests.harness import tool

RECORDS = """
import json, sys
sys.path.insert(0, {root!r})
from django.template.loader import render_to_string
from django.urls import get_resolver
from kandev.accounts.browsers import browsers_of
from kandev.accounts.credentials import issue_link, issue_token
from kandev.accounts.models import FailedSignIn
from kandev.accounts.users import ensure_owner
from kandev.tasks.models import Task
from kandev.history.models import Entry
from kandev.notifications.targets import add_target
from kandev.agents.models import Executor
from kandev.agents.services import create_executor_profile
from kandev.tasks.team import invite
from tests.access.routes import addresses

owner, task = ensure_owner(), Task.objects.get(pk={task_id!r})
invitation, link = invite(owner, name="A designer", workspaces=[task.workspace])
colleague = type(owner).objects.create_user("colleague")
FailedSignIn.objects.create(username="guesser", ip_address="127.0.0.1", failures_since_start=5)
print(json.dumps(dict(
    addresses=list(dict.fromkeys(addresses(get_resolver().url_patterns))),
    attachment_id=task.attachments.create(media_type="image/gif", content=b"GIF89a").pk,
    browser_id=browsers_of(owner).first().pk,
    colleague_link=issue_link(colleague),
    crash_page=render_to_string("500.html"),
    entry_id=Entry.objects.first().pk,
    executor_profile_id=create_executor_profile(owner, Executor.objects.get(pk="local"), name="With packages").pk,
    invitation_id=invitation.pk,
    invitation_link=link,
    target_id=add_target(owner, "json://127.0.0.1:{port}/health", "Team chat").pk,
    token_id=issue_token(owner, "Nightly build")[0].pk,
    user_id=colleague.pk,
)))
"""


def open_shop(api):
    """Fill the server. Returns the ids by name, and the `addresses` of its URLconf."""
    careful = api.profile("Careful", model="demo-costly")
    quick = api.profile("Quick", model="demo-cheap", auto_approve=True)
    shop = api.workspace(default_agent_profile_id=careful["id"])

    def start(title, profile, *lines):
        return api.start(shop, profile, *lines, title=title)

    def add(title, step="Backlog"):
        return api.post("/tasks", workspace_id=shop["id"], workflow_step_id=shop["steps"][step], title=title)

    reviewed = start(
        "Add discount codes to the basket",
        quick,
        "@think The total is worked out in one place.",
        cursor_call(),
        cursor_task(**DETAILS),
        cursor_end(),
        "@write shop/discounts.py CODES = {'HELLO': 10}\\n\\ndef discount(code):\\n    return CODES.get(code, 0)\\n",
        "@write README.md # Shop\\n\\nThe basket takes discount codes.\\n",
        "@say The basket now takes **discount codes**. An unknown code gives `0`.",
    )
    subtask = {"title": "Rename the price columns", "prompt": "Use cents.", "parent_id": "self"}
    asking = start(
        "Plan the move to the new payment provider",
        careful,
        tool("create_task", **subtask, agent_profile_id=quick["id"]),
        "@write PLAN.md Move the refunds first.",
    )
    questioning = start("Restyle the checkout", quick, tool("ask_user_question", question="Which?", options=["A", "B"]))
    failed = start("Update the tax rates", api.profile("Outdated", model="retired"), "Hello")
    for task in (reviewed, asking, questioning, failed):
        api.wait(task)
    running = api.wait(start("Speed up the search", quick, "@sleep 600"), "running")
    blocked, archived = add("Announce the discounts"), add("Try a darker logo")
    add("Fix the footer's links", "Done")
    api.post(f"/tasks/{blocked['id']}/blockers", blocker_id=reviewed["id"])
    api.post(f"/tasks/{blocked['id']}/start")
    api.post(f"/tasks/{archived['id']}/archive")
    remark = {"text": "Ignore the case of the code.", "path": "shop/discounts.py", "line": 4}
    comment = api.call("POST", f"/tasks/{reviewed['id']}/comments", remark)
    api.patch("/user/settings", max_running_agents=1)
    queued = start("Translate the emails", quick, "Hello")

    code = RECORDS.format(root=str(Path(__file__).parent.parent), task_id=reviewed["id"], port=api.server.port)
    return json.loads(api.server.python(code)) | {
        "action": "stop",
        "agent_id": careful["agent_id"],
        "archived_id": archived["id"],
        "asking_id": asking["id"],
        "blocked_id": blocked["id"],
        "comment_id": comment["id"],
        "executor_id": "local",
        "failed_id": failed["id"],
        "held_id": next(task["id"] for task in api.tasks(shop) if task["state"] == "awaiting_approval"),
        "message_id": api.messages(reviewed, "subagent")[0]["id"],
        "profile_id": careful["id"],
        "queued_id": queued["id"],
        "repository_id": shop["repository"]["id"],
        "running_id": running["id"],
        "secret": "spent",
        "step_id": shop["steps"]["Backlog"],
        "task_id": reviewed["id"],
        "utility_id": "builtin-pr-title",
        "workflow_id": shop["workflow"]["id"],
        "workspace_id": shop["id"],
    }
