import csv
import io
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from kandev.sessions.models import Turn
from kandev.usage import report_csv
from kandev.usage.report import report, scope_for
from kandev.utilities.models import UtilityCall


def spend(user, ago=0, turns=1, model="small", **fields):
    defaults = {"title": "Fix", "profile_name": "Cheap", "effective_model": model, "outcome": "completed"}
    day, source_id = timezone.localdate() - timedelta(ago), Turn.objects.count()
    for _ in range(turns):
        Turn.objects.create(user=user, day=day, source_id=source_id, **defaults | fields)


def exported(client):
    return list(csv.DictReader(io.StringIO(client.get("/usage/export/").getvalue().decode(), newline="")))


def test_totals_cover_the_period_and_leave_out_what_was_not_reported(owner):
    spend(owner, cost_usd=3, input_tokens=10, output_tokens=5)
    spend(owner, ago=6, cost_usd=1, agent_made=True)
    spend(owner, ago=7, cost_usd=100)
    spend(owner, profile_name="Silent", turns=4)
    found = report(scope_for(owner, "7", ""))
    assert (found.total.cost_usd, found.total.tokens, found.total.agent_made_share) == (4, 15, 0.25)
    assert (found.total.turns, found.total.turns_without_cost, found.total.turns_without_tokens) == (6, 4, 5)
    assert [(one.name, one.cost_usd) for one in found.profiles] == [("Cheap", 4), ("Silent", None)]
    assert report(scope_for(owner, "all", "")).total.cost_usd == 104


def test_unreported_cost_is_never_shown_as_nothing(client, owner):
    spend(owner, turns=4)
    client.force_login(owner)
    text = client.get("/usage/").text
    assert "no cost for 4 turns" in text
    assert "$0" not in text
    assert exported(client)[0]["cost_usd"] == ""


def test_a_member_sees_only_their_own(client, owner, member):
    spend(owner, title="Private", cost_usd=1)
    spend(member, title="Mine", cost_usd=2)
    UtilityCall.objects.create(user=owner, utility_name="Private", model_outcome="refused")
    UtilityCall.objects.create(user=member, utility_name="Summary", model_outcome="fallback")
    client.force_login(member)
    text = client.get("/usage/", {"user": owner.username}, follow=True).text
    assert "Only an admin" in text
    assert "1 fallback and 0 refusals" in text
    assert "Private" not in text
    assert [row["title"] for row in exported(client)] == ["Mine"]
    assert report(scope_for(owner, "30", "member")).total.cost_usd == 2


@pytest.mark.parametrize(("query", "said"), [("period=8", "Choose 7, 30"), ("user=nobody", "No user has that name")])
def test_a_wrong_address_is_explained(client, owner, query, said):
    client.force_login(owner)
    assert said in client.get(f"/usage/?{query}", follow=True).text


def test_exported_text_cannot_become_a_formula(client, owner, monkeypatch):
    monkeypatch.setattr(report_csv, "CHUNK_ROWS", 3)
    texts = ["=1+1", "+1", "-1", "@A1", "\tx", "\rx", "  =1", " \tx", "\n=1"]
    for text in [*texts, 'a, "b"']:
        spend(owner, title=text, profile_name=text, model=text)
    client.force_login(owner)
    rows = exported(client)
    for column in ("title", "profile_name", "model"):
        assert [row[column] for row in rows] == [*(f"'{text}" for text in texts), 'a, "b"']


def test_more_usage_takes_no_more_queries(client, owner, django_assert_max_num_queries):
    client.force_login(owner)
    spend(owner, cost_usd=1)
    with CaptureQueriesContext(connection) as few:
        client.get("/usage/")
    count = len(few)
    for n in range(15):
        spend(owner, ago=n, title=f"T{n}", profile_name=f"P{n}", model=f"m{n}", cost_usd=n)
        UtilityCall.objects.create(user=owner, utility_name="Summary", model_outcome="refused")
    with django_assert_max_num_queries(count):
        assert "15 refusals" in client.get("/usage/").text
