"""Tags that every template has."""

from datetime import datetime, timedelta
from functools import cache
from html import escape
from typing import Any
from urllib.parse import quote

from django import template
from django.conf import settings
from django.forms.utils import flatatt
from django.http import HttpRequest
from django.template.defaulttags import CsrfTokenNode
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince

from kandev.web.icons import ICONS
from kandev.web.styles import sheets

register = template.Library()


@register.simple_tag(takes_context=True)
def post_tokens(context: template.Context) -> SafeString:
    """The hidden fields that every POST form needs."""
    return mark_safe(CsrfTokenNode().render(context))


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
def select_options(groups: list[tuple[str | None, list[dict[str, Any]], int]]) -> SafeString:
    parts = []
    for group, options, _ in groups:
        tags = "".join(
            f'\n  <option value="{escape(str(one["value"]))}"{flatatt(one["attrs"]) if one["attrs"] else ""}>'
            f"{escape(str(one['label']))}</option>"
            for one in options
        )
        parts.append(f'<optgroup label="{escape(str(group))}">{tags}</optgroup>' if group else tags)
    return mark_safe("".join(parts))


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{}"/></svg>', ICONS[name])


@register.simple_tag
@cache
def logo() -> SafeString:
    return mark_safe((settings.ASSETS_DIR / "static" / "favicon.svg").read_text(encoding="utf-8"))


@register.filter
def ago(moment: datetime) -> str:
    return "just now" if timezone.now() - moment < timedelta(minutes=1) else f"{timesince(moment, depth=1)} ago"
