"""Signing in, by password or one-time link, and out."""

import time
from typing import Any
from urllib.parse import quote, unquote

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

from kandev.accounts import credentials
from kandev.accounts.models import User

BACKEND = "django.contrib.auth.backends.ModelBackend"
LINK_USED_AT = "link_used_at"
# The page that asked for a sign-in. A one-time link is opened apart from it, and leads back there too.
NEXT_COOKIE = "kandev_next"


class PasswordForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That username and password do not match. Try again, or use a one-time link."
    }


class PasswordView(LoginView):
    template_name = "sign_in/password.html"
    form_class = PasswordForm
    redirect_authenticated_user = True

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().get(request, *args, **kwargs)
        # A script's or an image's request is redirected here too, and is no page to come back to.
        if (wanted := self.get_redirect_url()) and request.headers.get("Sec-Fetch-Dest", "document") == "document":
            _set_next_page(response, wanted)
        return response

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        _set_next_page(response, "")
        return response


by_password = PasswordView.as_view()
sign_out = login_not_required(LogoutView.as_view(next_page="sign-in", http_method_names=["post"]))


@login_not_required
@never_cache
def by_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Sign in with a one-time link. Only a POST uses it up, since chat previews and mail scanners fetch links."""
    if request.method == "POST" and (user := credentials.redeem_link(secret)):
        _sign_in(request, user)
        if not secret.startswith(credentials.PAIRING):
            request.session[LINK_USED_AT] = time.time()
        wanted = unquote(request.COOKIES.get(NEXT_COOKIE, ""))
        is_ours = url_has_allowed_host_and_scheme(wanted, request.get_host())
        response: HttpResponse = HttpResponseRedirect(wanted) if is_ours else redirect("board")
        _set_next_page(response, "")
    elif user := credentials.user_for_link(secret):
        response = render(request, "sign_in/link.html", {"invited": user})
    elif request.user.is_authenticated:
        response = redirect("board")
    else:
        response = render(request, "sign_in/spent.html", status=410)
    # This keeps the path out of Referer. “no-referrer” would also blank Origin, which fails the CSRF check.
    response["Referrer-Policy"] = "strict-origin"
    return response


def _set_next_page(response: HttpResponse, address: str) -> None:
    """Remember the page, or with "" forget it."""
    lifetime = credentials.LINK_LIFETIME if address else 0
    response.set_cookie(
        NEXT_COOKIE, quote(address), lifetime, secure=settings.BEHIND_TLS, httponly=True, samesite="Lax"
    )


def _sign_in(request: HttpRequest, user: User) -> None:
    """Sign the user in. If they are signed in already, their CSRF token stays, so that their open pages still work.

    The token changes whenever the browser gains or changes a user, which is what protects against a planted one.
    """
    if request.user == user:
        auth.user_logged_in.send(sender=User, request=request, user=user)
    else:
        auth.login(request, user, BACKEND)


def just_used_link(request: HttpRequest) -> bool:
    """Return whether the user just signed in by link, which lets them replace a forgotten password."""
    used_at: float = request.session.get(LINK_USED_AT, 0)
    return time.time() - used_at < credentials.LINK_LIFETIME.total_seconds()


def paused(request: HttpRequest, *_: object) -> HttpResponse:
    """What django-axes shows after too many wrong passwords."""
    return render(request, "sign_in/paused.html", {"minutes": settings.AXES_COOLOFF_TIME.seconds // 60}, status=429)
