import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kandev.acp.error_text import QUOTED_CHARACTERS, plain_words, reset_time

API_ERROR = json.dumps({"type": "error", "error": {"type": "api_error", "code": 400, "message": "Too long."}})


@pytest.mark.parametrize(
    ("message", "data", "words"),
    [
        ("Internal error: API Error: 400 Too long", {"errorKind": "unknown"}, "API Error: 400 Too long"),
        (API_ERROR, None, "Too long (status 400)"),
        (f"API Error: {API_ERROR} Try less.", None, "API Error: Too long (status 400) Try less"),
        (json.dumps([{"error": {"message": API_ERROR}}], indent=2), None, "Too long (status 400)"),
        ("Internal error", {"details": API_ERROR}, "Too long (status 400)"),
        ("Internal error: Too long", {"message": "Too long", "service": "session"}, "Too long"),
        ("Invalid params", "No such model", "Invalid params: No such model"),
        ('Failed: {"status": 503, "at": {"zone": "b"}}', None, "Failed: status 503, zone b"),
        ("502 <html><head><title>Bad Gateway</title></head>", None, "502 Bad Gateway"),
        ("Expected { or [", None, "Expected { or ["),
    ],
)
def test_an_error_is_put_in_words(message, data, words):
    assert plain_words(message, data) == words


@given(st.lists(st.sampled_from(['{"', '"message":', "[", "]", "}", '"', "\\", "<html", "1", '{"a":' * 3000])))
def test_any_error_gives_a_short_text(pieces):
    assert len(plain_words("".join(pieces), pieces)) <= QUOTED_CHARACTERS


def test_the_time_of_a_reset_is_read_if_it_is_one():
    assert reset_time({"resetsAt": "2027-01-04T17:04:42.000Z"}) == "2027-01-04 17:04 UTC"
    assert reset_time({"resetsAt": "soon"}) == reset_time(None) == ""
