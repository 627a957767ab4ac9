import pytest
from hypothesis import given
from hypothesis import strategies as st

from kandev.agents.env_vars import KEY, MAX_VARIABLES, public, reveal, seal
from kandev.errors import Conflict, Invalid

SECRET = {"key": "API_KEY", "value": "hunter2", "secret": True}
VALUES = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1)


@given(st.dictionaries(st.from_regex(KEY, fullmatch=True), st.tuples(VALUES, st.booleans()), max_size=3))
def test_saving_what_was_shown_loses_nothing(variables):
    stored = seal([{"key": key, "value": value, "secret": secret} for key, (value, secret) in variables.items()], [])
    assert reveal(seal(public(stored), stored)) == {key: value for key, (value, _) in variables.items()}


def test_a_secret_is_neither_stored_nor_shown_in_the_clear():
    stored = seal([SECRET, {"key": "REGION", "value": "eu"}], [])
    assert "hunter2" not in str(stored)
    assert public(stored) == [SECRET | {"value": ""}, {"key": "REGION", "value": "eu", "secret": False}]


def test_a_secret_can_be_replaced_and_removed():
    stored = seal([SECRET], [])
    assert reveal(seal([SECRET | {"value": "new"}], stored)) == {"API_KEY": "new"}
    assert seal([], stored) == []


def test_a_secret_is_neither_shown_nor_emptied_by_making_it_plain():
    with pytest.raises(Invalid, match="API_KEY is a secret"):
        seal([{"key": "API_KEY", "value": "", "secret": False}], seal([SECRET], []))


def test_a_secret_with_no_value_is_marked_and_stops_a_launch():
    stored = seal([{"key": "OTHER_KEY", "secret": True}], seal([SECRET], []))
    assert public(stored) == [{"key": "OTHER_KEY", "value": "", "secret": True, "missing": True}]
    with pytest.raises(Conflict, match="OTHER_KEY is missing"):
        reveal(stored)


def test_a_secret_under_a_lost_key_asks_to_be_entered_again(settings):
    stored = seal([SECRET], [])
    settings.SECRETS_KEY = "another"
    with pytest.raises(Conflict, match="API_KEY is missing"):
        reveal(stored)


@pytest.mark.parametrize(
    ("submitted", "reason"),
    [
        *[([{"key": key}], "not a variable name") for key in ["", "1A", "A=B", "A B", "A\nB", "É"]],
        ([{"key": "A"}, {"key": " A "}], "listed twice"),
        ([SECRET | {"value": "hunter2\0"}], "NUL"),
        ([{"key": f"A{number}"} for number in range(MAX_VARIABLES + 1)], "at most"),
    ],
)
def test_bad_variables_are_refused_without_repeating_a_secret(submitted, reason):
    with pytest.raises(Invalid, match=reason) as refusal:
        seal(submitted, [])
    assert refusal.value.field == "env_vars"
    assert "hunter2" not in refusal.value.message
