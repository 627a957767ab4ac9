"""Signing in, by password or one-time link, and out."""

import time

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from kandev.accounts import credentials

BACKEND = "django.contrib.auth.backends.ModelBackend"
LINK_USED_AT = "link_used_at"


class PasswordForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That username and password do not match. Try again, or use a one-time link."
    }


by_password = LoginView.as_view(
    template_name="sign_in/password.html", form_class=PasswordForm, redirect_authenticated_user=True
)
sign_out = login_not_required(LogoutView.as_view(next_page="sign-in", http_method_names=["post"]))


@login_not_required
@never_cache
def by_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Sign in with a one-time link. Only a POST uses it up, since chat previews and mail scanners fetch links."""
    if request.method == "POST" and (user := credentials.redeem_link(secret)):
        auth.login(request, user, BACKEND)
        if not secret.startswith(credentials.PAIRING):
            request.session[LINK_USED_AT] = time.time()
        response: HttpResponse = redirect("board")
    elif user := credentials.user_for_link(secret):
        response = render(request, "sign_in/link.html", {"invited": user})
    elif request.user.is_authenticated:
        response = redirect("board")
    else:
        response = render(request, "sign_in/spent.html", status=410)
    # This keeps the path out of Referer. “no-referrer” would also blank Origin, which fails the CSRF check.
    response["Referrer-Policy"] = "strict-origin"
    return response


def just_used_link(request: HttpRequest) -> bool:
    """Return whether the user just signed in by link, which lets them replace a forgotten password."""
    used_at: float = request.session.get(LINK_USED_AT, 0)
    return time.time() - used_at < credentials.LINK_LIFETIME.total_seconds()


def paused(request: HttpRequest, *_: object) -> HttpResponse:
    """What django-axes shows after too many wrong passwords."""
    return render(request, "sign_in/paused.html", {"minutes": settings.AXES_COOLOFF_TIME.seconds // 60}, status=429)
