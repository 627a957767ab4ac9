"""Shows an agent's requests to a person, and returns the answers to the agent."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django.db import transaction

from kandev.acp.events import PermissionRequest, PlanRequest, QuestionRequest, Reply
from kandev.runner.claims import Claim, Lost
from kandev.runner.link import Link
from kandev.runner.transcript import MAX_TITLE, call_detail, call_summary
from kandev.sessions import messages
from kandev.sessions.answers import option_of_kind, scope_of
from kandev.sessions.models import Message, MessageType, Session, Status
from kandev.tasks import requests

Answer = dict[str, Any]


class Asker:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._waiting: dict[int, asyncio.Future[Answer]] = {}

    @property
    def waits(self) -> bool:
        return bool(self._waiting)

    async def permission(self, request: PermissionRequest) -> str | None:
        answer = await self._ask(_record_permission, request)
        return answer.get("option_id")

    async def question(self, request: QuestionRequest | PlanRequest) -> Reply:
        answer = await self._ask(_record_question, request)
        selected = {key: tuple(options) for key, options in answer.get("selected", {}).items()}
        return Reply(answer.get("outcome", "cancelled"), selected)

    async def collect(self) -> None:
        """Pass on the answers that have been given. Raises `Lost` after a stop."""
        if not self._waiting:
            return
        for message in await self._link.call(_closed, list(self._waiting)):
            if (future := self._waiting.get(message.pk)) and not future.done():
                future.set_result(message.data.get("answer", {}))

    async def _ask(self, record: Callable[[Claim, Any], Message], request: object) -> Answer:
        recorded = asyncio.ensure_future(self._link.call(record, request))
        try:
            message = await asyncio.shield(recorded)
            if message.status != Status.OPEN:
                return dict(message.data["answer"])
            self._waiting[message.pk] = asyncio.Future()
            try:
                await self.collect()
                return await self._waiting[message.pk]
            finally:
                del self._waiting[message.pk]
        except Lost:
            return {}
        except asyncio.CancelledError:
            recorded.add_done_callback(self._withdraw)
            raise

    def _withdraw(self, recorded: asyncio.Future[Message]) -> None:
        if not recorded.exception():
            self._link.write(_withdraw, recorded.result().pk)


@transaction.atomic
def _record_permission(claim: Claim, request: PermissionRequest) -> Message:
    """Store a permission request: open, or already answered if the profile or an earlier answer allows it."""
    session, call = claim.current(), request.call
    options = [asdict(option) for option in request.options]
    scope = scope_of(call.kind, call.title, [*call.locations, *(diff.path for diff in call.diffs)])
    data = call_summary(call) | {"options": options, "scope": scope}
    if (automatic := _automatic_approval(session, scope)) and (option_id := option_of_kind(options, "allow_once")):
        data["answer"] = {"allowed": True, "option_id": option_id, "automatic": automatic}
    return _add(session, MessageType.PERMISSION, call.title, data, call_detail(call))


def _automatic_approval(session: Session, scope: str) -> str:
    profile = session.agent_profile
    if profile.problem or session.planning:
        return ""
    # Switching auto-approve off takes effect at once; switching it on waits for a new session.
    if session.auto_approve and profile.auto_approve:
        return "auto_approve"
    return "for_session" if scope and scope in session.allowed_scopes else ""


@transaction.atomic
def _record_question(claim: Claim, request: QuestionRequest | PlanRequest) -> Message:
    if isinstance(request, PlanRequest):
        plan = {"overview": request.overview, "plan": request.plan}
        return _add(claim.current(), MessageType.QUESTION, request.title or "A plan", {"kind": "plan"}, plan)
    questions = [
        {
            "id": question.id,
            "prompt": question.prompt,
            "options": [{"id": option.id, "label": option.name} for option in question.options],
            "multiple": question.multiple,
        }
        for question in request.questions
    ]
    title = request.title or " ".join(question.prompt for question in request.questions)
    return _add(claim.current(), MessageType.QUESTION, title, {"kind": "question", "questions": questions}, {})


def _add(session: Session, type: str, title: str, data: dict[str, Any], detail: dict[str, Any]) -> Message:
    if "answer" in data:
        return messages.add_message(session, type, title[:MAX_TITLE], status=Status.ANSWERED, data=data, detail=detail)
    return requests.open_request(session, type, title[:MAX_TITLE], data=data, detail=detail)


def _closed(claim: Claim, waiting: list[int]) -> list[Message]:
    claim.check()
    return list(Message.objects.filter(pk__in=waiting).exclude(status=Status.OPEN).defer("detail"))


@transaction.atomic
def _withdraw(claim: Claim, message_id: int) -> None:
    requests.withdraw_request(claim.current(), message_id)
