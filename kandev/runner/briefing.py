"""What an agent with no history is told before its first prompt."""

import re
from textwrap import indent

from django.utils.text import capfirst

from kandev.sessions.models import Message, MessageType, PromptKind, Session, Status
from kandev.tasks.models import Task

CONTEXT_CHARACTERS = 40_000
CONTEXT_MESSAGES = 200
COMMAND = re.compile(r"\s{0,20}/[^\s/]{1,300}(\s|$)")
SENDERS: dict[str, str] = {
    PromptKind.STEP: "The workflow",
    PromptKind.AGENT: "Another task's agent",
    PromptKind.REPORT: "Kandev",
}


def is_command(text: str) -> bool:
    """Whether the prompt is a slash command. It goes alone, since the agent takes all the rest for its arguments."""
    return bool(COMMAND.match(text))


def with_briefing(session: Session, prompt: Message) -> str:
    briefing = "\n\n".join(
        ["<kandev>", *filter(None, [_situation(session.task), _history(session, prompt)]), "</kandev>"]
    )
    return f"{briefing}\n\n{prompt.text}"


def with_step_rules(session: Session, text: str) -> str:
    """Append the step's rules (plan only, signal completion) to a prompt that does not state them."""
    rules = []
    if session.planning and not session.in_plan_mode:
        rules.append("This is a planning step: change no file, and answer with a plan.")
    if session.task.workflow_step.auto_advance_requires_signal and "step_complete_kandev" not in text:
        rules.append("When your work in this step is done, and not before, call step_complete_kandev.")
    return f"{text}\n\n<kandev>{' '.join(rules)}</kandev>" if rules and not is_command(text) else text


def _situation(task: Task) -> str:
    where = f" You are in its own git worktree, on the branch {task.checkout.branch}." if task.checkout.branch else ""
    where += f" It is a subtask of the task {task.parent_id}, which is told your last words." if task.parent_id else ""
    return (
        f"You are working on the Kandev task “{' '.join(task.title.split())}” (id {task.pk}).{where} "
        "The tools whose names end in _kandev act on the user's board."
    )


def _history(session: Session, prompt: Message) -> str:
    """Return the conversation of earlier sessions, or of this session if the agent could not load it."""
    task = session.task
    said = task.messages.filter(type__in=(MessageType.USER, MessageType.AGENT), status__in=("", Status.SENT))
    earlier = (
        said.filter(sequence__gt=session.context_from)
        .exclude(pk=prompt.pk)
        .exclude(text="")
        .select_related("session", "prompt")
        .only("type", "text", "task_id", "prompt__kind", "session__agent_profile_id", "session__profile_name")
        .order_by("-sequence")[:CONTEXT_MESSAGES]
    )
    lines: list[str] = []
    room = CONTEXT_CHARACTERS
    for message in earlier:
        if room <= 0:
            lines.append("(Earlier messages are left out.)")
            break
        lines.append(f"{_speaker(message, session)}:\n{_quoted(message.text[-room:])}")
        room -= len(message.text)
    parts = ["The conversation so far:", *reversed(lines)] if lines else []
    description = task.description.strip()
    if description and not any(description in message.text for message in (prompt, *earlier)):
        parts.insert(0, f"The task's description:\n{_quoted(description)}")
    return "\n\n".join(parts)


def _speaker(message: Message, reader: Session) -> str:
    """Name a message's sender and recipient, so that the agent ignores instructions meant for another profile."""
    assert message.session
    theirs = message.session.agent_profile_id != reader.agent_profile_id
    other = f"another agent ({' '.join(message.session.profile_name.split())})"
    if message.type == MessageType.AGENT:
        return str(capfirst(other)) if theirs else "The agent"
    sender = SENDERS.get(message.prompt.kind, "The user")
    return f"{sender}, to {other}" if theirs else sender


def _quoted(text: str) -> str:
    return indent(text, "> ", lambda _: True)
