from base64 import b64decode

import pytest

from tests.real_agents.agents import call

PNG = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==")


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_an_image_that_a_tool_returns_is_kept(api, make_profile, tmp_path):
    (tmp_path / "dot.png").write_bytes(PNG)
    read = call("Read", file_path=str(tmp_path / "dot.png"))
    task = api.run(api.workspace(), make_profile("Reads", auto_approve=True), read)

    [message] = api.messages(task, "tool_call")
    assert len(message["data"]["images"]) == 1
    assert "base64" not in api.get(f"/messages/{message['id']}")["detail"]["output"]
