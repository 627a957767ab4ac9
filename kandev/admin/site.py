from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView, redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.decorators import method_decorator

from kandev.errors import Forbidden


class KandevAdmin(admin.AdminSite):
    site_header = site_title = "Kandev admin"
    index_title = "Records"
    enable_nav_sidebar = False  # the lists need the width

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """Redirect to Kandev's own sign-in page, which limits password guesses and accepts one-time links."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise Forbidden("Only an admin can open this. Ask one of your admins.")
        return redirect_to_login(request.GET.get("next", reverse("admin:index")))

    def password_change(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        """Redirect to Kandev's own page, which also signs the user's other browsers out."""
        return redirect("access")

    def logout(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return LogoutView.as_view(next_page="board")(request)


site = KandevAdmin()
