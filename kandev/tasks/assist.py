"""Utility calls for a task: improve its prompt, and summarise its conversation."""

from kandev.accounts.models import User
from kandev.core.records import find
from kandev.errors import Conflict, Invalid
from kandev.sessions.models import MessageType, Status
from kandev.tasks.models import Task
from kandev.utilities.calls import call_utility
from kandev.utilities.models import Utility, UtilityCall
from kandev.utilities.prompts import MAX_VALUE, PLACEHOLDER

IMPROVE = "builtin-enhance-prompt"
SUMMARISE = "builtin-summarize-session"
MAX_MESSAGES = 500


def improve_prompt(user: User, *, title: str, prompt: str, task: Task | None = None) -> UtilityCall:
    """Rewrite a draft prompt. The title is used if the prompt is empty, as it is for an agent."""
    written = prompt.strip() or title.strip()
    if not written:
        raise Invalid("There is nothing to improve yet. Write a title or a prompt first.", field="description")
    if "UserPrompt" not in PLACEHOLDER.findall(find(Utility.objects.all(), IMPROVE).prompt):
        raise Conflict(
            "The utility that improves prompts lacks {{UserPrompt}}, so it would never see yours. "
            "Reset its prompt under Settings → Utility agents.",
            code="utility_unavailable",
        )
    draft = {"task_title": title, "task_description": prompt, "user_prompt": written}
    return call_utility(user, IMPROVE, (task_variables(task) if task else {}) | draft, task)


def summarise(user: User, task: Task) -> UtilityCall:
    values = task_variables(task)
    if not values["conversation_history"]:
        raise Conflict("This task has no conversation to summarise yet. Start it first.", code="no_conversation")
    return call_utility(user, SUMMARISE, values, task)


def task_variables(task: Task) -> dict[str, str]:
    """The variables that a task can fill without asking git."""
    return {
        "task_title": task.title,
        "task_description": task.description,
        "branch_name": task.checkout.branch,
        "base_branch": task.checkout.base_branch,
        "workspace_path": task.checkout.path,
        "session_id": task.latest_session_id or "",
        "conversation_history": _conversation(task),
    }


def _conversation(task: Task) -> str:
    """Return the most recent part of the conversation that fits in a prompt."""
    said = task.messages.filter(type__in=(MessageType.USER, MessageType.AGENT), status__in=("", Status.SENT))
    parts: list[str] = []
    length = 0
    for speaker, text in said.order_by("-sequence").values_list("type", "text")[: MAX_MESSAGES + 1].iterator(20):
        if length > MAX_VALUE or len(parts) == MAX_MESSAGES:
            parts.append("(Earlier messages are left out.)")
            break
        parts.append(f"The {speaker}:\n{text}")
        length += len(parts[-1])
    return "\n\n".join(reversed(parts))
