import pytest
from django import forms
from django.apps import apps

from kandev.admin.site import site
from kandev.preferences.services import settings_of, update_settings


@pytest.fixture
def client(client, owner):
    client.force_login(owner)
    return client


def test_no_form_has_the_browsers_number_box(rf, owner):
    request = rf.get("/")
    request.user = owner
    for section in map(site.get_model_admin, [model for model in apps.get_models() if site.is_registered(model)]):
        if section.has_change_permission(request):
            for name, field in section.get_form(request).base_fields.items():
                assert not isinstance(field.widget, forms.NumberInput), (section, name)


def test_a_budget_is_saved_as_meant_or_refused(client, owner):
    update_settings(owner, task_budget_usd=9)
    address = f"/admin/preferences/usersettings/{settings_of(owner).pk}/change/"
    assert "“30-” is not a number" in client.post(address, {"task_budget_usd": "30-"}).text
    client.post(address, {"task_budget_usd": "2,50"})
    assert settings_of(owner).task_budget_usd == 2.5


def test_a_short_password_is_reported_where_it_was_chosen(client, member):
    typed = {"username": "ada", "usable_password": "true", "password1": "short", "password2": "short"}
    for address in ("/admin/accounts/user/add/", f"/admin/accounts/user/{member.pk}/password/"):
        context = client.post(address, typed).context
        assert list((context.get("adminform") or context["adminForm"]).form.errors) == ["password1"]
    assert client.get("/admin/password_change/").url == "/settings/access/"
