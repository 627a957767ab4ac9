"""Input on which a pattern that backtracks would not finish for hours."""

from hypothesis import given, settings
from hypothesis import strategies as st

from kandev.git.addresses import CREDENTIALS, without_credentials
from kandev.web.resending import PASSWORD_IN_URL


def test_an_address_of_many_schemes():
    schemes = "a://a:" * 500_000
    assert without_credentials(f"https://me:secret@host {schemes}") == f"https://host {schemes}"


def test_an_address_of_many_colons():
    assert not PASSWORD_IN_URL.match("a://" + ":" * 1_000_000)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["https://", "a", ":", "1", "/", "@", " "]), max_size=12).map("".join))
def test_credentials_are_removed_wherever_the_pattern_finds_them(text):
    assert without_credentials(text) == CREDENTIALS.sub(r"\1://", text)
