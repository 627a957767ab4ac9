"""Tags that every template has."""

from datetime import datetime, timedelta
from functools import cache
from html import escape
from typing import Any

from django import template
from django.conf import settings
from django.forms.utils import flatatt
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince

from kandev.web.icons import ICONS
from kandev.web.styles import sheets

register = template.Library()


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
