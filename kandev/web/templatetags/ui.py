"""Tags that every template has."""

import secrets
from datetime import datetime, timedelta
from functools import cache
from html import escape
from urllib.parse import quote

from django import template
from django.conf import settings
from django.http import HttpRequest
from django.template.defaulttags import CsrfTokenNode
from django.urls import reverse
from django.utils import timezone
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince

from kandev import control_characters
from kandev.web import direction
from kandev.web.icons import ICONS
from kandev.web.idempotency import KEY_FIELD
from kandev.web.styles import sheets

register = template.Library()


@register.simple_tag(takes_context=True)
def post_tokens(context: template.Context) -> SafeString:
    """The hidden fields that every POST form needs: the CSRF token, and the key that makes a repeat harmless."""
    # `data-keep`: a live update between two taps must not change the key.
    key = '<input type="hidden" name="{}" value="{}" autocomplete="off" data-keep="value">'
    return mark_safe(CsrfTokenNode().render(context)) + format_html(key, KEY_FIELD, secrets.token_urlsafe(12))


@register.simple_tag
def fast_url(name: str, pk: str) -> str:
    """`{% url name pk %}` for long loops: the name is reversed once, and each row only fills in its id."""
    return _url_pattern(name).replace("PK", quote(pk))


@cache
def _url_pattern(name: str) -> str:
    return reverse(name, args=["PK"])


@register.simple_tag
def api_url(path: str) -> str:
    """An address in the API. Its URLconf is not reversed, since loading it would make the first page wait."""
    return f"/api/v1/{path}"


@register.filter
def is_under(request: HttpRequest, url_name: str) -> bool:
    """Whether the request is for the named page or one below it."""
    return bool(request) and request.path.startswith(reverse(url_name))


@register.simple_tag
def css(*names: str) -> SafeString:
    return mark_safe("".join(f"<style>{sheets()[name]}</style>" for name in names))


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{}"/></svg>', ICONS[name])


@register.simple_tag
@cache
def logo() -> SafeString:
    return mark_safe((settings.ASSETS_DIR / "static" / "favicon.svg").read_text(encoding="utf-8"))


@register.filter
def show_controls(text: object) -> SafeString:
    """Show control characters in text that a person approves. Apply it after `markdown`, which decodes `&#x202E;`."""
    html = conditional_escape(text)  # type: ignore[arg-type]
    return mark_safe(
        control_characters.PATTERN.sub(lambda found: escape(control_characters.show_controls(found[0])), html)
    )


@register.filter
def dir_attribute(text: object) -> SafeString:
    """For the element around a title: `<h1{{ title|dir_attribute }}>`. Empty unless the text runs right to left."""
    return mark_safe(' dir="rtl"' if direction.direction(str(text)) == "rtl" else "")


@register.filter
def directed_lines(text: object) -> SafeString:
    """Text of several lines, each of which runs its own way."""
    return mark_safe(direction.lines_as_html(str(text)))


@register.filter
def ago(when: datetime) -> str:
    return "just now" if timezone.now() - when < timedelta(minutes=1) else f"{timesince(when, depth=1)} ago"
