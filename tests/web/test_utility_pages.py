import pytest

from kandev.agents.services import delete_profile
from kandev.errors import Conflict
from kandev.preferences.services import settings_of, update_settings
from kandev.sessions.models import Message, MessageType
from kandev.tasks import assist
from kandev.tasks.create import create_task
from kandev.utilities.models import Utility, UtilityCall
from kandev.utilities.services import update_utility
from tests.web.test_task_actions import Page

URL = "/settings/utility-agents/"
DEFAULT = "default_utility_agent_profile_id"
COMMIT = "builtin-commit-message"
PICKER = f"{COMMIT}-agent_profile_id"
HTMX = {"HX-Request": "true"}
SAVED = 'data-answer="saved"'


@pytest.fixture
def client(client, owner):
    client.force_login(owner)
    return client


def drawn(client, url=URL):
    return Page(client, client.get(url))


def post(page, typed, url=URL):
    return Page(page.client, page.client.post(url, page.values | typed, headers=HTMX))


def binding():
    return Utility.objects.values_list("profile_binding_state", "agent_profile_id").get(pk=COMMIT)


def test_rows_follow_the_selected_default_before_it_is_saved(client, owner, make_profile):
    profile = make_profile("Quick")
    page = post(drawn(client), {DEFAULT: profile.pk, "redraw": "live"})
    assert (page.text.count("Default (Quick)"), settings_of(owner).default_utility_agent_profile) == (8, None)
    assert SAVED in post(page, {}).text
    assert settings_of(owner).default_utility_agent_profile == profile


def test_what_is_wrong_with_the_default_is_said_once(client, owner, make_profile):
    profile = make_profile("Quick")
    assert drawn(client).text.count("cannot run") == 1
    update_settings(owner, default_utility_agent_profile_id=profile.pk)
    assert "cannot run" not in drawn(client).text
    delete_profile(owner, profile, force=True)
    assert drawn(client).text.count("was deleted") == 1


@pytest.mark.parametrize("stale", [True, False])
def test_an_unavailable_row_survives_every_save_until_it_is_repaired(client, owner, make_profile, stale):
    gone, other = make_profile("Gone"), make_profile("Other")
    update_utility(owner, Utility.objects.get(pk=COMMIT), agent_profile_id=gone.pk)
    from_before = drawn(client)
    delete_profile(owner, gone, force=True)
    if not stale:
        Utility.objects.filter(pk=COMMIT).update(agent_profile=None)
    own = f"{URL}{COMMIT}/"
    assert SAVED in post(from_before, {DEFAULT: other.pk}).text
    assert SAVED in post(drawn(client), {"builtin-pr-title-agent_profile_id": other.pk}).text
    assert SAVED in post(drawn(client, own), {"name": "Subject"}, own).text
    assert binding() == ("unconfigured", gone.pk if stale else None)
    assert ("Unavailable (was Gone)" in drawn(client).text) == stale
    assert drawn(client).values[PICKER] == "unavailable"
    assert SAVED in post(drawn(client), {PICKER: ""}).text
    assert binding() == ("inherit", None)


def test_a_member_chooses_a_default_and_changes_nothing_else(client, member, make_profile):
    profile = make_profile()
    client.force_login(member)
    post(drawn(client), {DEFAULT: profile.pk, PICKER: profile.pk})
    assert (settings_of(member).default_utility_agent_profile, binding()) == (profile, ("inherit", None))
    client.post(f"{URL}{COMMIT}/", {"name": "Mine"})
    assert Utility.objects.get(pk=COMMIT).name == "Commit message"
    for path in ("new/", f"{COMMIT}/use-default/", f"{COMMIT}/restore/", f"{COMMIT}/delete/"):
        assert client.post(URL + path).status_code == 403


def test_a_custom_utility_is_made_tried_and_deleted(client, make_profile):
    fields = {"name": "Mine", "prompt": "{{Nope}}", "agent_profile": make_profile().pk}
    assert "is not a variable" in client.post(f"{URL}new/", fields).text
    own = client.post(f"{URL}new/", fields | {"prompt": "{{UserPrompt}}"}).url
    answer = client.post(f"{own}try/", {"try-user_prompt": "@say <b>Hi</b>"}, headers=HTMX).text
    assert "&lt;b&gt;Hi" in answer
    assert "demo-cheap" in answer
    client.post(f"{own}delete/")
    assert not Utility.objects.filter(builtin=False).exists()


def test_a_builtin_is_edited_and_reset(client):
    own = f"{URL}{COMMIT}/"
    assert "Reset prompt" in post(drawn(client, own), {"prompt": "Shorter"}, own).text
    client.post(f"{own}restore/")
    assert not Utility.objects.get(pk=COMMIT).edited


def test_the_history_is_paged_and_a_member_sees_only_their_own(client, owner, member):
    for number in range(11):
        UtilityCall.objects.create(utility_id=COMMIT, user=owner, profile_name=f"P{number}", duration_ms=5)
    older = client.get(f"{URL}{COMMIT}/activity/?page=2").text
    assert (older.count("not reported"), "P0" in older) == (1, True)
    client.force_login(member)
    assert "No calls yet" in client.get(f"{URL}{COMMIT}/").text


def test_improve_needs_text_and_a_default(client, owner, make_profile):
    assert "nothing to improve" in client.post("/tasks/improve/", headers=HTMX).text
    typed = {"title": "T", "description": "@say Better"}
    assert "choose a default" in client.post("/tasks/improve/", typed, headers=HTMX).text
    update_settings(owner, default_utility_agent_profile_id=make_profile().pk)
    assert 'data-improved="Better"' in client.post("/tasks/improve/", typed, headers=HTMX).text


def test_a_summary_reads_the_newest_messages_in_order(owner, steps, make_profile, monkeypatch):
    fields = {"workflow_step_id": steps["Backlog"].pk, "title": "T", "agent_profile_id": make_profile().pk}
    with pytest.raises(Conflict, match="no conversation"):
        assist.summarise(owner, create_task(owner, **fields))
    task = create_task(owner, **fields, start_agent=True)
    for place, text in enumerate(["one", "two", "three"], 1000):
        Message.objects.create(
            task=task, session=task.latest_session, type=MessageType.AGENT, text=text, sequence=place
        )
    monkeypatch.setattr(assist, "MAX_MESSAGES", 2)
    history = assist.task_variables(task)["conversation_history"]
    assert history == "(Earlier messages are left out.)\n\nThe agent:\ntwo\n\nThe agent:\nthree"


def test_the_api_summarises_a_task(api):
    profile = api.profile("Quick")
    api.patch("/user/settings", default_utility_agent_profile_id=profile["id"])
    task = api.run(api.workspace(), profile, "@say Done")
    call = api.post(f"/tasks/{task['id']}/summarise")
    assert (call["success"], call["profile_name"], "Done" in call["response"]) == (True, "Quick", True)
