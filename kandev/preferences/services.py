"""Reading and saving a user's settings. A user who has never saved any has the defaults."""

from typing import Any

from django.db import transaction

from kandev.accounts.models import User
from kandev.core import records
from kandev.preferences.models import ProfileDefault, UserSettings


def settings_of(user: User) -> UserSettings:
    return UserSettings.objects.filter(user=user).first() or UserSettings(user=user)


def profile_default_of(user: User) -> ProfileDefault:
    stored = UserSettings.objects.filter(user=user).values_list("mcp_task_agent_profile_default", flat=True).first()
    return ProfileDefault(stored or ProfileDefault.CURRENT_TASK)


def limits_of(user: User) -> UserSettings:
    """Return the settings without loading the profile policy, which a call that names a profile must not depend on."""
    return UserSettings.objects.defer("mcp_task_agent_profile_default").filter(user=user).first() or UserSettings()


@transaction.atomic
def update_settings(user: User, **changes: Any) -> UserSettings:
    if stored := UserSettings.objects.filter(user=user).first():
        return records.update(stored, **changes)
    return records.create(UserSettings(user=user, **changes))
