"""Joining by an invitation's link."""

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from kandev.accounts.models import User
from kandev.accounts.passwords import NewPasswordMixin
from kandev.history import origin
from kandev.tasks import team
from kandev.web.accounts.sign_in import BACKEND
from kandev.web.http import refusals_on


class JoinForm(NewPasswordMixin, UserCreationForm):
    class Meta(UserCreationForm.Meta):
        model = User
        help_texts = {"username": "Letters, digits and @ . + - _"}


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = team.invitation_for(secret)
    form = JoinForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form), origin.amended(user_name=form.instance.get_username):
            auth.login(request, team.accept(secret, form.save(commit=False)), BACKEND)
            return redirect("board")
    response = render(request, "sign_in/invitation.html", {"form": form, "invitation": invitation})
    response["Referrer-Policy"] = "strict-origin"
    return response
