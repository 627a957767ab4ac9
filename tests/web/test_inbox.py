from kandev.board.models import Task, TaskState
from kandev.conversations.models import Session
from kandev.launch.model_rule import ModelDecision
from kandev.runner.claims import claim_turns
from kandev.runner.launches import record_model
from kandev.tasks.create import create_task
from kandev.web import inbox


def test_the_inbox_takes_a_fixed_number_of_queries(
    client, owner, workspace, make_profile, monkeypatch, django_assert_num_queries
):
    client.force_login(owner)
    # The session, the user, the ids and the count in the header.
    with django_assert_num_queries(4):
        assert client.get("/inbox/").context["groups"] == []

    monkeypatch.setattr(inbox, "SHOWN", 2)
    profile = make_profile("Careful")
    for title in "ABCD":
        task = create_task(owner, workspace_id=workspace.pk, title=title, agent_profile_id=profile.pk)
        task.latest_session = Session.objects.create(task=task, agent_profile=profile)
        task.save()
    Task.objects.update(state=TaskState.FAILED)
    Task.objects.filter(title="B").update(state=TaskState.NEEDS_INPUT)
    # Those, the tasks and their requests.
    with django_assert_num_queries(6):
        groups = client.get("/inbox/").context["groups"]
    shown = [([task.title for task, *_ in group["items"]], group["more"]) for group in groups]
    assert shown == [(["B"], False), (["A", "C"], True)]


def test_a_model_refusal_is_shown_whole_but_for_its_address(client, owner, workspace, make_profile):
    client.force_login(owner)
    task = create_task(
        owner, workspace_id=workspace.pk, title="A", agent_profile_id=make_profile().pk, start_agent=True
    )
    [claim] = claim_turns()
    record_model(claim, ModelDecision("refused", "gone", ""), "The agent said: no\nsuch model. Change the model.")
    for url in ("/inbox/", task.get_absolute_url()):
        assert "no\nsuch model. Change the model.</p>" in client.get(url).text
