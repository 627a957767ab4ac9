"""What an agent asks a person, and the person's answer: a permission, a question or a plan. The first answer wins."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction

from kandev.accounts.models import User
from kandev.core.records import store, text_problem
from kandev.errors import Conflict, Invalid
from kandev.sessions import answers, messages, prompts
from kandev.sessions.models import Message, MessageType, PromptKind, Session, Status
from kandev.tasks import notifying, scheduling
from kandev.tasks.next_turn import next_turn
from kandev.tasks.scheduling import locked, settle

MAX_OPEN_QUESTIONS = 10


def open_request(session: Session, type: str, text: str, **fields: Any) -> Message:
    """Open a request to a person. People are notified only if no other request is open."""
    if not messages.open_requests(session).exists():
        notifying.asked(session.task)
    message = messages.add_message(session, type, text, status=Status.OPEN, **fields)
    _requests_changed(session)
    return message


def withdraw_request(session: Session, message_id: int) -> None:
    """Cancel a request whose answer the agent no longer waits for."""
    messages.change_messages(session, messages.open_requests(session).filter(pk=message_id), status=Status.CANCELLED)
    _requests_changed(session)


@transaction.atomic
def ask_user(session: Session, question: str, options: Sequence[str], *, multiple: bool) -> Message:
    """Open a question from the agent's MCP tool. Tool calls time out, so the answer is sent as a new prompt."""
    if problem := text_problem(" ".join([question, *options])) if question.strip() else "Give the question.":
        raise Invalid(problem, field="question")
    live = Session.objects.select_related("task").filter(pk=session.pk, epoch=session.epoch).first()
    if live is None or messages.tool_questions(live).count() >= MAX_OPEN_QUESTIONS:
        raise Conflict("No more can be asked now. End your turn, and wait for the user's answers.")
    choices = [{"id": str(number), "label": label} for number, label in enumerate(options, start=1)]
    asked = [{"id": "answer", "prompt": question, "options": choices, "multiple": multiple}]
    data = {"kind": "question", "questions": asked, "takes_text": True, "from_tool": True}
    return open_request(live, MessageType.QUESTION, question, data=data)


@transaction.atomic
def answer_permission(user: User, message: Message, *, allow: bool, for_session: bool = False) -> Message:
    """Answer a permission request. `for_session` also allows later requests of the same scope.

    Other open requests stay open, since the person may not have seen them.
    """
    session = _record_answer(user, message, answers.permit(message, allow=allow, for_session=for_session))
    if for_session:
        store(session, allowed_scopes=list(dict.fromkeys([*session.allowed_scopes, message.data["scope"]])))
    _requests_changed(session)
    return message


@transaction.atomic
def answer_question(
    user: User, message: Message, *, accept: bool, selected: Mapping[str, Sequence[str]], text: str = ""
) -> Message:
    answer = answers.reply_to(message, accept=accept, selected=selected, text=text)
    session = _record_answer(user, message, answer)
    if message.data.get("from_tool"):
        scheduling.note_person(user, session.task)
        next_turn(session.task).usable_profile()
        words = answer.get("words") or "I would rather not say. Use your own judgement."
        reply = f"You asked: {' '.join(message.text.split())}\n\nMy answer: {words}"
        prompts.add(session.task, PromptKind.MESSAGE, reply, author=user)
    _requests_changed(session)
    return message


@transaction.atomic
def revoke_allowances(session: Session) -> None:
    store(session, allowed_scopes=[])


def _record_answer(user: User, message: Message, answer: dict[str, Any]) -> Session:
    task = locked(message.task)
    session = task.latest_session
    assert session
    session.task = task
    data = message.data | {"answer": answer | {"by": user.get_username()}}
    still_open = messages.open_requests(session).filter(pk=message.pk)
    if not messages.change_messages(session, still_open, status=Status.ANSWERED, data=data):
        raise Conflict(answers.what_became_of(message), code="already_answered")
    message.status, message.data = Status.ANSWERED, data
    return session


def _requests_changed(session: Session) -> None:
    """Settle the task and notify the inbox and the driver, even if the task's state is unchanged."""
    settle(session.task)
    session.announce("updated")
    session.task.announce("updated")
