"""What a driver reads and writes around its agent's process: where it runs, and on which model."""

from collections.abc import Sequence

from django.db import transaction

from kandev.accounts.credentials import digest, new_secret
from kandev.acp.capabilities import Capabilities, Choice
from kandev.agents.launch import health
from kandev.agents.launch.model_rule import ModelDecision
from kandev.agents.launch.spec import LaunchSpec, McpEndpoint, launch_spec
from kandev.agents.models import Agent
from kandev.checkouts import folders, scripts
from kandev.core import disk
from kandev.core.address import public_url
from kandev.core.records import store
from kandev.core.urls import page_url
from kandev.environment import user_environment
from kandev.errors import Refusal
from kandev.executors.ending import MARKER
from kandev.git.waiting import Check
from kandev.runner.claims import Claim
from kandev.runner.metering import fallback_facts
from kandev.sessions import messages
from kandev.sessions.models import Ending, MessageType, Session, Status
from kandev.tasks import stopping

MAX_CHOICES = 1000


def prepare(claim: Claim, marker: str, mcp_url: str, check: Check) -> LaunchSpec:
    """Create the task's folder and the session's token. This runs git and scripts, so call it in its own thread."""
    disk.require_space()
    token = new_secret("kds_")
    with transaction.atomic():
        session = claim.current()
        store(session, process_marker=marker, token_digest=digest(token))
    task = session.task
    executor_variables = task.executor_profile.env_vars if task.executor_profile else []
    folder = folders.ensure_folder(task.checkout, check)
    scripts.run_scripts(task.checkout, session, user_environment() | {MARKER: marker}, claim.check)
    folders.retry_checkout_hook(task.checkout, check)
    return launch_spec(
        claim.profile,
        cwd=folder,
        marker=marker,
        mcp=McpEndpoint(mcp_url, token),
        resume_id=session.acp_session_id,
        executor_variables=executor_variables,
        chosen_model=session.chosen_model,
        chosen_mode=session.chosen_mode or session.mode,
        planning=session.planning and not session.chosen_mode,
    )


def end_processes(claim: Claim, marker: str) -> None:
    folders.backend_of(claim.session.task).end_processes(marker)


def record_process(marker: str, group: int) -> None:
    Session.objects.filter(process_marker=marker).update(process_group=group)


@transaction.atomic
def forget_process(claim: Claim, marker: str) -> None:
    Session.objects.filter(process_marker=marker).update(process_marker="", process_group=None, token_digest="")
    # Background work that outlived its turn has ended with the process.
    messages.change_messages(claim.session, messages.running_calls(claim.session), status=Status.CANCELLED)


def record_start(claim: Claim, capabilities: Capabilities, version: str) -> None:
    """Mark the agent as working. A probe's model list is kept, since a profile can narrow a session's list."""
    agent = Agent.objects.get(profiles=claim.session.agent_profile_id)
    if agent.probe_code or not agent.probed_at:
        health.record_working(agent, {} if agent.models else health.offered(capabilities, version))


def record_refusal(claim: Claim, refusal: Refusal) -> None:
    """Mark the agent as signed out. Some agents report that only when prompted, which a probe never does."""
    if refusal.code == health.SIGNED_OUT_CODE:
        health.record_failing(Agent.objects.get(profiles=claim.session.agent_profile_id), refusal)


def pending_switch(claim: Claim) -> dict[str, str]:
    """The `model` and `mode` that a person has chosen since the last turn."""
    return dict(claim.current().pending_switch)


@transaction.atomic
def record_switch(claim: Claim, made: dict[str, str]) -> None:
    session = claim.current()
    store(session, pending_switch={what: one for what, one in session.pending_switch.items() if made.get(what) != one})


@transaction.atomic
def record_capabilities(claim: Claim, /, **capabilities: Sequence[Choice]) -> None:
    """Store the choices that the composer can offer: `models`, `modes` or `commands`."""
    session = claim.current()
    listed = {
        name: [{"id": one.id, "name": one.name, "description": one.description[:200]} for one in choices[:MAX_CHOICES]]
        for name, choices in capabilities.items()
    }
    if session.capabilities | listed != session.capabilities:
        store(session, capabilities=session.capabilities | listed)


@transaction.atomic
def record_model(claim: Claim, decision: ModelDecision, account: str, mode: str = "") -> None:
    """Store which model and mode run. A fallback leaves one warning, and a refusal fails the session."""
    session = claim.current()
    model_before = session.returns_to_model or session.effective_model
    if (
        not decision.refused
        and session.effective_mode not in ("", mode)
        and mode != session.pending_switch.get("mode", "")
    ):
        text = f"The mode is now “{mode}”. It was “{session.effective_mode}”."
        messages.add_message(session, MessageType.WARNING, text, data={"code": "mode_changed"})
    if session.current_turn and session.returns_to_model == decision.effective != "":
        store(session, effective_mode=mode)
        return  # the turn is over, and keeps its mark
    changed = (session.model_outcome, session.effective_model) != (decision.outcome, decision.effective)
    changed &= not (session.returns_to_model and model_before == decision.effective)
    # A session that ran before it was refused keeps the record of what it ran on.
    ran = (
        {}
        if decision.refused
        else {"effective_model": decision.effective, "effective_mode": mode, "returns_to_model": ""}
    )
    store(
        session,
        requested_model=decision.requested[:300],
        model_outcome=decision.outcome,
        fell_back=session.fell_back or decision.fell_back,
        **ran,
    )
    if session.current_turn and not decision.refused:
        store(session.current_turn, effective_model=decision.effective, model_outcome=decision.outcome, mode=mode)
    if decision.refused:
        fix = public_url() + page_url("profile", session.agent_profile_id)
        stopping.fail(session.task, Ending.FAILED, error=f"{account}\n{fix}", code="model_refused")
    elif changed and decision.fell_back:
        messages.add_message(session, MessageType.WARNING, account, data=fallback_facts(decision))
    elif model_before not in ("", decision.effective) and decision.effective != session.chosen_model:
        text = f"The model is no longer “{model_before}”. {account}"
        messages.add_message(session, MessageType.WARNING, text, data={"code": "model_changed"})


@transaction.atomic
def record_planning(claim: Claim, planning: bool) -> None:
    session = claim.current()
    if session.in_plan_mode != planning:
        store(session, in_plan_mode=planning)


@transaction.atomic
def record_abilities(claim: Claim, *, images: bool) -> None:
    session = claim.current()
    if session.planning and not session.in_plan_mode and "images" not in session.capabilities:
        text = f"{session.agent_name} has no plan mode. It is told to change nothing, and its requests wait for you."
        messages.add_message(session, MessageType.WARNING, text, data={"code": "no_plan_mode"})
    store(session, capabilities=session.capabilities | {"images": images})
