from typing import Any

from django.apps import AppConfig
from django.db import DEFAULT_DB_ALIAS
from django.db.models.signals import post_migrate

from kandev.core.migrating import pending_migrations


class AgentsConfig(AppConfig):
    name = "kandev.agents"
    verbose_name = "Agents and profiles"

    def ready(self) -> None:
        post_migrate.connect(_add_builtins, sender=self)


def _add_builtins(using: str, **_: Any) -> None:
    from kandev.agents.services import ensure_builtins

    if using == DEFAULT_DB_ALIAS and not pending_migrations():
        ensure_builtins()
