"""The question before something is deleted: a dialog, or a page of its own without JavaScript."""

from collections.abc import Callable, Sequence

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from kandev.agents.services import Dependent
from kandev.web.http import Request
from kandev.web.settings.index import settings_page


def confirm(
    request: Request,
    act: Callable[[], object],
    *,
    verb: str,
    name: str,
    consequence: str,
    back: str,
    after: str = "",
    dependents: Sequence[Dependent] = (),
) -> HttpResponse:
    """Ask on a GET and act on a POST. It asks again if the question showed no dependents and now there are some."""
    if request.method == "POST" and ("force" in request.POST or not dependents):
        act()
        messages.success(request, f"{verb}d “{name}”.")
        return redirect(after or back)
    context = {"verb": verb, "name": name, "consequence": consequence, "back": back, "dependents": dependents}
    return settings_page(request, "settings/confirm.html", context, "dialog")
