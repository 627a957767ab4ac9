from django.db import connection

from kandev.sessions.models import Message
from kandev.tasks.create import create_task


def test_the_first_page_of_50000_messages_is_small_and_shows_the_newest(client, owner, workspace, make_profile):
    task = create_task(
        owner, workspace_id=workspace.pk, title="Long", agent_profile_id=make_profile().pk, start_agent=True
    )
    # Plain SQL, as the ORM takes seconds over this many rows.
    own = {"type": "'agent'", "status": "''", "text": "'Line ' || n || '.'", "sequence": "sequence + n"}
    columns = [field.column for field in Message._meta.concrete_fields if not field.primary_key]
    with connection.cursor() as cursor:
        cursor.execute(
            "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 50000) "
            f"INSERT INTO {Message._meta.db_table} ({', '.join(columns)}) "
            f"SELECT {', '.join(own.get(one, one) for one in columns)} FROM {Message._meta.db_table}, numbers"
        )
    client.force_login(owner)

    page = client.get(f"/tasks/{task.pk}/").text
    assert ("Line 50000." in page, "Line 49000." in page, "Show earlier messages" in page) == (True, False, True)
    assert len(page) < 100_000
