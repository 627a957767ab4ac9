"""Images that go with a prompt, or that an agent sent."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kandev.acp.content import MAX_IMAGE_BYTES, MAX_IMAGES
from kandev.errors import Invalid
from kandev.sessions.models import Attachment

if TYPE_CHECKING:
    from kandev.tasks.models import Task

__all__ = ["MAX_IMAGES", "MAX_IMAGE_BYTES", "attach", "contents", "unsaved"]

# The types that every model accepts, detected by their first bytes: a file's name and stated type can be wrong.
SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF....WEBP",
}


def attach(task: "Task", images: Sequence[bytes]) -> list[str]:
    if len(images) > MAX_IMAGES:
        raise Invalid(f"A message takes at most {MAX_IMAGES} images. Remove some.", field="images")
    return [task.attachments.create(media_type=_media_type(image), content=image).pk for image in images]


def unsaved(task_id: str, image: bytes) -> Attachment | None:
    """Return an attachment for an agent's image, or None if it is too large or of another type."""
    try:
        return Attachment(task_id=task_id, media_type=_media_type(image), content=image)
    except Invalid:
        return None


def contents(ids: Sequence[str]) -> list[tuple[str, bytes]]:
    return [
        (one.media_type, bytes(one.content)) for one in Attachment.objects.filter(pk__in=ids).order_by("created_at")
    ]


def _media_type(image: bytes) -> str:
    if len(image) > MAX_IMAGE_BYTES:
        raise Invalid(f"An image may be at most {MAX_IMAGE_BYTES // 2**20} MiB. Make it smaller.", field="images")
    for media_type, signature in SIGNATURES.items():
        if re.match(signature, image, re.DOTALL):
            return media_type
    raise Invalid("That file is not a PNG, JPEG, GIF or WebP image. Convert it, or leave it out.", field="images")
