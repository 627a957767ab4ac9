"""Django's session store, with keys stored hashed and each session tied to its user, so that it can be revoked."""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends import db
from django.db.models import QuerySet
from django.utils import timezone

from kandev.accounts.credentials import digest
from kandev.accounts.models import Browser, User

NAME = "browser"
BROWSERS = {
    "Edg": "Edge",
    "Firefox": "Firefox",
    "FxiOS": "Firefox",
    "CriOS": "Chrome",
    "Chrome": "Chrome",
    "Safari": "Safari",
}
SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "Windows": "Windows",
    "Mac OS": "Mac",
    "Linux": "Linux",
}


class SessionStore(db.SessionStore):
    @classmethod
    def get_model_class(cls) -> type[Browser]:
        return Browser

    def load(self) -> dict[str, Any]:
        stored = Browser.objects.filter(pk=digest(self.session_key or ""), expire_date__gt=timezone.now()).first()
        if stored is None:
            self._session_key = None
        return self.decode(stored.session_data) if stored else {}

    def exists(self, session_key: str) -> bool:
        return super().exists(digest(session_key))

    def delete(self, session_key: str | None = None) -> None:
        if key := session_key or self.session_key:
            super().delete(digest(key))

    def create_model_instance(self, data: dict[str, Any]) -> Browser:
        browser: Any = super().create_model_instance(data)
        browser.session_key, browser.user_id, browser.name = (
            digest(browser.session_key),
            data.get(SESSION_KEY),
            data.get(NAME, ""),
        )
        browser.signed_in_at = data.get("signed_in_at")
        return browser  # type: ignore[no-any-return]


def note_sign_in(request: Any, user: User, **_: Any) -> None:
    agent = request.META.get("HTTP_USER_AGENT", "")
    browser, system = (
        next((name for mark, name in known.items() if mark in agent), "") for known in (BROWSERS, SYSTEMS)
    )
    request.session[NAME] = " on ".join(filter(None, [browser or "A browser", system]))
    request.session["signed_in_at"] = timezone.now().isoformat()
    SessionStore.clear_expired()


def browsers_of(user: User) -> QuerySet[Browser]:
    return Browser.objects.filter(user=user, expire_date__gt=timezone.now()).order_by("-signed_in_at")
