"""How an outside MCP client connects."""

import json
import shlex

from django.conf import settings
from django.http import HttpResponse
from django.views.decorators.cache import never_cache

from kandev.accounts.credentials import issue_token
from kandev.web.http import Request, refusals_on
from kandev.web.settings.access import TokenForm
from kandev.web.settings.index import settings_page


@never_cache
def connect(request: Request) -> HttpResponse:
    form = TokenForm(request.POST if request.method == "POST" else None, initial={"token_name": "MCP client"})
    secret = ""
    if form.is_valid():
        with refusals_on(form):
            _, secret = issue_token(request.user, form.cleaned_data["token_name"])
    url = f"{settings.PUBLIC_URL}/mcp" if settings.PUBLIC_URL else request.build_absolute_uri("/mcp")
    context = {"form": form, "secret": secret, "url": url, "clients": _clients(url, secret or "TOKEN")}
    return settings_page(request, "settings/connect.html", context, "connect")


def _clients(url: str, token: str) -> list[tuple[str, str, str]]:
    """Return each MCP client's name, a hint, and the text to copy."""
    address, bearer = shlex.quote(url), f"Bearer {token}"
    server = {"type": "http", "url": url, "headers": {"Authorization": bearer}}
    return [
        (
            "Claude Code",
            "",
            f'claude mcp add --scope user --transport http kandev {address} --header "Authorization: {bearer}"',
        ),
        (
            "Codex",
            "Codex reads the variable each time it starts, so put the first line in your shell’s profile too.",
            f"export KANDEV_TOKEN={token}\ncodex mcp add kandev --url {address} --bearer-token-env-var KANDEV_TOKEN",
        ),
        ("OpenCode", "", f'opencode mcp add kandev --url {address} --header "Authorization={bearer}"'),
        (
            "Other clients",
            "Many take this JSON in their MCP settings.",
            json.dumps({"mcpServers": {"kandev": server}}, indent=2),
        ),
    ]
