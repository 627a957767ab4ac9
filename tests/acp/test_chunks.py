from hypothesis import given
from hypothesis import strategies as st

from kandev.acp.chunks import joined


def frame(kind, session, text):
    update = {"sessionUpdate": kind, "content": {"type": "text", "text": text}}
    return {"method": "session/update", "params": {"sessionId": session, "update": update}}


def letters(frames):
    return [
        (one["params"]["update"]["sessionUpdate"], one["params"]["sessionId"], letter)
        for one in frames
        for letter in one["params"]["update"]["content"]["text"]
    ]


kinds = st.sampled_from(["agent_message_chunk", "agent_thought_chunk", "tool_call"])


@given(st.lists(st.builds(frame, kinds, st.sampled_from(["parent", "child"]), st.text(max_size=3))))
def test_every_letter_keeps_its_place_its_kind_and_its_session(frames):
    sent = letters(frames)
    assert letters(joined(frames)) == sent


def test_only_chunks_are_joined():
    frames = [frame(kind, "s", text) for kind in ("agent_message_chunk", "tool_call") for text in "ab"]
    assert [one["params"]["update"]["content"]["text"] for one in joined(frames)] == ["ab", "a", "b"]
