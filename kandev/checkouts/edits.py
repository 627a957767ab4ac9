"""The files that a task's agents wrote themselves. No build makes those again, wherever they are."""

from pathlib import PurePosixPath

from kandev.checkouts.models import Checkout
from kandev.sessions.models import Message, MessageType


def edited_files(checkout: Checkout) -> set[str]:
    """Return the paths in the task's folder that its agents' editing tools named."""
    calls = Message.objects.filter(task=checkout.task_id, type=MessageType.TOOL_CALL, data__kind="edit")
    paths = {PurePosixPath(path) for paths in calls.values_list("data__locations", flat=True) for path in paths or ()}
    return {str(path) for path in paths if not path.is_absolute() and ".." not in path.parts}
