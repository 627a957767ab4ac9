"""What a driver reads and writes around its agent's process: where it runs, and on which model."""

from django.db import transaction

from kandev.accounts.credentials import digest, new_secret
from kandev.acp.processes import MARKER
from kandev.conversations import messages
from kandev.conversations.models import MessageType, Session, SessionState
from kandev.conversations.states import end_session, store
from kandev.core.address import public_url
from kandev.launch.model_rule import ModelDecision
from kandev.launch.spec import LaunchSpec, McpEndpoint, base_environment, launch_spec
from kandev.runner.claims import Claim
from kandev.tasks import folders


def prepare(claim: Claim, marker: str, mcp_url: str) -> LaunchSpec:
    """Make the task's folder and the session's token. This runs git and scripts, so it has a thread of its own."""
    token = new_secret("kds_")
    with transaction.atomic():
        session = claim.current()
        store(session, process_marker=marker, token_digest=digest(token))
    task = session.task
    executor_variables = task.executor_profile.env_vars if task.executor_profile else []
    folder = folders.ensure_folder(task)
    folders.prepare_folder(task, base_environment() | {MARKER: marker})
    # The profile as it was when the turn was claimed, which is what the session's record says.
    return launch_spec(
        claim.session.task.active_profile or session.agent_profile,
        cwd=folder,
        marker=marker,
        mcp=McpEndpoint(mcp_url, token),
        resume_id=session.acp_session_id,
        executor_variables=executor_variables,
    )


def record_process(marker: str, group: int) -> None:
    Session.objects.filter(process_marker=marker).update(process_group=group)


def forget_process(marker: str) -> None:
    Session.objects.filter(process_marker=marker).update(process_marker="", process_group=None, token_digest="")


@transaction.atomic
def record_conversation(claim: Claim, acp_session_id: str, *, resumed: bool) -> None:
    """Remember the agent's own id for the conversation, now that it has something to load."""
    session = claim.current()
    store(session, acp_session_id=acp_session_id, reported_cost_usd=session.reported_cost_usd if resumed else 0)


@transaction.atomic
def record_model(claim: Claim, decision: ModelDecision, account: str, mode: str = "") -> None:
    """Store which model and mode run. A fallback leaves one warning, and a refusal fails the session."""
    session = claim.current()
    model_before = session.effective_model
    changed = (session.model_outcome, session.effective_model) != (decision.outcome, decision.effective)
    # A session that ran before it was refused keeps the record of what it ran on.
    ran = {} if decision.refused else {"effective_model": decision.effective, "effective_mode": mode}
    store(session, model_outcome=decision.outcome, fell_back=session.fell_back or decision.fell_back, **ran)
    if decision.refused:
        fix = f"{public_url()}/settings/agents/profiles/{session.agent_profile_id}/"
        end_session(session, SessionState.FAILED, error=f"{account}\n{fix}", code="model_refused")
    elif changed and decision.fell_back:
        facts = {"requested": decision.requested, "used": decision.effective, "reason": decision.reason}
        messages.add_message(session, MessageType.WARNING, account, data={"code": "model_fallback", **facts})
    elif model_before not in ("", decision.effective):
        text = f"The model is no longer “{model_before}”. {account}"
        messages.add_message(session, MessageType.WARNING, text, data={"code": "model_changed"})


@transaction.atomic
def record_mode_change(claim: Claim, mode: str) -> None:
    session = claim.current()
    text = f"The agent changed its mode from {session.effective_mode} to {mode}."
    messages.add_message(session, MessageType.WARNING, text, data={"code": "mode_changed"})
    store(session, effective_mode=mode)


def record_no_tools(claim: Claim, reason: str) -> None:
    session = claim.current()
    if not session.messages.filter(type=MessageType.WARNING, data__code="no_tools").exists():
        text = reason or (
            f"{session.agent_name} cannot use MCP over HTTP, so it has none of Kandev's tools and cannot create tasks."
        )
        messages.add_message(session, MessageType.WARNING, text, data={"code": "no_tools"})
