"""All use of Apprise. It is imported inside the functions, so that it is loaded only if a target exists."""

import re
from typing import Any

from kandev.errors import Invalid

# Apprise can also run programs and write to this machine's desktop or syslog, and each release adds services.
SCHEMES = frozenset(
    "apprise apprises bark barks discord form forms gchat gotify gotifys hassio hassios json jsons mailto mailtos "  # noqa: SIM905
    "matrix matrixs mmost mmosts ntfy ntfys pagerduty pbul pover rocket rockets signal signals slack tgram "
    "workflow workflows xml xmls zulip".split()
)
FILE_OPTION = re.compile(r"template|pgp.*|.*file")
STATUS = re.compile(r"\berror=([1-5]\d\d)\b")


def describe(url: str) -> tuple[str, str]:
    """The scheme and the name of the service that a URL is for."""
    scheme, service = _service(url)
    return scheme, "Webhook" if scheme.removesuffix("s") in ("json", "form", "xml") else str(service.service_name)


def send(url: str, title: str, body: str) -> str:
    """Send a message.

    Return why it failed, or "". Apprise's own errors may contain the URL, so they are not returned.
    """
    from apprise import Apprise, NotifyFormat

    service = _service(url)[1]
    with Apprise(service, asset=service.asset).notify(body, title, body_format=NotifyFormat.TEXT) as result:
        if result:
            return ""
        if status := STATUS.search(" ".join(entry.message for entry in result.logs())):
            return f"The service answered with HTTP status {status[1]}. Check the URL and its token."
    return "The service could not be reached, did not answer in time, or refused the message. Check the URL."


def _service(url: str) -> tuple[str, Any]:
    from apprise import Apprise, AppriseAsset
    from apprise.plugins import url_to_dict

    unreadable = Invalid("Apprise cannot use this URL. Compare it with the examples.", field="url")
    try:
        parts = None if len(url.split()) != 1 else url_to_dict(url)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError):
        raise unreadable from None
    if not parts:
        raise unreadable
    scheme = parts["schema"]
    if scheme not in SCHEMES:
        raise Invalid(f"Kandev does not send to {scheme}://. Use one of {', '.join(sorted(SCHEMES))}.", field="url")
    if any(FILE_OPTION.fullmatch(option) for option in parts.get("qsd", {})):
        raise Invalid("This URL has an option that names a file on the server. Remove that option.", field="url")
    # A service timeout would move the call to Apprise's shared pool, which hanging receivers fill and for which Python
    # waits at exit. The timeouts for connecting and reading still apply.
    asset = AppriseAsset(app_id="Kandev", app_desc="Kandev", async_mode=False, service_timeout=0)
    service = Apprise.instantiate(parts, asset=asset)
    if service is None:
        raise unreadable
    return scheme, service
