"""Checks a person's answer against what an agent asked: a permission, a question or a plan."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kandev.core.records import text_problem
from kandev.errors import Invalid
from kandev.sessions.models import Message, MessageType

# Kinds of tool call that "Allow for this session" covers as a whole. Any other is covered by its title alone.
SCOPES = {
    "read": "reading files",
    "search": "searching",
    "edit": "editing files",
    "delete": "deleting files",
    "move": "moving files",
    "execute": "running any command",
    "fetch": "fetching web pages",
}
GUARDED = re.compile(
    r"(^|/)(\.(\.|git|claude|codex|cursor|gemini|opencode|mcp\.json)|opencode\.jsonc?)(/|$)", re.IGNORECASE
)


def option_of_kind(options: Iterable[Mapping[str, str]], kind: str) -> str | None:
    """Return the id of the option of this kind. Agents order and name options freely, so only the kind is reliable."""
    return next((option["id"] for option in options if option["kind"] == kind), None)


def scope_of(kind: str, title: str, paths: Sequence[str]) -> str:
    """Describe what allowing this request for the session would cover, or return "" if that is not offered.

    A path within the task's folder is relative. A file outside it always needs a person's answer. So does a
    configuration file of git or an agent, since writing it would let commands run without permission.
    """
    outside = any(path.startswith(("/", "~")) or GUARDED.search(path) for path in paths)
    if kind in ("execute", "fetch"):
        return SCOPES[kind]
    if kind == "switch_mode" or outside:
        return ""
    if kind in SCOPES:
        return f"{SCOPES[kind]} in the task's folder" if paths else ""
    return f"“{title}”" if 0 < len(title) <= 200 else ""


def permit(message: Message, *, allow: bool, for_session: bool) -> dict[str, Any]:
    """The answer to a permission request, checked against what was asked."""
    if message.type != MessageType.PERMISSION:
        raise Invalid("That message is not a permission request.")
    if for_session and not (allow and message.data["scope"]):
        raise Invalid("This request can be allowed only once, or refused.")
    # Never an "always" option: agents write those into the repository's or the user's settings.
    option_id = option_of_kind(message.data["options"], "allow_once" if allow else "reject_once")
    if allow and option_id is None:
        raise Invalid("The agent offers no way to allow this just once, so it can only be refused.")
    return {"allowed": allow, "option_id": option_id, "for_session": for_session}


def reply_to(message: Message, *, accept: bool, selected: Mapping[str, Sequence[str]], text: str) -> dict[str, Any]:
    """Validate and return the answer to a question or a plan. `accept=False` skips a question or rejects a plan."""
    if message.type != MessageType.QUESTION:
        raise Invalid("That message is not a question.")
    if message.data["kind"] == "plan":
        return {"outcome": "accepted" if accept else "rejected"}
    if not accept:
        return {"outcome": "skipped"}
    text = text.strip()
    if problem := text_problem(text):
        raise Invalid(problem, field="text")
    if text and not message.data.get("takes_text"):
        raise Invalid("This agent takes only the options that it offers. Choose from them, or skip.", field="text")
    questions = {question["id"]: question for question in message.data["questions"]}
    if unknown := set(selected) - set(questions):
        raise Invalid(f"There is no question {min(unknown)!r}. The questions are {', '.join(questions)}.")
    chosen = {key: _checked(question, selected.get(key, ()), text) for key, question in questions.items()}
    labels = [one["label"] for key, asked in questions.items() for one in asked["options"] if one["id"] in chosen[key]]
    return {"outcome": "answered", "selected": chosen, "text": text, "words": "; ".join(filter(None, [*labels, text]))}


def _checked(question: Mapping[str, Any], given: Sequence[str], text: str) -> list[str]:
    chosen = list(dict.fromkeys(given))
    if not set(chosen) <= {option["id"] for option in question["options"]}:
        raise Invalid(f"That is not one of the options for “{question['prompt'][:200]}”.")
    if len(chosen) > 1 and not question["multiple"]:
        raise Invalid(f"Choose only one option for “{question['prompt'][:200]}”.")
    if not chosen and not text:
        raise Invalid(f"Answer “{question['prompt'][:200]}”, or skip.")
    return chosen


def what_became_of(message: Message) -> str:
    message.refresh_from_db()
    if not (answer := message.data.get("answer")):
        return "This was withdrawn before your answer came, so the answer was not used."
    outcome = answer.get("outcome") or ("allowed" if answer["allowed"] else "refused")
    return f"This was already {outcome} by {answer.get('by', 'Kandev')}, so your answer was not used."
