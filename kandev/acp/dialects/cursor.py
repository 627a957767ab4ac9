"""Cursor keeps a subagent's details, its to-do list and its questions in methods of its own."""

from kandev.acp.capabilities import Choice
from kandev.acp.events import Plan, PlanEntry, PlanRequest, Question, QuestionRequest, Reply, Subagent, ToolCall
from kandev.acp.values import MAX_ITEMS, MAX_NAME, MAX_SENTENCE, Json, count, fields, identifier, objects, text

ASK_QUESTION, CREATE_PLAN = "cursor/ask_question", "cursor/create_plan"
TASK, UPDATE_TODOS = "cursor/task", "cursor/update_todos"
MAX_QUESTIONS = 50
MAX_OPTIONS = 100
MAX_QUESTION = 20_000


def is_subagent(call: ToolCall, update: Json) -> bool:
    return call.input.get("_toolName") == "task"


def details(call: ToolCall, update: Json) -> Subagent:
    output = fields(update.get("rawOutput"))
    is_async = call.status == "completed" and output.get("isBackground") is True
    return task_details(call.input).filled(Subagent(duration_ms=count(output.get("durationMs")), is_async=is_async))


def task_details(params: Json) -> Subagent:
    return Subagent(
        description=text(params.get("description")),
        prompt=text(params.get("prompt")),
        subagent_type=text(params.get("subagentType")),
        model=text(params.get("model")),
        agent_id=text(params.get("agentId")),
        duration_ms=count(params.get("durationMs")),
    )


class Todos:
    def __init__(self) -> None:
        self._entries: dict[object, PlanEntry] = {}

    def updated(self, params: Json) -> Plan:
        entries = self._entries if params.get("merge") is True else {}
        for todo in objects(params.get("todos")):
            key = identifier(todo.get("id")) or object()
            old = entries.get(key, PlanEntry("", "pending"))
            if content := text(todo.get("content"), MAX_SENTENCE) or old.content:
                entries[key] = PlanEntry(content, text(todo.get("status"), MAX_NAME) or old.status)
        self._entries = dict(list(entries.items())[-MAX_ITEMS:])
        return Plan(tuple(self._entries.values()))


def request(method: str, params: Json) -> QuestionRequest | PlanRequest:
    if method == CREATE_PLAN:
        return PlanRequest(text(params.get("name")), text(params.get("overview")), text(params.get("plan")))
    return QuestionRequest(
        text(params.get("title")), tuple(map(_question, objects(params.get("questions"), MAX_QUESTIONS)))
    )


def outcome(asked: QuestionRequest | PlanRequest, reply: Reply | None) -> Json:
    possible = ("accepted", "rejected") if isinstance(asked, PlanRequest) else ("answered", "skipped")
    if reply is None or reply.outcome not in possible:
        return {"outcome": "cancelled"}
    if reply.outcome != "answered":
        return {"outcome": reply.outcome}
    answers = [{"questionId": id, "selectedOptionIds": list(chosen)} for id, chosen in reply.selected.items()]
    return {"outcome": "answered", "answers": answers}


def _question(item: Json) -> Question:
    options = tuple(
        Choice(option["id"], text(option.get("label"), MAX_SENTENCE) or option["id"])
        for option in objects(item.get("options"), MAX_OPTIONS)
        if identifier(option.get("id"))
    )
    return Question(
        identifier(item.get("id")), text(item.get("prompt"), MAX_QUESTION), options, item.get("allowMultiple") is True
    )
