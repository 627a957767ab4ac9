"""The tool that asks the user."""

from pydantic import Field

from kandev.errors import Invalid
from kandev.mcp.tool import Arguments, Json, tool
from kandev.tasks.caller import Caller
from kandev.tasks.requests import ask_user


class Question(Arguments):
    question: str = Field(
        max_length=10_000, description="One clear question, in Markdown, with what the user must know."
    )
    options: list[str] = Field(
        [], max_length=20, description="Short answers to choose from. The user can always write their own."
    )
    allow_multiple: bool = Field(False, description="Whether several options can be chosen.")


def ask_user_question(caller: Caller, arguments: Question) -> Json:
    """Ask the user something that you cannot decide or find out yourself. It reaches their inbox, also on a phone.

    It returns at once, without the answer. End your turn after you ask: the answer arrives as your next message.
    """
    if caller.session is None:
        raise Invalid("Only a task's agent can ask through Kandev. Ask your user directly.")
    message = ask_user(caller.session, arguments.question, arguments.options, multiple=arguments.allow_multiple)
    return {"id": str(message.pk), "status": "asked", "next": "End your turn. The answer arrives as your next message."}


TOOLS = [tool(ask_user_question)]
