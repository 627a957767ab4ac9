"""The Django admin. Importing a section registers it."""

from kandev.admin import (
    accounts,
    agents,
    executors,
    history,
    importers,
    notifications,
    preferences,
    projects,
    review,
    sessions,
    tasks,
    usage,
    utilities,
)
from kandev.admin.site import site

__all__ = [
    "accounts",
    "agents",
    "executors",
    "history",
    "importers",
    "notifications",
    "preferences",
    "projects",
    "review",
    "sessions",
    "site",
    "tasks",
    "usage",
    "utilities",
]
