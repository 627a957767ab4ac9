"""What the runner writes for a turn, without an agent."""

from kandev.acp.events import TurnResult, Usage
from kandev.agents.launch.model_rule import ModelDecision
from kandev.runner import launches, metering, turns
from kandev.runner.claims import claim_turns
from kandev.sessions.models import Turn


def claim(task):
    found = next((one for one in claim_turns() if one.session.task_id == task.pk), None)
    task.refresh_from_db()
    return found


def begin(task):
    claimed = claim(task)
    model = claimed.session.chosen_model or claimed.session.requested_model
    launches.record_model(claimed, ModelDecision("as_requested", model, model), "")
    return claimed, turns.begin_turn(claimed, "acp-session", fresh=False)


def finish(claimed, turn):
    turns.finish_turn(claimed, TurnResult("end_turn"))


def report_cost(begun, total_usd):
    """As agents do, the session's running total."""
    metering.record_usage(begun.turn.pk, Usage(used=1, size=100, cost_usd=total_usd))


def run_turn(task, cost_usd=None):
    claimed, begun = begin(task)
    if cost_usd is not None:
        report_cost(begun, cost_usd)
    finish(claimed, begun)
    task.refresh_from_db()


def refuse_model(task, model):
    launches.record_model(claim(task), ModelDecision("refused", model, ""), "It is not offered.")
    task.refresh_from_db()


def prompts(task, status="queued"):
    return list(task.messages.filter(type="user", status=status).values_list("text", flat=True))


def record_turn(task, **fields):
    """A finished turn for usage reports. The task's state and prompts stay as they are."""
    session = task.latest_session
    ran = {"profile_name": session.profile_name, "agent_name": session.agent_name, "source_id": session.pk}
    whose = {"user_id": task.owner_id, "title": task.title, "tree_id": task.tree_id, "agent_made": task.agent_made}
    return Turn.objects.create(task=task, session=session, outcome="completed", **ran | whose | fields)


def held_for(task):
    """The kinds of approval that its next turn waits for."""
    return [approval.kind for approval in task.holding_approvals]
