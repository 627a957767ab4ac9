"""Turns an agent's updates, requests and results into events."""

from collections.abc import Iterable, Sequence

from kandev.acp.calls import Calls
from kandev.acp.capabilities import MAX_CHOICES, Choice
from kandev.acp.content import block_text, images
from kandev.acp.dialects import claude, codex, cursor, opencode
from kandev.acp.events import (
    Commands,
    Event,
    Image,
    Option,
    PermissionRequest,
    Plan,
    PlanEntry,
    Text,
    TurnResult,
    Usage,
)
from kandev.acp.recent import remember
from kandev.acp.values import MAX_ITEMS, MAX_NAME, MAX_SENTENCE, Json, amount, count, fields, identifier, objects, text

MAX_OPTIONS = 50
MAX_MODELS_USED = 50


class Translator:
    """Translates the frames of one session. `child` is the id of a subagent's session, if a frame names one."""

    def __init__(self) -> None:
        self.calls = Calls()
        self._todos = cursor.Todos()
        self.failure = codex.Failure()
        self.answered_by: dict[str, None] = {}

    def begin_turn(self) -> None:
        self.calls.begin_turn()
        self.failure = codex.Failure()
        self.answered_by = {}

    def events(self, update: Json, child: str = "") -> Sequence[Event]:
        if not child and self.failure.takes(update):
            return []
        thread, new_parent = self.calls.parent(update, child)
        if not (child or thread) and (model := claude.answering_model(update) or codex.rerouted_to(update)):
            remember(self.answered_by, model, None, limit=MAX_MODELS_USED)
        event = self._event(update, child, thread)
        return [*new_parent, event] if event else new_parent

    def cursor_events(self, method: str, params: Json) -> Sequence[Event]:
        if method == cursor.TASK:
            return self.calls.add_details(text(params.get("toolCallId")), cursor.task_details(params))
        return [self._todos.updated(params)] if isinstance(params.get("todos"), list) else []

    def permission(self, params: Json, child: str = "") -> tuple[PermissionRequest, Sequence[Event]]:
        """Return the permission request, and the tool call events that it implies."""
        options = tuple(
            Option(
                item["optionId"],
                text(item.get("name"), MAX_SENTENCE) or item["optionId"],
                text(item.get("kind"), MAX_NAME),
            )
            for item in objects(params.get("options"), MAX_OPTIONS)
            if identifier(item.get("optionId"))
        )
        update = fields(params.get("toolCall")) | {"status": "pending"}
        thread, new_parent = self.calls.parent(update, child)
        owner = self.calls.owner(child, text(update.get("toolCallId")))
        call = self.calls.merge(self.calls.with_known_input(update, owner), announced=False, child=owner, thread=thread)
        return PermissionRequest(call, options), [*new_parent, call]

    def _event(self, update: Json, child: str, thread: str) -> Event | None:
        match update.get("sessionUpdate"):
            case "tool_call_update" if not child and self.calls.hold_end(update):
                return None
            case "tool_call" | "tool_call_update" as name if identifier(update.get("toolCallId")):
                return self.calls.merge(update, announced=name == "tool_call", child=child, thread=thread)
            case "agent_message_chunk" | "agent_thought_chunk" as name if thread or not child:
                if pictures := images([update.get("content")]):
                    return Image(pictures[0], thread)
                if words := block_text(update.get("content")):
                    message_id = text(update.get("messageId"), MAX_NAME)
                    return Text("agent" if name == "agent_message_chunk" else "thought", words, message_id, thread)
            case _ if thread or child:
                pass  # a subagent's plan and context are not the session's
            case "plan":
                return Plan(tuple(map(_plan_entry, objects(update.get("entries"), MAX_ITEMS))))
            case "usage_update":
                cost = fields(update.get("cost"))
                cost_usd = amount(cost.get("amount")) if cost.get("currency") == "USD" else None
                return Usage(count(update.get("used")) or 0, count(update.get("size")) or 0, cost_usd)
        return None


def _plan_entry(item: Json) -> PlanEntry:
    return PlanEntry(text(item.get("content"), MAX_SENTENCE), text(item.get("status"), MAX_NAME) or "pending")


def commands(update: Json) -> Commands:
    listed = objects(update.get("availableCommands"), MAX_CHOICES)
    named = ((text(item.get("name"), MAX_NAME).removeprefix("/"), item) for item in listed)
    return Commands(
        tuple(Choice(name, name, text(item.get("description"), MAX_SENTENCE)) for name, item in named if name)
    )


def turn_result(result: Json, agent_name: str, answered_by: Iterable[str] = ()) -> TurnResult:
    # OpenCode counts only the last of a turn's requests to the model.
    usage = {} if agent_name == opencode.NAME else fields(result.get("usage"))
    quota = fields(fields(result.get("_meta")).get("quota"))
    listed = [text(item.get("model"), MAX_NAME) for item in objects(quota.get("model_usage"), MAX_MODELS_USED)]
    models = tuple(dict.fromkeys(filter(None, [*listed, *answered_by])))
    return TurnResult(
        stop_reason=text(result.get("stopReason"), MAX_NAME) or "end_turn",
        input_tokens=_input_tokens(usage),
        output_tokens=count(usage.get("outputTokens")),
        models_used=models,
        # A turn in which the model wrote nothing, such as a slash command's, reports only side requests.
        answered_by=tuple(answered_by) or (() if usage.get("outputTokens") == 0 else models),
    )


def _input_tokens(usage: Json) -> int | None:
    """Return all input tokens, cached ones included.

    Claude Code and Codex count cached tokens apart from `inputTokens`. Gemini CLI counts them in, as its total shows.
    """
    given = count(usage.get("inputTokens"))
    if given is None or count(usage.get("totalTokens")) == given + (count(usage.get("outputTokens")) or 0):
        return given
    return given + sum(count(usage.get(name)) or 0 for name in ("cachedReadTokens", "cachedWriteTokens"))
