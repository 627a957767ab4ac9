"""The user's password, browsers and API tokens."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from kandev.accounts.browsers import browsers_of
from kandev.accounts.credentials import digest, issue_link, issue_token
from kandev.accounts.models import SignInLink
from kandev.accounts.passwords import NewPasswordMixin
from kandev.core import records
from kandev.web.accounts import sign_in
from kandev.web.http import Request, outside_url, refusals_on
from kandev.web.settings.confirming import confirm
from kandev.web.settings.index import settings_page


class TokenForm(forms.Form):
    token_name = forms.CharField(
        label="Name of the new token",
        max_length=100,
        widget=forms.TextInput({"placeholder": "What will use it", "autocomplete": "off"}),
    )


class NewPasswordForm(NewPasswordMixin, SetPasswordForm):
    pass


class ChangePasswordForm(NewPasswordMixin, PasswordChangeForm):
    pass


@never_cache
def access(request: Request) -> HttpResponse:
    password_form = _password_form(request)
    if password_form.is_valid():
        update_session_auth_hash(request, password_form.save())
        browsers_of(request.user).exclude(pk=digest(request.session.session_key or "")).delete()
        SignInLink.objects.filter(user=request.user).delete()
        request.session.pop(sign_in.LINK_USED_AT, None)
        messages.success(request, "Your password is set. Your other browsers are signed out.")
        return redirect("access")
    context: dict[str, Any] = {"password_form": password_form, "tokens": request.user.api_tokens.all()}
    context |= {"browsers": browsers_of(request.user), "this_browser": digest(request.session.session_key or "")}
    token_form = TokenForm(request.POST if "token_name" in request.POST else None)
    if token_form.is_valid():
        with refusals_on(token_form):
            context["issued"], context["secret"] = issue_token(request.user, token_form.cleaned_data["token_name"])
            token_form = TokenForm()
    return settings_page(request, "settings/access.html", context | {"token_form": token_form}, "tokens")


def revoke_token(request: Request, token_id: str) -> HttpResponse:
    token = records.find(request.user.api_tokens.all(), token_id)
    return confirm(
        request,
        token.delete,
        verb="Revoke",
        name=token.name,
        consequence="Whatever uses this token loses access at once. This cannot be undone.",
        back=reverse("access"),
    )


def _password_form(request: Request) -> SetPasswordForm:
    needs_old = request.user.has_usable_password() and not sign_in.just_used_link(request)
    form_class = ChangePasswordForm if needs_old else NewPasswordForm
    form = form_class(request.user, request.POST if "new_password1" in request.POST else None)
    if needs_old:
        form.fields["old_password"].widget.attrs.pop("autofocus")
        form.fields["old_password"].help_text = "Forgot it? Open a link from “kandev login”, then come back here."
    return form


def revoke_browser(request: Request, browser_id: str) -> HttpResponse:
    browser = records.find(browsers_of(request.user), browser_id)
    return confirm(
        request,
        browser.delete,
        verb="Revoke",
        name=str(browser),
        consequence="It is signed out at once.",
        back=reverse("access"),
    )


@require_POST
@never_cache
def pair(request: Request) -> HttpResponse:
    import segno

    context = {}
    if address := outside_url(request):
        link = address + issue_link(request.user, pairing=True)
        context = {"link": link, "code": segno.make(link, error="m").svg_data_uri(scale=6, light="#fff")}
    return settings_page(request, "settings/pair.html", context, "dialog")
