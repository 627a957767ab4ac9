import pytest
from django.template.loader import render_to_string

from kandev.sessions.models import Message

TRICK = "a\u202eb\rc<i>"
SHOWN = "a&lt;U+202E&gt;b&lt;U+000D&gt;c&lt;i&gt;"


@pytest.mark.parametrize(
    "fields",
    [
        {"text": TRICK},
        {"data": {"scope": TRICK}},
        {"data": {"locations": [TRICK]}},
        {"detail": {"input": {"command": TRICK}}},
        {"detail": {"input": {"description": TRICK}}, "data": {"kind": "execute"}},
        {"detail": {"input": {"cwd": TRICK}}, "data": {"kind": "execute"}},
        {"detail": {"diffs": [{"path": TRICK, "old": "", "new": "x"}]}},
        {"detail": {"diffs": [{"path": "x", "old": "", "new": TRICK}]}},
    ],
)
def test_a_permission_card_shows_control_characters_as_their_code(fields):
    html = render_to_string("task/messages/permission.html", {"message": Message(pk=1, status="open", **fields)})
    assert SHOWN in html
    assert "\u202e" not in html


def test_a_plan_cannot_bring_one_in_as_an_entity():
    message = Message(pk=1, status="open", data={"kind": "plan"}, detail={"plan": "Run **a&#x202E;b**"})
    assert "<strong>a&lt;U+202E&gt;b</strong>" in render_to_string("task/messages/question.html", {"message": message})
