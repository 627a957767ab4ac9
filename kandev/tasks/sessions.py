"""Which session a task's next turn belongs to."""

from kandev.agents.effects import launch_digest
from kandev.core.records import store
from kandev.sessions import messages, prompts
from kandev.sessions.ending import end_agent
from kandev.sessions.models import Ending, MessageType, Session
from kandev.tasks import activity
from kandev.tasks.models import Task
from kandev.tasks.next_turn import NextTurn, adopt, next_turn, next_turn_on_message

# A session lasts only while these stay as they are.
KEPT = ("agent_profile_id", "profile_digest", "mode", "planning", "context_from")


def session_for(task: Task) -> Session:
    """The latest session if the task's profile is still the one that it recorded, else a new one.

    So a session's record is never rewritten. The session takes over the prompts that are queued.
    """
    turn = next_turn(task)
    turn.usable_profile()
    adopt(task, turn)
    latest, session = task.latest_session, upcoming_session(task, turn)
    if session is not latest:
        session.save()
        store(task, latest_session=session)
        if latest:
            latest.task = task
            _hand_over(latest, session)
    prompts.change(task, prompts.queued(task).exclude(session=session), session_id=session.pk)
    return session


def session_for_message(task: Task) -> Session | None:
    """The session that a message sent now would go to, which may not be stored yet. Nothing is written."""
    turn = next_turn_on_message(task)
    return upcoming_session(task, turn) if turn.profile else None


def is_up_to_date(task: Task) -> bool:
    """Whether the task's next turn belongs to its latest session."""
    turn = next_turn(task)
    return bool(turn.profile and not turn.profile.problem) and upcoming_session(task, turn) is task.latest_session


def is_like(session: Session, other: Session) -> bool:
    """Return whether the two sessions have the same launch settings."""
    return all(getattr(session, name) == getattr(other, name) for name in KEPT)


def upcoming_session(task: Task, turn: NextTurn) -> Session:
    """The session that this turn would belong to, which may not be stored yet. Nothing is written."""
    profile = turn.profile
    assert profile
    reason = f"The task was moved into the step “{turn.step.name}”, which names this profile."
    session = Session(
        task=task,
        agent_profile=profile,
        profile_name=profile.name,
        profile_reason=reason if turn.from_step else "",
        profile_digest=launch_digest(profile, task.executor_profile),
        agent_name=profile.agent.name,
        requested_model=profile.model,
        mode=turn.mode,
        planning=turn.planning,
        context_from=activity.context_start(task, profile.pk),
        auto_approve=profile.auto_approve,
    )
    if (latest := task.latest_session) and latest.agent_profile_id == profile.pk:
        if is_like(latest, session) and latest.ending != Ending.FAILED:
            latest.task = task
            return latest
        _carry_on(latest, session)
    return session


def _carry_on(old: Session, new: Session) -> None:
    """Carry a person's model or mode switch over to the new session, unless it was refused or the profile's changed."""
    was_refused = old.error_code == "model_refused" and old.requested_model == old.chosen_model
    if old.profile_digest == new.profile_digest and not was_refused:
        new.chosen_model = old.chosen_model
    if (old.mode, old.planning) == (new.mode, new.planning) and old.error_code != "mode_unavailable":
        new.chosen_mode = old.chosen_mode
    if old.chosen_mode != new.chosen_mode:
        new.effective_mode = old.effective_mode  # so that the launch warns if it runs in another
    # The same agent can load its own history. Some then keep the old mode, so the launch must know which to set.
    same_mode = (old.mode, old.chosen_mode, old.planning) == (new.mode, new.chosen_mode, new.planning)
    if old.context_from == new.context_from and (same_mode or new.mode or new.agent_profile.agent.entry):
        new.acp_session_id, new.briefing_due = old.acp_session_id, old.briefing_due


def _hand_over(old: Session, new: Session) -> None:
    if old.agent_profile_id == new.agent_profile_id and old.chosen_model and not new.chosen_model:
        why = "it was refused" if old.profile_digest == new.profile_digest else "the profile was edited"
        text = f"The switch to “{old.chosen_model}” has ended, since {why}. The profile's own model is asked for again."
        messages.add_message(new, MessageType.WARNING, text, data={"code": "switch_ended"})
    messages.change_messages(new, messages.tool_questions(old), session_id=new.pk)
    store(new, queued_at=old.queued_at)
    if not old.ending:
        end_agent(old, "" if old.model_outcome else Ending.STOPPED)
