"""The board."""

from typing import Any

from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.urls import reverse

from kandev.agents.models import AgentProfile
from kandev.core.records import find
from kandev.errors import NotFound
from kandev.projects.models import Workflow, WorkflowStep, Workspace
from kandev.tasks.display_state import LABELS
from kandev.tasks.models import Task, TaskState
from kandev.tasks.sample import sample_workspace
from kandev.tasks.search import matching
from kandev.web.board.columns import Column, columns_of
from kandev.web.board.first_run import RepositoryForm, checklist
from kandev.web.http import Request, page
from kandev.web.rechecking import is_recheck

FILTERS = ("q", "state", "profile", "repository", "made_by")


def board(request: Request) -> HttpResponse:
    workspaces = list(Workspace.objects.visible_to(request.user).only("name", "default_agent_profile"))
    # An open board names what it shows, since its address may not.
    shown_workspace, _, shown_workflow = request.headers.get("Kandev-Board", "").partition(" ")
    workspace = _chosen_workspace(request, workspaces, request.GET.get("workspace") or shown_workspace)
    context: dict[str, Any] = {"workspaces": workspaces, "workspace": workspace}
    if workspace:
        workflows = list(workspace.workflows.all())
        workflow = _chosen_workflow(workflows, request.GET.get("workflow") or shown_workflow)
        context |= {"workflows": workflows, "workflow": workflow}
        context |= _contents(request, workflow, workflows) if workflow else {}
        context["only_sample"] = len(workspaces) == 1 and workspace == sample_workspace()
    if not any(column.total for column in context.get("columns", ())) and not (workspace and workspace.tasks.exists()):
        context["first_run"] = checklist(workspace, RepositoryForm(request.user))
    return page(request, "board/page.html", context, "board")


def _contents(request: Request, workflow: Workflow, workflows: list[Workflow]) -> dict[str, Any]:
    chosen = {name: value for name in FILTERS if (value := request.GET.get(name, "").strip())}
    archived = "archived" in request.GET
    found = _found(chosen) if chosen else None
    columns = columns_of(request, workflow, found, archived=archived)
    others = [one for one in workflows if one != workflow]
    repositories = list(workflow.workspace.repositories.values_list("pk", "name"))
    return {
        "home": reverse("board", query={"workspace": workflow.workspace_id, "workflow": workflow.pk}),
        "archived": archived,
        "columns": columns,
        "shown_step": _shown_step(request, columns),
        "found": sum(column.found for column in columns),
        "elsewhere": [] if found is None else _matches_in(others, found.filter(archived_at__isnull=not archived)),
        "chosen": chosen,
        "narrowed": len(chosen.keys() - {"q"}),
        "repositories": repositories,
        "several_repositories": len(repositories) > 1,
        "filters": [
            (name, label, options, chosen.get(name))
            for name, label, options in (
                ("state", "State", LABELS.items()),
                ("profile", "Profile", AgentProfile.objects.live().values_list("pk", "name")),
                ("repository", "Repository", repositories),
                ("made_by", "Made by", [("person", "A person"), ("agent", "An agent")]),
            )
        ],
    }


def _found(chosen: dict[str, str]) -> QuerySet[Task]:
    return matching(
        Task.objects.all(),
        q=chosen.get("q", ""),
        state=chosen.get("state", ""),
        agent_profile_id=chosen.get("profile", ""),
        repository_id=chosen.get("repository", ""),
        agent_made={"agent": True, "person": False}.get(chosen.get("made_by", "")),
    )


def _matches_in(workflows: list[Workflow], found: QuerySet[Task]) -> list[tuple[Workflow, int]]:
    there = found.filter(workflow_step__workflow__in=workflows)
    counts = dict(there.values_list("workflow_step__workflow").annotate(n=Count("*")).order_by())
    return [(workflow, counts[workflow.pk]) for workflow in workflows if workflow.pk in counts]


def _chosen_workspace(request: Request, workspaces: list[Workspace], asked: str) -> Workspace | None:
    """Return the workspace that is asked for, else the one that this browser saw last, else the first."""
    if asked:
        workspace = find(Workspace.objects.visible_to(request.user), asked)
        if request.session.get("workspace") != asked and not request.htmx and not is_recheck(request):
            request.session["workspace"] = asked
        return workspace
    last = request.session.get("workspace")
    return next((one for one in workspaces if one.pk == last), next(iter(workspaces), None))


def _chosen_workflow(workflows: list[Workflow], asked: str) -> Workflow | None:
    workflow = next((one for one in workflows if not asked or one.pk == asked), None)
    if asked and workflow is None:
        raise NotFound("That workflow is not in this workspace. It may have been deleted.")
    return workflow


def _shown_step(request: Request, columns: list[Column]) -> WorkflowStep | None:
    """Return the step that a phone shows: the requested one, else the one that most needs attention."""

    def interest(column: Column) -> tuple[bool, ...]:
        states = {card.state for card in column.cards}
        return (
            column.step.pk == request.GET.get("step"),
            bool(states & {TaskState.NEEDS_INPUT, TaskState.AWAITING_APPROVAL}),
            bool(states - {"idle"}),
            bool(states),
        )

    return max(columns, key=interest).step if columns else None
