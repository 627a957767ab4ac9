"""A person's answer to an agent that asks before it acts."""

from collections.abc import Iterable, Mapping

from django.db import transaction

from kandev.accounts.models import User
from kandev.conversations.messages import change_messages, open_requests
from kandev.conversations.models import Message, MessageType, Status
from kandev.errors import Conflict, Invalid


def option_of_kind(options: Iterable[Mapping[str, str]], kind: str) -> str | None:
    """Agents order and name their options as they like. Only the kind says what one does."""
    return next((option["id"] for option in options if option["kind"] == kind), None)


@transaction.atomic
def answer_permission(user: User, message: Message, *, allow: bool) -> Message:
    """Allow or refuse this one action. The first answer wins."""
    if message.type != MessageType.PERMISSION:
        raise Invalid("That message is not a permission request.")
    # Never an "always" option: agents write those into the repository's or the user's settings.
    option_id = option_of_kind(message.data["options"], "allow_once" if allow else "reject_once")
    if allow and option_id is None:
        raise Invalid("The agent offers no way to allow this just once, so it can only be refused.")
    answer = {"allowed": allow, "option_id": option_id, "by": user.get_username()}
    still_open = open_requests(message.session).filter(pk=message.pk)
    if not change_messages(message.session, still_open, status=Status.ANSWERED, data=message.data | {"answer": answer}):
        raise Conflict("This request was already answered, or its agent has stopped.", code="already_answered")
    message.session.announce("updated")
    message.refresh_from_db()
    return message
