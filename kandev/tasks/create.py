"""New tasks, from a person and from an agent."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from kandev.accounts.models import User
from kandev.agents.models import AgentProfile, ExecutorProfile
from kandev.checkouts.models import Checkout
from kandev.core import records
from kandev.tasks import limits, notifying, profile_choice, rights, scheduling
from kandev.tasks.caller import Caller
from kandev.tasks.executor_choice import choose_executor
from kandev.tasks.models import Approval, ProfileSource, Task
from kandev.tasks.placement import Placement, place
from kandev.tasks.profile_rule import Choice
from kandev.tasks.steps import arrival, planning_on_entering, require_room


def create_task(
    user: User,
    *,
    title: str,
    description: str = "",
    agent_profile_id: str | None = None,
    executor_profile_id: str | None = None,
    start_agent: bool = False,
    unapproved: Sequence[Approval] = (),
    **where: Any,
) -> Task:
    """Create a task for a person. `where` holds the arguments of `place`.

    A task that does not start yet may lack a profile. A copy carries the `unapproved` rights of its original.
    """
    placement = place(user, **where)
    with transaction.atomic():
        choice = profile_choice.choose_for_person(placement.step, _agent_profile(agent_profile_id))
        if start_agent or agent_profile_id:
            profile_choice.require_for_person(choice)
        executor = choose_executor(_executor_profile(executor_profile_id), None, placement.workspace)
        task = _store(user, placement, choice, title=title, description=description, **executor._asdict())
        if unapproved:
            rights.ask_again(task, unapproved)
            scheduling.settle(task)
        if start_agent:
            scheduling.note_person(user, task)
            scheduling.start(task, user)
        return task


def create_task_for_agent(
    caller: Caller,
    *,
    title: str,
    prompt: str = "",
    parent_id: str = "",
    agent_profile_id: str = "",
    executor_profile_id: str = "",
    start_agent: bool = True,
    external_id: str = "",
    blocked_by: Sequence[str] = (),
    **where: Any,
) -> Task:
    """Create a task over MCP. The profile and executor are chosen and stored now, even if it starts later."""
    parent = caller.find_own_task(parent_id) if parent_id else None
    current = parent or caller.task
    placement = place(caller.user, current=current, **where)
    with notifying.on_limit_reached(caller.task), transaction.atomic():
        caller.require_live()
        if external_id and (first := placement.workspace.tasks.filter(external_id=external_id).first()):
            return first
        choice = profile_choice.choose_for_agent(caller, placement.step, parent, _agent_profile(agent_profile_id))
        profile_choice.require_for_agent(choice)
        executor = choose_executor(_executor_profile(executor_profile_id), current, placement.workspace)
        lineage: dict[str, Any] = {}
        if session := caller.session:
            limits.require_room_under(session.task)
            lineage = {"creator": session.task, "root_id": session.task.tree_id, "depth": session.task.depth + 1}
        task = _store(
            caller.user,
            placement,
            choice,
            title=title,
            description=prompt,
            parent=parent,
            external_id=external_id,
            agent_made=True,
            **executor._asdict(),
            **lineage,
        )
        rights.require_approval_of_gain(caller, task)
        task.blockers.set([caller.find_task(blocker_id) for blocker_id in blocked_by])
        if start_agent:
            scheduling.start(task)
        return task


def duplicate_task(user: User, task: Task) -> Task:
    """A copy of the card in its workflow's first step, without its conversation or its work."""
    named = task.agent_profile if task.profile_source == ProfileSource.EXPLICIT else None
    return create_task(
        user,
        title=f"{task.title[:193]} (copy)",
        description=task.description,
        agent_profile_id=named.pk if named and not named.problem else None,
        executor_profile_id=task.executor_profile_id,
        workflow_step_id=task.workflow_step.workflow.steps.all()[0].pk,
        repository_id=task.checkout.repository_id,
        base_branch="" if task.parent_id else task.checkout.base_branch,
        unapproved=task.holding_approvals,
    )


def _store(owner: User, placement: Placement, choice: Choice, *, parent: Task | None = None, **fields: Any) -> Task:
    require_room(placement.step)
    task = Task(
        owner=owner,
        parent=parent,
        workspace=placement.workspace,
        workflow_step=placement.step,
        position=arrival(placement.step),
        **profile_choice.as_task_fields(choice),
        planning=planning_on_entering(placement.step),
        **fields,
    )
    records.create(task)
    task.all_checkouts = [Checkout.objects.create(task=task, **placement.git_fields(parent))]
    return task


def _agent_profile(pk: str | None) -> AgentProfile | None:
    return records.find(AgentProfile.objects.all(), pk) if pk else None


def _executor_profile(pk: str | None) -> ExecutorProfile | None:
    return records.find(ExecutorProfile.objects.all(), pk) if pk else None
