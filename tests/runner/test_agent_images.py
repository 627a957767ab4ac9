from base64 import b64encode

from kandev.acp.content import MAX_IMAGE_BYTES, MAX_IMAGES, images
from tests.frames import chunk, update
from tests.runner.test_bad_input import SIGN_IN

GIF = b"GIF89a\x01\x00\x01\x00\x00\x00\x00;"
STORED_TYPES = """
from kandev.sessions.models import Attachment
print(*Attachment.objects.filter(task={!r}).values_list("media_type", flat=True))
"""


def image(content, media_type="image/gif"):
    return {"type": "image", "mimeType": media_type, "data": b64encode(content).decode()}


def test_images_in_answers_and_results_are_stored_once_and_shown(api):
    result = {"content": [{"type": "content", "content": image(GIF)}], "rawOutput": [image(GIF)]}
    task = api.run(
        api.workspace(),
        api.profile("Draws"),
        chunk("before"),
        update("agent_message_chunk", content=image(GIF, "text/html")),
        update("agent_message_chunk", content=image(b"<svg onload='alert(1)'/>", "image/png")),
        chunk("after"),
        update("tool_call", toolCallId="read", **result),
        update("tool_call_update", toolCallId="read", status="completed", **result),
        update("tool_call", toolCallId="mcp", status="completed", rawOutput={"result": {"content": [image(GIF)]}}),
    )

    before, drawn, refused, after, *calls = api.messages(task, "agent", "tool_call")
    assert (before["text"], refused["data"], after["text"]) == ("before", {"images_left_out": True}, "after")
    assert [api.get(f"/messages/{call['id']}")["detail"]["output"] for call in calls] == ["", ""]
    ids = [one for message in (drawn, *calls) for one in message["data"]["images"]]
    assert [api.get(f"/attachments/{one}") for one in ids] == [GIF.decode()] * 3

    key, *types = api.server.python(SIGN_IN + STORED_TYPES.format(task["id"])).split()
    assert types == ["image/gif"] * 3
    _, html = api.send("GET", f"/tasks/{task['id']}/", Cookie=f"kandev_session={key}")
    assert [html.count(f'<img src="/attachments/{one}/"') for one in ids] == [1, 1, 1]
    assert "An image is left out" in html


def test_images_past_the_bounds_are_not_decoded():
    assert images([image(GIF)] * 50) == (GIF,) * MAX_IMAGES + (b"",)
    assert images([image(GIF * MAX_IMAGE_BYTES), {"type": "image", "data": "é"}]) == (b"", b"")
