"""Tells the agent and the person about hooks and pushes that failed or did not run."""

import re

from kandev.accounts.models import User
from kandev.checkouts.models import Checkout
from kandev.errors import Invalid
from kandev.executors.paths import ExecutorPath
from kandev.git.failures import cut
from kandev.git.hooks import hook_warnings
from kandev.sessions.messages import add_message
from kandev.sessions.models import Message, MessageType
from kandev.tasks import messaging
from kandev.tasks.models import Task

ESCAPE = re.compile(r"\x1b\[[0-9;?]{0,40}[@-~]")


def ask_to_fix(user: User, task: Task, fix: str, output: str = "") -> Message:
    """Send a failure's `fix` and `output` to the agent."""
    if not (text := fix.strip()):
        raise Invalid("Say what the agent should fix.", field="fix")
    if output := cut(ESCAPE.sub("", output).replace("\r\n", "\n")):
        text += "\n\nThis is the output:\n\n" + "\n".join(f"    {line}" for line in output.split("\n"))
    return messaging.send_message(user, task, text)


def warn_of_skipped_hooks(checkout: Checkout, folder: ExecutorPath) -> None:
    """Put a warning in the conversation, once, for each configured hook that git passes over."""
    if session := checkout.task.latest_session:
        for text in hook_warnings(folder):
            if not session.messages.filter(type=MessageType.WARNING, text=text).exists():
                add_message(session, MessageType.WARNING, text, data={"code": "hook_skipped"})
