"""The task page, and what its buttons do."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.db.models import F
from django.http import Http404, HttpResponse
from django.views.decorators.http import require_POST

from kandev.accounts.models import User
from kandev.checkouts.folders import has_folder
from kandev.core.drafts import DraftMixin
from kandev.core.records import find
from kandev.preferences.services import limits_of
from kandev.projects.models import WorkflowStep
from kandev.tasks import archiving, editing, flow, owners, tree
from kandev.tasks.inbox import place_in_queue
from kandev.tasks.lifecycle import AT_REST
from kandev.tasks.models import Task, TaskState
from kandev.tasks.placement import usual_base
from kandev.tasks.steps import step_for_message
from kandev.web.board.moving import destinations, onward
from kandev.web.board.new_task import CardForm
from kandev.web.choices import offer, profile_choices
from kandev.web.http import Request, back, done, page, refusals_on
from kandev.web.task.approval import approval_facts
from kandev.web.task.blockers import blocker_context
from kandev.web.task.composer import successor
from kandev.web.task.conversation import latest_messages, other_users
from kandev.web.task.links import visible_task
from kandev.web.task.outcome import acted_on
from kandev.web.task.tree import task_tree
from kandev.web.task.upcoming import load_steps, upcoming, why_this_profile

SHOWN_SESSIONS = 20


def task_page(request: Request, task_id: str) -> HttpResponse:
    # Only what nearly every task has is joined: building a wider query costs more than reading the rest on demand.
    tasks = (
        Task.objects.visible_to(request.user)
        .select_related("workspace", "workflow_step__workflow", "latest_session", "agent_profile__agent")
        .annotate(owner_name=F("owner__username"), several_users=other_users(request.user))
    )
    task = find(tasks, task_id)
    task.all_checkouts = list(task.checkouts.select_related("repository"))
    load_steps(task)
    approvals = approval_facts(task)
    places, coming = destinations(task), upcoming(task)
    context = {
        **approvals,
        **blocker_context(task, request.user),
        "task": task,
        "session": task.latest_session,
        "profile": coming.turn.profile,
        "destinations": places,
        "onward": None if coming.start_label else onward(task, places),
        "message_step": step_for_message(task),
        "successor": successor(task),
        "upcoming": coming,
        "why": why_this_profile(task, coming.turn),
        "sessions": task.sessions.with_cost().defer("capabilities").order_by("-created_at")[:SHOWN_SESSIONS],
        "place": place_in_queue(task),
        "owner_paused": task.state == TaskState.QUEUED and limits_of(task.owner).agents_paused,
        "tree": task_tree(task, request.user),
        "tab": "details" if request.GET.get("tab") == "details" else "conversation",
    }
    return page(request, "task/page.html", context if request.htmx else context | latest_messages(task), "task")


@require_POST
def act(request: Request, task_id: str, action: str) -> HttpResponse:
    actions: dict[str, Callable[[Task], Task]] = {
        "start": partial(flow.start_task, request.user),
        "stop": flow.stop_task,
        "stop-all": tree.stop_tree,
        "unarchive": archiving.unarchive_task,
    }
    if action not in actions:
        raise Http404
    task = actions[action](visible_task(request, task_id))
    said = _back_on_board(task) if action == "unarchive" else ""
    return acted_on(request, task, back(request, task.get_absolute_url()), said)


def _back_on_board(task: Task) -> str:
    said = f"“{task}” is back in {task.workflow_step}"
    if task.state == TaskState.BLOCKED:
        return f"{said}. It waits, and starts when the tasks that block it are done."
    return f"{said}." if task.state in AT_REST else f"{said}, and has started: nothing blocks it any more."


@require_POST
def move(request: Request, task_id: str) -> HttpResponse:
    step = find(WorkflowStep.objects.visible_to(request.user), request.POST.get("step"))
    task = flow.move_task(request.user, visible_task(request, task_id), step, seen=request.POST.get("seen"))
    return acted_on(request, task, task.get_absolute_url())


class EditForm(DraftMixin, CardForm):
    agent_profile_id = forms.ChoiceField(
        label="Profile",
        required=False,
        help_text="Another profile takes over from the next turn, and is handed the conversation so far.",
    )
    owner_id = forms.ChoiceField(
        label="Owner", help_text="The task runs under its owner's settings and limits, and is in their inbox."
    )
    repository_id = forms.ChoiceField(label="Repository", required=False)
    base_branch = forms.CharField(required=False)

    def __init__(self, data: Any, *, task: Task, user: User) -> None:
        picked = None if task.follows_defaults else task.agent_profile
        saved = {
            "title": task.title,
            "description": task.description,
            "agent_profile_id": picked.pk if picked else "",
            "owner_id": task.owner_id,
        }
        usual = usual_base(task.checkout.repository, task.parent)
        branch = "" if task.checkout.base_branch == usual else task.checkout.base_branch
        super().__init__(
            data, initial=saved | {"repository_id": task.checkout.repository_id or "", "base_branch": branch}
        )
        offer(self, "agent_profile_id", profile_choices("The step's, workflow's or workspace's", picked))
        people = [(str(one.pk), one.get_username()) for one in owners.possible_owners(user, task)]
        offer(self, "owner_id", people)
        if len(people) < 2 and "owner_id" not in self.data:
            del self.fields["owner_id"]
        repositories = task.workspace.repositories.values_list("pk", "name")
        offer(self, "repository_id", [*repositories, ("", "None: an empty folder")])
        whose = "the parent's branch, or another" if task.parent else "the"
        self.fields["base_branch"].help_text = f"Left empty, it is {whose} repository's default branch."
        # A form opened before the folder was made keeps these fields, so that a change is refused and not dropped.
        if has_folder(task.checkout) and "repository_id" not in self.data:
            del self.fields["repository_id"], self.fields["base_branch"]

    @property
    def changes(self) -> dict[str, Any]:
        """The changed values. A new repository also takes the branch that the form shows."""
        changes = super().changes
        return changes | {"base_branch": self.cleaned_data["base_branch"]} if "repository_id" in changes else changes


def edit(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    form = EditForm(request.POST if request.method == "POST" else None, task=task, user=request.user)
    if form.is_valid():
        with refusals_on(form):
            editing.update_task(task, user=request.user, **form.changes)
            return done(request, task.get_absolute_url())
    return page(request, "task/edit.html", {"task": task, "form": form}, "dialog")
