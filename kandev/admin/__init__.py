"""The Django admin. Importing a section registers it."""

from kandev.admin import (
    accounts,
    board,
    conversations,
    executors,
    history,
    importers,
    notifications,
    preferences,
    profiles,
    review,
    spending,
    tasks,
    utilities,
)
from kandev.admin.site import site

__all__ = [
    "accounts",
    "board",
    "conversations",
    "executors",
    "history",
    "importers",
    "notifications",
    "preferences",
    "profiles",
    "review",
    "site",
    "spending",
    "tasks",
    "utilities",
]
