"""Keeps a new task from starting on a stale base unwarned. This runs git, so call it outside a transaction."""

import logging
from pathlib import Path
from threading import Thread

from django.db import DatabaseError, connections

from kandev.checkouts.bases import Base, find_base
from kandev.checkouts.models import Checkout
from kandev.checkouts.warnings import warn
from kandev.core.records import find
from kandev.errors import Refusal
from kandev.git import fetching
from kandev.git.waiting import Check

logger = logging.getLogger(__name__)


def refresh_base(checkout: Checkout, lock: Path, check: Check) -> None:
    """Warn if the base branch may be behind its remote. A clone's branch is brought up to date instead."""
    base = find_base(checkout, checkout.base_branch, lock=lock)
    if base is None:
        return
    if base.decides_start():
        _warn_of_base(checkout, base.refresh(check))
        return
    fetch = base.fetch()
    fetch.wait(fetching.WARNING_SECONDS, check)
    if not fetch.running:
        _warn_of_base(checkout, base.status(fetch).warning)
    elif checkout.task.latest_session:
        Thread(target=_warn_after_fetch, args=(checkout.pk, base, fetch), name="base-warning", daemon=True).start()


def _warn_after_fetch(checkout_id: str, base: Base, fetch: fetching.Fetch) -> None:
    fetch.wait(fetching.WAIT_SECONDS)
    try:
        if warning := base.status(fetch).warning:
            _warn_of_base(find(Checkout.objects.all(), checkout_id), warning)
    except (Refusal, DatabaseError) as error:  # the task may be gone by now
        logger.info("Gave no warning about %s: %s", base.branch, error)
    finally:
        connections.close_all()


def _warn_of_base(checkout: Checkout, warning: str) -> None:
    warn(checkout, "base_not_updated", [warning] if warning else [])
