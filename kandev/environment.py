"""The user's own environment, for the hooks, scripts and agents that Kandev starts."""

import os
from functools import cache

import psutil

SETTINGS = "DJANGO_SETTINGS_MODULE"
# Kandev and Django set the first two in this process. Python sets the third where the locale is “C”.
OVERWRITTEN = (SETTINGS, "TZ", "LC_CTYPE")
# Set by a hook or a wrapper around Kandev, these would point every git command at another repository.
GIT_REDIRECTS = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)


def user_environment() -> dict[str, str]:
    """Return the variables that Kandev was started with, apart from its own settings."""
    left_out = {*OVERWRITTEN, *GIT_REDIRECTS}
    kept = {key: value for key, value in os.environ.items() if key not in left_out and not key.startswith("KANDEV_")}
    return kept | _original_values()


@cache
def _original_values() -> dict[str, str]:
    at_start = psutil.Process().environ()  # the system's copy, which later changes do not reach
    if at_start.get(SETTINGS) == os.environ.get(SETTINGS):  # it names Kandev's, not those of the user's project
        at_start.pop(SETTINGS, None)
    return {key: at_start[key] for key in OVERWRITTEN if key in at_start}
