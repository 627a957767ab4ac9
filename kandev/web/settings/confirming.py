"""The question before something is deleted: a dialog, or a page of its own without JavaScript."""

from collections.abc import Callable, Sequence

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from kandev.agents.services import Dependent
from kandev.core.versions import version_of
from kandev.web.http import Request, refused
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
    """Ask on a GET and act on a POST. Ask again if the dependents have changed since they were listed."""
    version = version_of(*sorted((item.kind, item.id) for item in dependents))
    # A request that names no version has been shown no dependents.
    if request.method == "POST" and request.POST.get("seen", version_of()) == version:
        act()
        messages.success(request, f"{verb}d “{name}”.")
        return redirect(after or back)
    context = {"verb": verb, "name": name, "consequence": consequence, "back": back, "dependents": dependents}
    changed = request.method == "POST"
    response = settings_page(
        request, "settings/confirm.html", context | {"seen": version, "changed": changed}, "dialog"
    )
    return refused(response, "changed") if changed else response
