"""The list of settings: a side list on a desktop, and a page of its own on a phone."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.urls import reverse

from kandev.web.http import Request, page


@dataclass(frozen=True)
class Section:
    group: str
    name: str
    url_name: str
    icon: str
    description: str
    admins_only: bool = False

    @property
    def url(self) -> str:
        return reverse(self.url_name)


SECTIONS = [
    Section(
        "General",
        "Task Actions",
        "task-actions",
        "settings",
        "Defaults for tasks that agents create, and safeguards for archiving.",
    ),
    Section(
        "General",
        "Workspaces",
        "workspaces",
        "folder",
        "Repositories, workflows, and the profiles that their tasks get.",
    ),
    Section("General", "History", "history", "retry", "Who changed what, and how, with undo."),
    Section("General", "Disk", "disk", "archive", "What tasks hold on the disk, largest first."),
    Section(
        "Agents",
        "Agents and profiles",
        "agents",
        "bot",
        "Which agents are installed, and the model and permissions that each profile runs with.",
    ),
    Section(
        "Agents",
        "Executor profiles",
        "executors",
        "play",
        "Where an agent works, with the script and the variables that prepare it.",
    ),
    Section(
        "Agents",
        "Utility agents",
        "utilities",
        "tool",
        "Short one-off jobs, such as writing a commit message, and the profile that each runs with.",
    ),
    Section(
        "Account",
        "Notifications",
        "notifications",
        "bell",
        "Be told when a task needs you, fails, finishes or meets a limit.",
    ),
    Section("Account", "Access", "access", "key", "Your browsers and phones, your password and API tokens."),
    Section(
        "Account",
        "Connect a client",
        "connect",
        "terminal",
        "Let Claude Code, Codex or another MCP client work with your board.",
    ),
    Section("Account", "Team", "team", "people", "Who can sign in, and to which workspaces.", admins_only=True),
    Section("Account", "Admin", "admin:index", "shield", "Every record, and the users.", admins_only=True),
]


def settings_page(request: Request, template: str, context: dict[str, Any], fragment: str = "") -> HttpResponse:
    """Render a template that extends `settings/base.html`."""
    sections = [section for section in SECTIONS if request.user.is_staff or not section.admins_only]
    current = next((section for section in sections if request.path.startswith(section.url)), None)
    return page(request, template, {"sections": sections, "section": current} | context, fragment)


def index(request: Request) -> HttpResponse:
    return settings_page(request, "settings/index.html", {})
