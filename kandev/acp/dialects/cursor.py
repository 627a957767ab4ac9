"""Cursor keeps a subagent's details, its to-do list and its questions in methods of its own."""

from kandev.acp.events import PlanRequest, Question, QuestionRequest, Reply
from kandev.acp.offers import Choice
from kandev.acp.values import Json, objects, text

ASK_QUESTION, CREATE_PLAN = "cursor/ask_question", "cursor/create_plan"


def request(method: str, params: Json) -> QuestionRequest | PlanRequest:
    if method == CREATE_PLAN:
        return PlanRequest(text(params.get("name")), text(params.get("overview")), text(params.get("plan")))
    return QuestionRequest(text(params.get("title")), tuple(map(_question, objects(params.get("questions")))))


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
        Choice(option["id"], text(option.get("label")) or option["id"])
        for option in objects(item.get("options"))
        if text(option.get("id"))
    )
    return Question(text(item.get("id")), text(item.get("prompt")), options, item.get("allowMultiple") is True)
