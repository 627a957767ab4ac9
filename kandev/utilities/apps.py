from typing import Any

from django.apps import AppConfig
from django.db import DEFAULT_DB_ALIAS
from django.db.models.signals import post_migrate, post_save

from kandev.core.migrating import pending_migrations


class UtilitiesConfig(AppConfig):
    name = "kandev.utilities"
    verbose_name = "Utility agents"

    def ready(self) -> None:
        post_migrate.connect(_add_builtins, sender=self)
        # Every way of deleting a profile ends in this save, inside its transaction.
        post_save.connect(_unbind_if_deleted, sender="agents.AgentProfile")


def _add_builtins(using: str, **_: Any) -> None:
    from kandev.utilities.services import ensure_builtins

    if using == DEFAULT_DB_ALIAS and not pending_migrations():
        ensure_builtins()


def _unbind_if_deleted(instance: Any, **_: Any) -> None:
    from kandev.utilities.services import unbind

    if instance.deleted_at:
        unbind(instance)
