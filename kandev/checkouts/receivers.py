"""Repairs the worktrees of a repository when its folder is changed, whichever interface changes it."""

import logging
from collections.abc import Collection
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from kandev.agents.models import ExecutorType
from kandev.checkouts import folders
from kandev.core.records import store
from kandev.errors import Refusal
from kandev.projects.models import Repository

logger = logging.getLogger(__name__)


@receiver(post_save, sender=Repository)
def repository_saved(instance: Repository, update_fields: Collection[str] | None, created: bool, **_: Any) -> None:
    if not created and (update_fields is None or "local_path" in update_fields):
        transaction.on_commit(partial(_follow_repository, instance))  # git never runs in a transaction


def _follow_repository(repository: Repository) -> None:
    for checkout in repository.checkouts.exclude(path="").select_related("task"):
        try:
            if checkout.task.executor_id == ExecutorType.LOCAL:
                store(checkout, path=repository.local_path)
            elif folders.linked_worktree(checkout):
                store(checkout, kept_reason="", kept_at=None)  # so that freeing it is tried again
        except (Refusal, OSError) as error:
            logger.warning("Could not repair the worktree of task %s: %s", checkout.task_id, error)
