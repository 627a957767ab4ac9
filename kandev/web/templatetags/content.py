"""Filters for what agents say and cost."""

from typing import Any

from django import template
from django.utils.safestring import SafeString, mark_safe

from kandev.board.models import Task
from kandev.tasks.standing import LABELS, standing
from kandev.web.call_detail import CallDetail, call_detail

register = template.Library()


@register.filter
def markdown(text: str) -> SafeString:
    from kandev.web.markdown import render  # the board does not wait for the parser to load

    return mark_safe(render(text))


@register.filter
def dollars(amount: float | None) -> str:
    if amount is None:
        return "not reported"
    return f"${amount:,.2f}" if amount >= 0.01 or not amount else f"${amount:.4f}"


@register.filter
def duration(milliseconds: int) -> str:
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    if milliseconds < 59_950:
        return f"{round(milliseconds / 1000, 1):g} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


@register.filter
def readable(detail: dict[str, Any], whole: bool = False) -> CallDetail:
    return call_detail(detail, whole=whole)


@register.filter
def without_link(error: str, code: str) -> str:
    """A model refusal ends in a line with its profile's address. That is for the API: a page has a button."""
    return error.rsplit("\n", 1)[0] if code == "model_refused" else error


@register.filter
def without_output(error: str) -> str:
    """The error's own sentence, less what the agent last printed."""
    return error.partition("\n\nIts last output:")[0]


@register.filter
def standing_label(task: Task) -> str:
    return LABELS[standing(task.state, task.latest_session.state if task.latest_session else None)]
