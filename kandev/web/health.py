"""Whether Kandev can work, for monitors and for the top of every page."""

from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse

from kandev.core import disk
from kandev.errors import FREE_SPACE, DiskFull


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    if problem := disk.space().problem:
        return JsonResponse({"status": DiskFull.code, "error": problem}, status=DiskFull.status)
    return JsonResponse({"status": "ok"})


def full_disk(request: HttpRequest) -> dict[str, Any]:
    """The context of `full_disk.html`. The disk is asked only by a template that shows it."""

    def read() -> dict[str, Any]:
        problem = disk.space().problem
        return {"problem": problem, "advice": FREE_SPACE, "folder": settings.DATA_DIR} if problem else {}

    return {"full_disk": read}
