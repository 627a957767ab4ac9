"""Filters for what agents say and cost."""

import re

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from kandev.acp.errors import LAST_OUTPUT
from kandev.sessions.models import Message
from kandev.tasks.display_state import LABELS, display_state
from kandev.tasks.models import Task
from kandev.usage.money import dollars
from kandev.web import terminal
from kandev.web.task.call_detail import CallDetail, call_detail
from kandev.web.templatetags.ui import fast_url

register = template.Library()
register.filter(dollars)


@register.filter
def markdown(text: str, task_id: str = "") -> SafeString:
    """With a task's id, links to files lead to that task's files."""
    from kandev.web.markdown import render  # the board does not wait for the parser to load

    return mark_safe(render(str(text), fast_url("task-file", task_id) if task_id else ""))


@register.filter
def terminal_output(output: str) -> SafeString:
    """What a command printed, for a `<pre>`. The page needs the style sheet `code`."""
    return mark_safe(terminal.as_html(str(output)))


@register.filter
def duration(milliseconds: int) -> str:
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    if milliseconds < 59_950:
        return f"{round(milliseconds / 1000, 1):g} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


@register.filter
def readable(message: Message, whole: bool = False) -> CallDetail:
    return call_detail(message, whole=whole)


@register.filter
def error_summary(error: str, code: str = "") -> SafeString:
    """An error's sentences, with its commands as code and without the agent's last output."""
    # A model refusal ends in a line with its profile's address. That is for the API: a page has a button.
    sentences = error.rsplit("\n", 1)[0] if code == "model_refused" else error.partition(LAST_OUTPUT)[0]
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(sentences)))


@register.filter
def last_output(error: str) -> str:
    return error.partition(LAST_OUTPUT)[2]


@register.filter
def display_state_label(task: Task) -> str:
    return LABELS[display_state(task.state, task.latest_session.ending if task.latest_session else None)]
