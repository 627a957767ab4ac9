"""The optional `Idempotency-Key` header, on every write."""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse

from kandev.accounts import receipts
from kandev.api.auth import Token
from kandev.api.errors import error
from kandev.errors import Refusal, Unavailable

WRITES = ("POST", "PUT", "PATCH", "DELETE")

View = Callable[..., HttpResponse]


def idempotent(view: View) -> View:
    @wraps(view)
    def wrapped(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            claim = _claim(request)
        except (Refusal, OperationalError) as cause:
            refusal = cause if isinstance(cause, Refusal) else Unavailable(cause)
            return error(refusal.status, refusal.code, refusal.message)
        if isinstance(claim, receipts.Replay):
            return claim.response
        response = None
        try:
            response = view(request, **arguments)
        finally:
            if claim:
                claim.finish(response)
        return response

    return wrapped


def _claim(request: HttpRequest) -> receipts.Claim | receipts.Replay | None:
    key = request.headers.get(receipts.KEY_HEADER)
    if key is None or request.method not in WRITES or not (user := Token()(request)):
        return None
    sent = f"{request.method} {request.get_full_path()}\n".encode() + request.body
    return receipts.claim(user, key, hashlib.sha256(sent).hexdigest())
