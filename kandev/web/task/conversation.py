"""A task's transcript, and what a person says and answers in it."""

from typing import Any

from django.db.models import Exists, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from kandev.accounts.models import User
from kandev.core.records import find
from kandev.sessions.messages import current_revision
from kandev.sessions.models import Attachment, Message, MessageType, Status
from kandev.tasks import messaging
from kandev.tasks.models import Task
from kandev.tasks.requests import answer_permission, answer_question
from kandev.web.http import Request, back, done, number, page

PAGE = 50
PAGE_CHARACTERS = 100_000
MAX_CHANGES = 300
WAITING = (Status.OPEN, Status.QUEUED, Status.UNSENT)


def other_users(user: User) -> Exists:
    """Return whether other users exist, for `task.several_users`. With one user, pages name no author or owner."""
    return Exists(User.objects.exclude(pk=user.pk))


def latest_messages(task: Task, before: int = 0) -> dict[str, Any]:
    """A page of messages that ends at `before`, or at the end. The last page also has all that still waits."""
    revision = current_revision()  # read first: what changes from here on is fetched again, never missed
    earlier = _message_summaries(task).filter(sequence__lt=before) if before else _message_summaries(task)
    found = list(earlier.order_by("-sequence")[: PAGE + 1])
    shown = newest_that_fit(found[:PAGE])
    older = shown[0].sequence if len(found) > len(shown) else 0
    if older and not before:
        shown += _message_summaries(task).filter(status__in=WAITING, sequence__lt=older).order_by("sequence")[:PAGE]
    return {"transcript": shown, "revision": revision, "older": older}


def newest_that_fit(newest_first: list[Message]) -> list[Message]:
    """The newest messages that a page has room for, oldest first."""
    shown: list[Message] = []
    room = PAGE_CHARACTERS
    for message in newest_first:
        if room > 0:
            shown.insert(0, message)
            room -= len(message.text)
    return shown


def transcript(request: Request, task_id: str) -> HttpResponse:
    """What changed `after` a revision, or the page `before` a sequence."""
    tasks = Task.objects.visible_to(request.user).only("pk", "title")
    task = find(tasks.annotate(several_users=other_users(request.user)), task_id)
    if "after" not in request.GET:
        context = latest_messages(task, number(request, "before"))
        return page(request, "task/earlier.html", context | {"task": task}, "messages")
    revision = current_revision()
    changed = list(_message_summaries(task).filter(revision__gt=number(request, "after")).order_by()[: MAX_CHANGES + 1])
    # After a long gap it is quicker to start again from the end.
    context = {"transcript": changed, "revision": revision}
    if len(changed) > MAX_CHANGES:
        context = latest_messages(task) | {"afresh": True}
    return render(request, "task/earlier.html#messages", context | {"task": task})


def detail(request: Request, message_id: int) -> HttpResponse:
    return page(
        request, "task/detail.html", {"message": _message(request, message_id), "whole": not request.htmx}, "detail"
    )


@require_POST
def answer(request: Request, message_id: int) -> HttpResponse:
    message, given = _message(request, message_id), request.POST
    if message.type == MessageType.QUESTION:
        asked = enumerate(message.data.get("questions", []))
        selected = {question["id"]: given.getlist(f"q{number}") for number, question in asked}
        answer_question(
            request.user, message, accept="refuse" not in given, selected=selected, text=given.get("text", "")
        )
    else:
        for_session = "for_session" in given
        answer_permission(request.user, message, allow=for_session or "allow" in given, for_session=for_session)
    return done(request, back(request, message.task.get_absolute_url()))


@require_POST
def remove(request: Request, message_id: int) -> HttpResponse:
    return done(request, messaging.remove_queued(_message(request, message_id)).task.get_absolute_url())


def attachment(request: Request, attachment_id: str) -> HttpResponse:
    image = find(Attachment.objects.visible_to(request.user), attachment_id)
    return HttpResponse(
        image.content, content_type=image.media_type, headers={"Cache-Control": "private, max-age=86400"}
    )


def _message(request: Request, message_id: int) -> Message:
    return find(Message.objects.visible_to(request.user), message_id)


def _message_summaries(task: Task) -> QuerySet[Message]:
    fields = ("type", "text", "status", "data", "sequence", "revision", "created_at", "task_id")
    related = (
        *("session__profile_name", "session__agent_profile_id", "prompt__author__username"),
        *("prompt__kind", "prompt__sender_id", "prompt__step_name", "prompt__image_ids"),
        *("prompt__turn__effective_model", "prompt__turn__handed_over", "prompt__turn__outcome"),
        "prompt__turn__cost_usd",
    )
    return (
        task.messages.filter(thread="")
        .select_related("session", "prompt__author", "prompt__turn")
        .only(*fields, *related)
    )
