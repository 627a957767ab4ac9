"""Stores the images that an agent sends."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from django.db import transaction

from kandev.runner.recorder import Recorder
from kandev.sessions import attachments
from kandev.sessions.models import Attachment, Session

IMAGES_PER_TURN = 200
BYTES_PER_TURN = 100 * 2**20


class Images:
    def __init__(self, session: Session, recorder: Recorder) -> None:
        self._session, self._recorder = session, recorder
        self._count = self._bytes = 0

    def new_turn(self) -> None:
        self._count = self._bytes = 0

    @property
    def exhausted(self) -> bool:
        """Whether an image has already been left out for the turn's bounds."""
        return self._count > IMAGES_PER_TURN or self._bytes > BYTES_PER_TURN

    def data(self, images: Sequence[bytes], stored: dict[bytes, str]) -> dict[str, Any]:
        """Store the images, and return their part of a message's data.

        `stored` has the ids that the message's images got before, by digest, and gains the new ones.
        """
        ids = []
        for image in images:
            digest = sha256(image).digest()
            if digest not in stored and not self.exhausted:
                stored[digest] = self._store(image)
            ids.append(stored.get(digest, ""))
        data = {"images": list(filter(None, ids)), "images_left_out": not all(ids)}
        return {name: value for name, value in data.items() if value}

    def _store(self, image: bytes) -> str:
        attachment = attachments.unsaved(self._session.task_id, image)
        self._count, self._bytes = self._count + 1, self._bytes + (len(image) if attachment else 0)
        if attachment is None or self.exhausted:
            return ""
        self._recorder.call(_save, self._session, attachment)
        return str(attachment.pk)


@transaction.atomic
def _save(session: Session, attachment: Attachment) -> None:
    if Session.objects.filter(pk=session.pk).exists():  # its task may have been deleted
        attachment.save(force_insert=True)
