"""The parts of a subagent's card that are loaded on demand."""

from django.http import HttpResponse

from kandev.core.records import find
from kandev.sessions.models import Message, MessageType
from kandev.web.http import Request, page
from kandev.web.task.call_detail import SHOWN_CHARACTERS
from kandev.web.task.conversation import newest_that_fit

SHOWN_STEPS = 50


def subagent(request: Request, message_id: int) -> HttpResponse:
    """Render one `part` of a subagent's card, cut short so that it can reload often, or a full page."""
    card = find(Message.objects.visible_to(request.user).filter(type=MessageType.SUBAGENT), message_id)
    part = request.GET.get("part", "")
    steps = Message.objects.filter(session_id=card.session_id, thread=card.data["key"]).defer("detail")
    result = card.detail["output"]
    if part == "steps":
        shown = newest_that_fit(list(steps.reverse()[:SHOWN_STEPS]))
        context = {"steps": shown, "cut": len(shown) < card.data["steps"]}
    elif part == "result":
        context = {"result": result[:SHOWN_CHARACTERS], "cut": len(result) > SHOWN_CHARACTERS}
    else:
        context = {"steps": steps, "result": result, "prompt": card.data["subagent"]["prompt"]}
    return page(request, "task/messages/subagent_page.html", context | {"card": card}, "parts")
