"""A user's targets. Only their name and events can change: a new URL is a new target."""

from django.db import transaction

from kandev.accounts.models import User
from kandev.agents import env_vars
from kandev.core import records
from kandev.errors import Conflict, Invalid
from kandev.notifications import delivery
from kandev.notifications.models import Target

MAX_TARGETS = 10
MAX_URL = 2000


def find_target(user: User, target_id: str) -> Target:
    return records.find(user.notification_targets.all(), target_id)


def add_target(user: User, url: str, name: str = "", **events: bool) -> Target:
    url = url.strip()
    if len(url) > MAX_URL:
        raise Invalid(f"A URL has at most {MAX_URL:,} characters. Shorten it.", field="url")
    if problem := records.text_problem(url):
        raise Invalid(problem, field="url")
    scheme, service = delivery.describe(url)
    with transaction.atomic():
        if user.notification_targets.count() >= MAX_TARGETS:
            raise Conflict(f"You have {MAX_TARGETS} targets, which is the most. Remove one first.")
        sealed = env_vars.encrypt(url)
        return records.create(
            Target(user=user, name=name.strip() or service, scheme=scheme, sealed_url=sealed, **events)
        )


def url_of(target: Target) -> str:
    try:
        return env_vars.reveal([{"key": "url", "sealed": target.sealed_url}])["url"]
    except Conflict:
        raise Conflict("The key that encrypted this URL is gone. Remove the target and add it again.") from None
