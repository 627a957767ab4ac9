from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from kandev.acp.events import Text
from kandev.acp.masking import Masker


@given(st.lists(st.integers(0, 40)))
def test_a_secret_is_masked_however_it_is_cut_into_chunks(cuts):
    words, masker = "sk sk-123456 and sk-12, sk-123456 sk-1", Masker(["sk-123456"])
    edges = [0, *sorted(cuts), len(words)]
    events = [event for start, end in pairwise(edges) for event in masker.events(Text("agent", words[start:end]))]
    assert "".join(event.text for event in [*events, *masker.flush()]) == "sk [secret] and sk-12, [secret] sk-1"


def test_a_secret_that_an_agent_shows_is_never_stored(api):
    profile = api.profile("Keyed", mode="auto", env_vars=[{"key": "KEY", "value": "hunter2", "secret": True}])
    task = api.run(api.workspace(), profile, "@say It is hunter2, I hunt", "@run echo hunter2")
    assert [one["text"] for one in api.messages(task, "agent", "tool_call")] == [
        "It is [secret], I hunt",
        "echo [secret]",
    ]
