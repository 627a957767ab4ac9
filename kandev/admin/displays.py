"""Stored JSON, made readable."""

import json
from collections.abc import Iterable

from django.contrib import admin
from django.utils.html import format_html, format_html_join

from kandev.agents import env_vars
from kandev.agents.models import AgentProfile, ExecutorProfile


def lines(texts: Iterable[str]) -> str:
    return format_html_join("", "<div>{}</div>", ((text,) for text in texts)) or "None"


def as_json(value: object) -> str:
    return format_html("<pre>{}</pre>", json.dumps(value, indent=2, ensure_ascii=False))


@admin.display(description="Environment variables")
def variables(profile: AgentProfile | ExecutorProfile) -> str:
    return lines(
        f"{item['key']} (secret)" if item["secret"] else f"{item['key']}={item['value']}"
        for item in env_vars.public(profile.env_vars)
    )
