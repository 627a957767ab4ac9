import pytest

from kandev.tasks import team


@pytest.mark.parametrize("again", ["short", "other"])
def test_a_short_password_is_reported_where_it_was_chosen(client, owner, again):
    _, link = team.invite(owner, name="Ada", workspaces=[], is_admin=False)
    joining = client.post(link, {"username": "ada", "password1": "short", "password2": again}).context["form"]
    client.force_login(owner)
    setting = client.post("/settings/access/", {"new_password1": "short", "new_password2": again})
    for form, name in ((joining, "password"), (setting.context["password_form"], "new_password")):
        assert form.has_error(f"{name}1", "password_too_short")
        assert form.has_error(f"{name}2") == (again != "short")
