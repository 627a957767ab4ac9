"""What a person and a task's agent say to each other, and how the person steers the session."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from kandev.accounts.models import User
from kandev.core.records import text_problem
from kandev.errors import Conflict, Invalid
from kandev.sessions import answers, attachments, messages
from kandev.sessions.models import Message, MessageType, Session, SessionState, Status
from kandev.sessions.states import settle, settle_after_request, store
from kandev.tasks import editing, flow, running
from kandev.tasks.models import Task
from kandev.tasks.sessions import session_for_message

MAX_QUEUED = 100
MAX_OPEN_QUESTIONS = 10


@transaction.atomic
def send_message(task: Task, text: str, images: Sequence[bytes] = ()) -> Message:
    """A person writes to the agent. The step may move the task, and this stays the only prompt of the turn."""
    if problem := text_problem(text) if text.strip() or images else "Write a message first.":
        raise Invalid(problem, field="text")
    task = running.locked(task)
    running.attend(task)
    flow.begin_turn(task)
    running.require_profile(task)
    if session := task.latest_session:
        session.task = task
        if messages.queued_prompts(session).count() >= MAX_QUEUED:
            raise Conflict(f"{MAX_QUEUED} messages are queued already. Wait for the agent, or remove some.")
        if images and session.capabilities.get("images") is False and session.agent_profile == task.active_profile:
            raise Invalid(f"{session.agent_name} does not take images. Describe them in words instead.", field="images")
        # The message stands for an answer, or it would wait behind the question for ever.
        if messages.change_messages(session, messages.tool_questions(session), status=Status.CANCELLED):
            settle_after_request(session)
    running.make_way_for_message(task)
    message = running.queue_prompt(task, text, **({"images": attachments.attach(task, images)} if images else {}))
    flow.fill_steps(task)
    return message


@transaction.atomic
def remove_queued(message: Message) -> Message:
    session = Session.objects.select_related("task").get(pk=message.session_id)
    waiting = session.messages.filter(pk=message.pk, status__in=(Status.QUEUED, Status.UNSENT, Status.SET_ASIDE))
    if not messages.change_messages(session, waiting, status=Status.CANCELLED):
        raise Conflict("That message is no longer queued, so it cannot be taken back.", code="already_sent")
    if session.state == SessionState.QUEUED:
        settle(session)
    message.status = Status.CANCELLED
    return message


@transaction.atomic
def ask_user(session: Session, question: str, options: Sequence[str], *, multiple: bool) -> Message:
    """An agent asks through its tool. Nothing waits on it, since tool calls time out: the answer is a new prompt."""
    if problem := text_problem(" ".join([question, *options])) if question.strip() else "Give the question.":
        raise Invalid(problem, field="question")
    session = Session.objects.select_related("task").filter(pk=session.pk, epoch=session.epoch).first()  # type: ignore[assignment]
    if session is None or messages.tool_questions(session).count() >= MAX_OPEN_QUESTIONS:
        raise Conflict("No more can be asked now. End your turn, and wait for the user's answers.")
    choices = [{"id": str(number), "label": label} for number, label in enumerate(options, start=1)]
    asked = [{"id": "answer", "prompt": question, "options": choices, "multiple": multiple}]
    data = {"kind": "question", "questions": asked, "takes_text": True, "from_tool": True}
    message = messages.add_message(session, MessageType.QUESTION, question, status=Status.OPEN, data=data)
    settle_after_request(session)
    return message


@transaction.atomic
def answer_question(
    user: User, message: Message, *, accept: bool, selected: Mapping[str, Sequence[str]], text: str = ""
) -> Message:
    answer = answers.reply_to(message, accept=accept, selected=selected, text=text)
    answers.record_answer(user, message, answer)
    if message.data.get("from_tool"):
        task = running.locked(message.task)
        if task.approval_code != "rights":  # a question does not show what the agent has asked to run on
            running.attend(task)
        running.require_profile(task)
        words = answer.get("words") or "I would rather not say. Use your own judgement."
        running.queue_prompt(task, f"You asked: {' '.join(message.text.split())}\n\nMy answer: {words}")
    return message


@transaction.atomic
def steer(user: User, task: Task, *, model: str = "", mode: str = "") -> Session:
    """Switch the session's model or mode, from its next turn. The profile stays as it is."""
    task = running.locked(task)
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
def continue_with(task: Task, profile_id: str, text: str = "") -> Task:
    """Go on with another profile, in a new session that is handed the conversation so far."""
    if not profile_id:
        raise Invalid("Choose the profile to go on with.", field="agent_profile_id")
    task = editing.update_task(running.stop_task(task), agent_profile_id=profile_id)
    store(task, profile_repicked=True)  # also where it is the task's own, and a step would put another in its place
    if text.strip():
        send_message(task, text)
    else:
        running.attend(task)
        flow.begin_turn(task)
        store(task, prompt_due=not task.latest_session_id)
        running.begin(task)
    return running.locked(task)
