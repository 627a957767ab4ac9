"""Makes a repeated write harmless: the first request with a key runs, and each repeat gets its answer.

A receipt is stored before the write and completed after it, since a write may run git and cannot be one transaction.
A receipt that was never completed means that the write may or may not have been made. It is never run again unasked.
"""

import base64
import json
import logging
import time
import zlib
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import DatabaseError, OperationalError, transaction
from django.http import HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from kandev.accounts.models import Receipt, User
from kandev.core.live import between_processes
from kandev.errors import Conflict, Invalid, is_disk_full

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

KEY_HEADER = "Idempotency-Key"
REPLAYED_HEADER = "Idempotent-Replayed"
MAX_KEY = 255
LIFETIME = timedelta(hours=24)
WAIT_SECONDS = 25.0
POLL_SECONDS = 0.05

logger = logging.getLogger(__name__)
# The receipts that this process could not complete, since the database refused.
_abandoned: set[str] = set()


class OutcomeUnknown(Conflict):
    code = "outcome_unknown"


@dataclass(frozen=True)
class Replay:
    """The stored response of the first request."""

    response: HttpResponse
    age: timedelta


@dataclass(frozen=True)
class Claim:
    """The right to run a request. `finish` must follow."""

    id: str
    secret: bytes

    def finish(self, response: HttpResponse | None, *, refused: bool = False) -> None:
        """Store the answer, or free the key if the request was refused. No `response` means that it crashed."""
        receipt = Receipt.objects.filter(pk=self.id)
        try:
            if response is None or response.status_code == 500:
                receipt.update(process=None)
            elif refused or response.status_code >= 400 or response.streaming:  # a download writes nothing
                receipt.delete()
            else:
                receipt.update(process=None, answer=_cipher(self.secret).encrypt(_packed(response)))
        except DatabaseError as error:  # the caller still gets the answer
            _abandoned.add(self.id)
            logger.warning("The answer to a request was not stored: %s", error)


def claim(user: User, key: str, request_digest: str, *, reusable: bool = False) -> Claim | Replay | None:
    """Claim the key, or wait for the response of the request that has already claimed it.

    A `reusable` key with different content counts as a new request, and any other reused key is refused. On a full disk
    there is no claim, and the request runs without one: it may be what frees space.
    """
    if not 0 < len(key) <= MAX_KEY:
        raise Invalid(f"{KEY_HEADER} must have 1 to {MAX_KEY} characters. Send a new UUID with each write.")
    # Neither the key nor a plain digest of the request, which may hold a password, is stored.
    name = json.dumps([user.pk, key, request_digest if reusable else ""])
    mine = Claim(_keyed("id", name).hex(), _keyed("answer", name))
    request_digest = _keyed("request", name + request_digest).hex()
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            receipt = _earlier_receipt(user, mine.id, request_digest)
        except OperationalError as error:
            if is_disk_full(error):
                return None
            raise
        if receipt is None:
            _abandoned.discard(mine.id)
            return mine
        if receipt.request_digest != request_digest:
            raise Conflict(f"This {KEY_HEADER} came with another request before. Send a new one.", code="key_reused")
        if receipt.answer is not None:
            response = _unpacked(_cipher(mine.secret).decrypt(bytes(receipt.answer)))
            return Replay(response, timezone.now() - receipt.created_at)
        if receipt.pk in _abandoned or receipt.process not in {between_processes.NUMBER, *between_processes.living()}:
            raise OutcomeUnknown(
                "Kandev was interrupted when this was first sent, so it may or may not have been done. "
                "Check that before you send it again."
            )
        if time.monotonic() > deadline:
            raise Conflict("Kandev is still working on this. Wait a moment, then try again.", code="in_progress")
        time.sleep(POLL_SECONDS)


def _earlier_receipt(user: User, pk: str, request_digest: str) -> Receipt | None:
    """Return the receipt that another request stored. If there is none, store a new one and return None."""
    expired = timezone.now() - LIFETIME
    if found := Receipt.objects.filter(pk=pk, created_at__gte=expired).first():
        return found
    fields = {"user": user, "request_digest": request_digest, "process": between_processes.NUMBER}
    with transaction.atomic():
        Receipt.objects.filter(created_at__lt=expired).delete()
        receipt, created = Receipt.objects.get_or_create(pk=pk, defaults=fields)
    return None if created else receipt


def _keyed(purpose: str, text: str) -> bytes:
    return salted_hmac(f"receipt {purpose}", text, secret=settings.SECRETS_KEY, algorithm="sha256").digest()


def _cipher(secret: bytes) -> "Fernet":
    from cryptography.fernet import Fernet  # the first page does not wait for it

    return Fernet(base64.urlsafe_b64encode(secret))


def _packed(response: HttpResponse) -> bytes:
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    head = json.dumps([response.status_code, dict(response.items()), cookies])
    return zlib.compress(head.encode() + b"\n" + response.content)


def _unpacked(packed: bytes) -> HttpResponse:
    head, _, body = zlib.decompress(packed).partition(b"\n")
    status, headers, cookies = json.loads(head)
    kind = partial(HttpResponseRedirect, headers["Location"]) if "Location" in headers else HttpResponse
    response: HttpResponse = kind(content=body, status=status, headers=headers | {REPLAYED_HEADER: "true"})
    for cookie in cookies:
        response.cookies.load(cookie)
    return response
