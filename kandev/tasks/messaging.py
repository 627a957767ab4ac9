"""What a person writes to a task's agent, and how they steer its session."""

from collections.abc import Sequence

from django.db import transaction

from kandev.accounts.models import User
from kandev.core.records import store, text_problem
from kandev.errors import Conflict, Invalid
from kandev.sessions import attachments, messages, prompts
from kandev.sessions.models import Ending, Message, MessageType, Prompt, PromptKind, Session, Status
from kandev.tasks import activity, editing, entering, opening, scheduling, steps, stopping, wip
from kandev.tasks.models import ActivityKind, Task
from kandev.tasks.next_turn import next_turn
from kandev.tasks.scheduling import locked, settle
from kandev.tasks.sessions import session_for_message

MAX_QUEUED = 100


@transaction.atomic
def send_message(user: User, task: Task, text: str, images: Sequence[bytes] = ()) -> Prompt:
    """Queue a person's message, which waits for as long as the task does.

    The step may move the task first. That move starts no turn of its own.
    """
    if problem := text_problem(text) if text.strip() or images else "Write a message first.":
        raise Invalid(problem, field="text")
    task = locked(task)
    scheduling.note_person(user, task)
    _move_for_message(task)
    profile = next_turn(task).usable_profile()
    if prompts.queued(task).count() >= MAX_QUEUED:
        raise Conflict(f"{MAX_QUEUED} messages are queued already. Wait for the agent, or remove some.")
    if session := task.latest_session:
        if images and session.capabilities.get("images") is False and session.agent_profile_id == profile.pk:
            raise Invalid(f"{session.agent_name} does not take images. Describe them in words instead.", field="images")
        # The message counts as the answer. Otherwise the question would stay open for ever.
        messages.change_messages(session, messages.tool_questions(session), status=Status.CANCELLED)
    _queue_unsent(task)
    prompt = prompts.add(task, PromptKind.MESSAGE, text, author=user, image_ids=attachments.attach(task, images))
    settle(task)
    wip.fill_steps(task)
    prompt.refresh_from_db()
    return prompt


@transaction.atomic
def remove_queued(message: Message) -> Message:
    task = locked(message.task)
    waiting = prompts.with_status(task, Status.QUEUED, Status.UNSENT, Status.SET_ASIDE).filter(pk=message.pk)
    if not prompts.change(task, waiting, status=Status.CANCELLED):
        raise Conflict("That message is no longer queued, so it cannot be taken back.", code="already_sent")
    settle(task)
    message.status = Status.CANCELLED
    return message


@transaction.atomic
def steer(user: User, task: Task, *, model: str = "", mode: str = "") -> Session:
    """Switch the session's model or mode, from its next turn. The profile stays as it is."""
    task = locked(task)
    session = task.latest_session
    if session is None:
        raise Conflict("The agent has not run yet. Start the task first, or choose another profile.")
    if (upcoming := session_for_message(task)) and upcoming.agent_profile_id != session.agent_profile_id:
        raise Conflict(
            f"The next turn runs on “{upcoming.profile_name}”, not on “{session.profile_name}”. "
            "Switch once it has started, or go on with another profile.",
            code="other_profile",
        )
    for what, wanted in (("model", model), ("mode", mode)):
        now = getattr(session, f"next_{what}")
        offered = [choice["id"] for choice in session.capabilities.get(f"{what}s", [])]
        if wanted in ("", now):
            continue
        if wanted not in offered:
            raise Invalid(
                f"The agent does not offer the {what} “{wanted}”. It offers: {', '.join(offered[:20]) or 'none'}.",
                field=what,
            )
        store(session, pending_switch=session.pending_switch | {what: wanted}, **{f"chosen_{what}": wanted})
        note = f"{user.get_username()} switched the {what} from “{now}” to “{wanted}”, from the next turn."
        messages.add_message(session, MessageType.WARNING, note, data={"code": "switched", what: wanted})
    return session


@transaction.atomic
def continue_with(user: User, task: Task, profile_id: str, text: str = "") -> Task:
    """Continue with another profile, in a new session that is given the conversation so far."""
    if not profile_id:
        raise Invalid("Choose the profile to go on with.", field="agent_profile_id")
    task = editing.update_task(stopping.stop_task(task), agent_profile_id=profile_id)
    # Record the pick even if the profile is unchanged, or a step could replace it with its own.
    activity.record(task, ActivityKind.PROFILE_PICKED)
    if text.strip():
        send_message(user, task, text)
        return locked(task)
    scheduling.note_person(user, task)
    step_prompt_due = task.latest_session_id is None and opening.is_step_prompt_due(task)
    _move_for_message(task)
    next_turn(task).usable_profile()
    (opening.queue_step_prompt if step_prompt_due else opening.resume)(task, user)
    settle(task)
    wip.fill_steps(task)
    return task


def _move_for_message(task: Task) -> None:
    if step := steps.step_for_message(task):
        steps.require_room(step)
        entering.enter_for_message(task, step)


def _queue_unsent(task: Task) -> None:
    """Queue unsent prompts ahead of a person's new message. After a stop, only those from agents are queued."""
    if task.latest_session and task.latest_session.ending == Ending.STOPPED:
        replaced = prompts.unsent(task).exclude(kind__in=(PromptKind.AGENT, PromptKind.REPORT))
        prompts.change(task, replaced, status=Status.SET_ASIDE)
        # Drop the request to continue a turn that a budget cancelled. The message says what to do instead.
        prompts.change(task, prompts.queued(task).filter(kind=PromptKind.CONTINUE), status=Status.CANCELLED)
    prompts.queue_last(task, prompts.unsent(task))
