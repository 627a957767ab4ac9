"""What a card shows, in a fixed number of queries for any number of cards."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Count, Exists, F, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from kandev.accounts.models import User
from kandev.agents.models import AgentProfile
from kandev.checkouts.models import Checkout
from kandev.preferences.models import UserSettings
from kandev.projects.models import WorkflowStep
from kandev.sessions.models import Message, Status
from kandev.tasks.display_state import LABELS, display_state
from kandev.tasks.inbox import MAY_HAVE_ASKED
from kandev.tasks.lifecycle import AT_REST
from kandev.tasks.models import Approval, ApprovalKind, ApprovalStatus, ProfileSource, Task, TaskState
from kandev.tasks.next_turn import next_turn, next_turn_on_start


class Card(NamedTuple):
    id: str
    step_id: str
    title: str
    state: str
    repository: str | None
    runs: str
    relations: list[str]
    marks: list[tuple[str, str]]  # each a class in the style sheet, and a label
    apart: bool = False  # cards that are not shown lie above it


def cards(tasks: QuerySet[Task], user: User, steps: Mapping[str, WorkflowStep]) -> list[Card]:
    @cache
    def by_defaults(step_id: str, at_rest: bool) -> AgentProfile | None:
        return (next_turn_on_start if at_rest else next_turn)(Task(workflow_step=steps[step_id])).profile

    rows = list(
        tasks.values(
            *("id", "workflow_step", "workspace", "title", "state", "agent_made", "profile_policy", "profile_source"),
            *("parent__title", "parent__workspace", "next_step__name"),
            repository=Checkout.objects.first_of_task("repository__name"),
            will_run=Coalesce("step_profile__name", "agent_profile__name"),
            will_use=Coalesce("step_profile__model", "agent_profile__model"),
            kind=Coalesce("step_profile__agent__kind", "agent_profile__agent__kind"),
            ran=F("latest_session__profile_name"),
            ran_kind=F("latest_session__agent_profile__agent__kind"),
            ended=F("latest_session__ending"),
            requested=F("latest_session__requested_model"),
            used=F("latest_session__effective_model"),
            paused=Exists(UserSettings.objects.filter(user=OuterRef("owner"), agents_paused=True)),
            fell_back=F("latest_session__fell_back"),
        )
    )
    _add_waiting_flags(rows)
    ids, visible = [row["id"] for row in rows], Task.objects.visible_to(user)
    subtasks = dict(visible.filter(parent__in=ids).values_list("parent").annotate(n=Count("*")).order_by())
    blockers = defaultdict(list)
    for blocked, title in visible.on_board().unfinished().filter(blocked__in=ids).values_list("blocked", "title"):
        blockers[blocked].append(title)
    return [
        Card(
            *(row["id"], row["workflow_step"], row["title"], row["state"], row["repository"]),
            runs=_profile_label(row, by_defaults),
            relations=_relations(row, blockers[row["id"]]),
            marks=_marks(row, subtasks.get(row["id"], 0)),
        )
        for row in rows
    ]


def _add_waiting_flags(rows: list[dict[str, Any]]) -> None:
    """Mark the rows that have a plan, a rejection or a question. Few do, so small queries cost less than subqueries."""
    approvals = Approval.objects.filter(task__in=[row["id"] for row in rows])
    notable = approvals.filter(status__in=(ApprovalStatus.PENDING, ApprovalStatus.REJECTED))
    found = set(notable.values_list("task", "kind", "status"))
    any_rejected = any(status == ApprovalStatus.REJECTED for *_, status in found)
    rejected = set(approvals.rejections().values_list("task", flat=True)) if any_rejected else ()
    working = [row["id"] for row in rows if row["state"] in MAY_HAVE_ASKED]
    requests = Message.objects.filter(task__in=working, status=Status.OPEN).order_by()
    asking = set(requests.values_list("task", flat=True))
    for row in rows:
        row["plan_ready"] = (row["id"], ApprovalKind.PLAN, ApprovalStatus.PENDING) in found
        row["rejected"] = row["id"] in rejected and row["state"] in AT_REST
        row["asks"] = row["id"] in asking


def _profile_label(row: dict[str, Any], by_defaults: Callable[[str, bool], AgentProfile | None]) -> str:
    """Label the profile and model of the latest session, or else those that the task will run on."""
    if row["ran"]:
        profile, model, kind = row["ran"], row["used"] or row["requested"], row["ran_kind"]
    elif not row["profile_policy"] and row["profile_source"] != ProfileSource.EXPLICIT:  # it follows the defaults
        default = by_defaults(row["workflow_step"], row["state"] in AT_REST)
        profile, model, kind = (default.name, default.model, default.agent.kind) if default else ("", "", "")
    else:
        profile, model, kind = row["will_run"], row["will_use"], row["kind"]
    return f"{profile} · {model or 'default model'}{' · scripted' if kind == 'demo' else ''}" if profile else ""


def _relations(row: dict[str, Any], blockers: list[str]) -> list[str]:
    relations = []
    if row["parent__workspace"] == row["workspace"]:  # another workspace may be closed to this user
        relations.append(f"Subtask of {row['parent__title']}")
    if blockers:
        relations.append(f"Waits for {blockers[0]}" if len(blockers) == 1 else f"Waits for {len(blockers)} tasks")
    return relations


def _marks(row: dict[str, Any], subtasks: int) -> list[tuple[str, str]]:
    state = display_state(row["state"], row["ended"])
    marks = (
        (state != TaskState.IDLE, f"state {row['state']}", LABELS[state]),
        (row["state"] == TaskState.QUEUED and row["paused"], "warning", "Agents are paused"),
        (row["asks"], "state needs_input", "Has a question"),
        (row["rejected"], "warning", "Rejected"),
        (row["plan_ready"], "state needs_input", "Plan to approve"),
        (row["next_step__name"], "warning", f"Waits for room in {row['next_step__name']}"),
        (row["fell_back"], "warning", "Fallback model"),
        (subtasks, "", "1 subtask" if subtasks == 1 else f"{subtasks} subtasks"),
        (row["agent_made"], "", "Made by an agent"),
    )
    return [(look, label) for applies, look, label in marks if applies]
