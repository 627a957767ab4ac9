"""Publishes events, once their transaction has committed."""

from typing import Any

from django.db import transaction

from kandev.core.live import between_processes, hub


def publish(name: str, data: dict[str, Any], *, user_id: int | None = None, workspace_id: str | None = None) -> None:
    publish_all(hub.Event(name, data, user_id, workspace_id))


def publish_all(*events: hub.Event) -> None:
    def deliver() -> None:
        hub.deliver(*events)
        if between_processes.shared():
            between_processes.notify(events)

    transaction.on_commit(deliver, robust=True)
