from kandev.checkouts.models import Checkout
from kandev.sessions.messages import add_message
from kandev.sessions.models import MessageType


def warn(checkout: Checkout, code: str, warnings: list[str]) -> None:
    """Add these to the conversation of the checkout's task, if it has one."""
    if warnings and (session := checkout.task.latest_session):
        for text in warnings:
            add_message(session, MessageType.WARNING, text, data={"code": code})
