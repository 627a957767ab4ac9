"""Sends the outbox. Each target has at most one message in flight, on a daemon thread."""

import asyncio
import logging
import threading
from contextlib import suppress
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from kandev.core.address import public_url
from kandev.core.live import hub
from kandev.core.threads import in_thread
from kandev.errors import Refusal
from kandev.notifications import delivery, outbox, targets
from kandev.notifications.models import TEST, Notification, Target

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 10
RETRY_AFTER = (timedelta(seconds=30), timedelta(minutes=5))
# A message whose runner died while sending it is due again after this long.
LEASE = timedelta(minutes=2)
# Older messages are dropped as out of date. This also bounds the backlog for a dead receiver.
KEEP = timedelta(hours=1)


async def send_notifications() -> None:
    loop, wake = asyncio.get_running_loop(), asyncio.Event()
    busy: set[str] = set()

    def hear(event: hub.Event) -> None:
        if event.name == outbox.QUEUED:
            wake.set()

    def release(target_id: str) -> None:
        busy.remove(target_id)
        wake.set()

    def work(notification: Notification) -> None:
        try:
            attempt(notification)
        finally:
            connection.close()
            with suppress(RuntimeError):  # the server has stopped meanwhile
                loop.call_soon_threadsafe(release, notification.target_id)

    with hub.listening(hear):
        while True:
            wake.clear()
            try:
                for notification in await in_thread(claim_due, set(busy)):
                    threading.Thread(target=work, args=[notification], name="notification", daemon=True).start()
                    busy.add(notification.target_id)
            except Exception:
                logger.exception("Could not claim the notifications that are due")
            with suppress(TimeoutError):
                async with asyncio.timeout(SWEEP_SECONDS):
                    await wake.wait()


def claim_due(busy: set[str]) -> list[Notification]:
    """The oldest due message of each target that is not busy."""
    now = timezone.now()
    old = Notification.objects.filter(created_at__lt=now - KEEP)
    if old.exists():  # looking takes no write lock
        old.delete()
    due = Notification.objects.filter(due_at__lte=now).exclude(target__in=busy).select_related("target")
    oldest = {notification.target_id: notification for notification in due.reverse()}
    return [notification for notification in oldest.values() if claim(notification)]


def claim(notification: Notification) -> bool:
    """Claim the message with a conditional update, which succeeds for only one runner."""
    as_read = Notification.objects.filter(pk=notification.pk, attempts=notification.attempts, due_at__isnull=False)
    notification.attempts += 1
    return bool(as_read.update(attempts=notification.attempts, due_at=timezone.now() + LEASE))


def attempt(notification: Notification) -> None:
    error = _deliver(notification)
    now = timezone.now()
    again = error and notification.kind != TEST and notification.attempts <= len(RETRY_AFTER)
    due_at = now + RETRY_AFTER[notification.attempts - 1] if again else None
    target = Target.objects.filter(pk=notification.target_id)
    with transaction.atomic():
        Notification.objects.filter(pk=notification.pk, attempts=notification.attempts).update(due_at=due_at)
        if error:
            target.update(last_error=error, last_error_at=now)
        else:
            target.update(last_error="", last_error_at=None, last_sent_at=now)


def _deliver(notification: Notification) -> str:
    body = f"{notification.text}\n{public_url()}{notification.path}"
    try:
        return delivery.send(targets.url_of(notification.target), notification.title, body)
    except Refusal as refusal:
        return refusal.message
    except Exception as error:  # its text may hold the URL, so it is neither logged nor shown
        return f"Apprise failed with {type(error).__name__}. Check the URL."
