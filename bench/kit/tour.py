"""One visit to each page, API call and MCP tool that runs no git and waits for no agent."""

from collections import defaultdict
from typing import Any

from bench.kit.http import Connection
from bench.kit.site import Json, Site

EMPTY_PAGE = "A signed-in page that shows nothing"
PAGES = """
/ /?q=login /?archived /inbox/ /inbox/count/ /usage/ /usage/export/ /tasks/new/?workflow={workflow}
/tasks/{task}/ /tasks/{parent}/
/tasks/{task}/messages/ /tasks/{task}/edit/ /tasks/{task}/menu/ /tasks/{task}/blockers/ /messages/{message}/
/settings/ /settings/task-actions/ /settings/history/ /settings/access/ /settings/connect/ /settings/notifications/
/settings/team/ /settings/agents/ /settings/agents/new/ /settings/agents/{agent}/ /settings/agents/profiles/{profile}/
/settings/executors/ /settings/executors/worktree/new/ /settings/utility-agents/ /settings/utility-agents/new/
/settings/workflows/{workflow}/ /settings/workspaces/ /settings/workspaces/{workspace}/
/settings/workspaces/{workspace}/workflows/new/ /admin/ /admin/tasks/task/
"""
READS = """
/user/settings /user/tokens /user/notification-targets /agents /agent-profiles /executors /workspaces /history /inbox
/usage /usage.csv /workspaces/{workspace}/repositories /workspaces/{workspace}/workflows /workspaces/{workspace}/tasks
/workspaces/{workspace}/tasks?q=login /workflows/{workflow}/export /tasks/{task} /tasks/{task}/sessions
/tasks/{task}/turns /tasks/{task}/messages
/tasks/{task}/comments /tasks/{parent}/descendants /task-sessions/{session}/messages /messages/{message}
/users /invitations /utility/agents
"""


class Tour:
    def __init__(self, site: Site, nobody: Connection, ids: dict[str, str]) -> None:
        """`nobody` is signed in with an empty inbox."""
        self._site, self._nobody, self._ids = site, nobody, ids
        self.times: dict[str, list[float]] = defaultdict(list)

    def go(self, turn: int) -> None:
        for part in (self._pages, self._reads, self._task_writes, self._approvals, self._settings_writes, self._tools):
            self.times[EMPTY_PAGE] += [self._nobody.call("GET", "/inbox/").milliseconds for _ in range(3)]
            part(f"Turn {turn}")

    def _pages(self, _name: str) -> None:
        for path in PAGES.split():
            self.times[f"Page {path}"].append(self._site.fetch(path.format(**self._ids)).milliseconds)

    def _reads(self, _name: str) -> None:
        for path in READS.split():
            self._api("GET", path)

    def _task_writes(self, name: str) -> None:
        api, ids = self._api, self._ids
        api("POST", "/tasks", "new", title=name, workspace_id=ids["workspace"], agent_profile_id=ids["profile"])
        api("PATCH", "/tasks/{new}", title=f"{name}, changed")
        api("POST", "/tasks/{new}/blockers", blocker_id=ids["other"])
        api("DELETE", "/tasks/{new}/blockers/{other}")
        api("POST", "/tasks/{new}/start")
        api("POST", "/tasks/{new}/messages", text=name)
        for action in ("stop", "stop-all", "archive", "unarchive", "duplicate"):
            api("POST", f"/tasks/{{new}}/{action}")
        api("POST", "/tasks/{new}/move", workflow_step_id=ids["step"])
        api("DELETE", "/tasks/{new}")

    def _approvals(self, name: str) -> None:
        """What was seeded has spent far more today than this budget."""
        api, untimed, ids = self._api, self._site.api, self._ids
        untimed.patch("/user/settings", daily_budget_usd=0.01)
        ids["new"] = untimed.start(self._site.workspace, self._site.profile, title=name)["id"]
        api("GET", "/tasks/{new}/approval")
        self.times["Page /tasks/{new}/approve/"].append(self._site.fetch(f"/tasks/{ids['new']}/approve/").milliseconds)
        api("POST", "/tasks/{new}/reject")
        untimed.post(f"/tasks/{ids['new']}/start")
        api("POST", "/tasks/{new}/approve")
        untimed.call("DELETE", f"/tasks/{ids['new']}?force=true")
        untimed.patch("/user/settings", daily_budget_usd=None)

    def _settings_writes(self, name: str) -> None:
        self._api("PATCH", "/user/settings", max_spawned_tasks=20 + len(self.times["PATCH /user/settings"]))
        for create, address, fields in (
            ("/agents", "/agents/{new}", {"command": ["true"]}),
            ("/agents/{agent}/profiles", "/agent-profiles/{new}", {}),
            ("/workspaces", "/workspaces/{new}", {}),
            ("/workspaces/{workspace}/workflows", "/workflows/{new}", {}),
            ("/workflows/{workflow}/steps", "/workflow-steps/{new}", {}),
        ):
            self._api("POST", create, "new", name=name, **fields)
            self._api("PATCH", address, name=f"{name}, changed")
            self._api("DELETE", address)
        self._api("POST", "/executors/worktree/profiles", "new", name=name)
        self._api("PATCH", "/executor-profiles/{new}", name=f"{name}, changed")
        self._api("POST", "/user/tokens", "new", name=name)
        self._api("DELETE", "/user/tokens/{new}")

    def _tools(self, name: str) -> None:
        tool, ids = self._tool, self._ids
        for listed in ("workspaces", "agent_profiles", "executor_profiles"):
            tool(f"list_{listed}")
        for listed in ("workflows", "repositories", "tasks"):
            tool(f"list_{listed}", workspace_id=ids["workspace"])
        tool("list_workflow_steps", workflow_id=ids["workflow"])
        tool("list_related_tasks", task_id=ids["parent"])
        tool("get_task_conversation", task_id=ids["task"])
        new = tool("create_task", title=name, workspace_id=ids["workspace"], agent_profile_id=ids["profile"])["id"]
        tool("update_task", task_id=new, title=f"{name}, changed")
        tool("message_task", task_id=new, text=name)
        tool("stop_task", task_id=new)
        tool("add_task_dependency", task_id=new, blocker_id=ids["other"])
        tool("remove_task_dependency", task_id=new, blocker_id=ids["other"])
        tool("move_task", task_id=new, workflow_step_id=ids["step"])
        tool("archive_task", task_id=new)

    def _api(self, method: str, path: str, keep_as: str = "", /, **body: Any) -> None:
        fetched = self._site.calls.call(method, f"/api/v1{path.format(**self._ids)}", body or None)
        self.times[f"{method} {path}"].append(fetched.milliseconds)
        if keep_as:
            self._ids[keep_as] = fetched.json["id"]

    def _tool(self, name: str, **arguments: Any) -> Json:
        params = {"name": f"{name}_kandev", "arguments": arguments}
        fetched = self._site.calls.call(
            "POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        )
        self.times[f"Tool {name}"].append(fetched.milliseconds)
        result = fetched.json["result"]
        assert not result.get("isError"), result
        return result["structuredContent"]
