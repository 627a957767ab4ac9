import pytest

from kandev.acp.events import ToolCall
from kandev.acp.translate import Translator
from tests.frames import recorded


def outputs(updates):
    translator = Translator()
    events = [event for update in updates for event in translator.events(update)]
    return [event.output for event in events if isinstance(event, ToolCall)]


def test_claudes_recorded_output_has_no_fences():
    frames = recorded("turns/claude-command")
    found = outputs(frame["params"]["update"] for frame in frames if "id" not in frame)
    assert "User refused permission to run tool" in found
    assert "```" not in "".join(found)


@pytest.mark.parametrize(
    ("tool", "sent", "shown"),
    [
        ("Bash", "```console\nok\n```", "ok"),
        ("Read", "````\n```py\nx\n```\n````", "```py\nx\n```"),
        ("Bash", "```\nnever closed", "```\nnever closed"),
        (None, "```\nanother agent's file\n```", "```\nanother agent's file\n```"),
    ],
)
def test_only_claudes_own_fence_goes(tool, sent, shown):
    content = [{"type": "content", "content": {"type": "text", "text": sent}}]
    meta = {"claudeCode": {"toolName": tool}} if tool else {}
    assert outputs([{"sessionUpdate": "tool_call", "toolCallId": "1", "content": content, "_meta": meta}]) == [shown]
