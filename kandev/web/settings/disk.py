"""Disk: what tasks hold, and freeing a task's folder."""

from contextlib import suppress

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.urls import reverse

from kandev.core import disk as data_disk
from kandev.errors import Conflict, Refusal
from kandev.preferences.services import settings_of
from kandev.tasks import freeing, holdings
from kandev.web.http import Request, go, page, refused
from kandev.web.settings.index import settings_page
from kandev.web.task.links import visible_task

PAGE_SIZE = 50


def disk(request: Request) -> HttpResponse:
    sizes = holdings.sizes_for(request.user)
    sheet = Paginator(list(sizes.by_checkout), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "sizes": sizes,
        "sheet": sheet,
        "rows": holdings.holdings(sizes, sheet),
        "space": data_disk.space(),
        "frees_merged": settings_of(request.user).free_merged_folders,
    }
    return settings_page(request, "settings/disk.html", context, "holdings")


def free_folder(request: Request, task_id: str) -> HttpResponse:
    task, problem, left_out = visible_task(request, task_id), None, []
    if request.method == "POST":
        try:
            freeing.free_task(task, seen=request.POST.get("seen", ""))
        except Conflict as refusal:
            problem = refusal
        else:
            messages.success(request, f"Freed the folder of “{task}”.")
            return go(request, reverse("disk"))
    with suppress(Refusal, OSError):  # freeing then keeps the folder, and says why
        left_out = freeing.left_out_of(task)
    context = {"task": task, "left_out": left_out, "seen": freeing.free_version(left_out), "problem": problem}
    response = page(request, "settings/free_folder.html", context, "dialog")
    return refused(response, problem.code) if problem else response
