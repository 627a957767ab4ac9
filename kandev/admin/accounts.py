from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth
from django.contrib.auth.forms import AdminPasswordChangeForm, AdminUserCreationForm, UserChangeForm
from django.http import HttpRequest

from kandev.accounts.models import ApiToken, Browser, FailedSignIn, Receipt, SignInLink, User
from kandev.accounts.passwords import NewPasswordMixin
from kandev.admin.base import NotEditable, RecordAdmin
from kandev.admin.forms import RecordForm
from kandev.admin.site import site
from kandev.projects.models import Invitation
from kandev.tasks import team


class UserForm(RecordForm, UserChangeForm):
    pass


class NewUserForm(NewPasswordMixin, AdminUserCreationForm):
    pass


class PasswordForm(NewPasswordMixin, AdminPasswordChangeForm):
    pass


@admin.register(User, site=site)
class UserAdmin(RecordAdmin, auth.UserAdmin):
    form = UserForm
    add_form = NewUserForm
    change_password_form = PasswordForm
    list_display = ["username", "email", "is_active", "is_staff", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_staff"]
    readonly_fields = ["last_login", "date_joined"]
    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name", "email", "last_login", "date_joined"]}),
        ("Permissions", {"fields": ["is_active", "is_staff", "is_superuser"]}),
        ("Single permissions in this admin", {"fields": ["user_permissions"], "classes": ["collapse"]}),
    ]

    def update(self, user: User, record: User, changes: dict[str, Any]) -> User:
        return team.update_user(user, record, changes)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj != request.user and super().has_delete_permission(request, obj)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        # A new user comes from Django's own form, which sets the password.
        return super().save_form(request, form, change) if change else form.save()


@admin.register(ApiToken, site=site)
class ApiTokenAdmin(NotEditable):
    """Deleting a token revokes it."""

    fields = list_display = ("name", "user", "created_at", "last_used_at")
    list_filter = [("user", admin.RelatedOnlyFieldListFilter)]
    search_fields = ["name", "user__username"]


@admin.register(SignInLink, site=site)
class SignInLinkAdmin(NotEditable):
    fields = list_display = ("user", "created_at", "expires_at")
    search_fields = ["user__username"]


@admin.register(FailedSignIn, site=site)
class FailedSignInAdmin(NotEditable):
    """Deleting the wrong passwords of someone who is locked out lets them try again."""

    fields = list_display = ("username", "ip_address", "failures_since_start", "attempt_time")
    search_fields = ["username", "ip_address"]


@admin.register(Browser, site=site)
class BrowserAdmin(NotEditable):
    """Deleting a browser signs it out."""

    fields = list_display = ("name", "user", "signed_in_at", "expire_date")
    list_select_related = ["user"]
    search_fields = ["user__username"]


@admin.register(Receipt, site=site)
class ReceiptAdmin(NotEditable):
    """Deleting a receipt lets its request run again."""

    fields = list_display = ("user", "created_at")
    search_fields = ["user__username"]


@admin.register(Invitation, site=site)
class InvitationAdmin(NotEditable):
    fields = list_display = ("name", "is_admin", "by", "expires_at")
    search_fields = ["name"]
