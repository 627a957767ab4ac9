from kandev.tasks.create import create_task
from kandev.tasks.messaging import send_message

TITLE = "API לא עובד בכלל"


def test_titles_cards_and_messages_run_right_to_left(client, owner, workspace, make_profile):
    client.force_login(owner)
    task = create_task(owner, workspace_id=workspace.pk, title=TITLE, agent_profile_id=make_profile().pk)
    send_message(owner, task, "In <English>.\nReact هي مكتبة جيدة.")
    assert f' dir="rtl">{TITLE}</a>' in client.get("/").text
    page = client.get(task.get_absolute_url()).text
    assert f'<h1 dir="rtl">{TITLE}</h1>' in page
    assert 'In &lt;English&gt;.\n<span dir="rtl">React هي مكتبة جيدة.</span>' in page
