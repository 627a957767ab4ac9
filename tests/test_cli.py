import re
import signal
import socket
import stat
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import POSTGRES, Client, Kandev

pytestmark = pytest.mark.slow


@pytest.fixture
def kandev(tmp_path):
    """A Kandev that has never run."""
    kandev = Kandev(tmp_path)
    kandev.forked = False  # these tests are about the process itself
    return kandev


def only_line(result):
    assert (result.returncode, result.stderr) == (0, "")
    assert re.fullmatch(r"\S+\n", result.stdout)
    return result.stdout.strip()


def refusal(result):
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def user_of(kandev, link):
    code = f"from kandev.accounts.credentials import redeem_link; print(redeem_link({link.split('/')[-2]!r}))"
    return kandev.python(code).strip()


def test_login_and_token_work_at_once_on_an_empty_folder(kandev):
    with ThreadPoolExecutor() as pool:
        link, token = map(only_line, pool.map(kandev.run, ["login", "token"]))
    assert link.startswith("http://127.0.0.1:38429/sign-in/")
    assert user_of(kandev, link) == "owner"
    with kandev:
        assert Client(kandev, token).send("GET", "/api/v1/user/settings")[0] == 200


def test_login_and_token_work_while_the_server_runs(server):
    link, token = only_line(server.run("login")), only_line(server.run("token"))
    assert link.startswith(f"{server.url}/sign-in/")
    assert user_of(server, link) == "owner"
    assert Client(server, token).send("GET", "/api/v1/user/settings")[0] == 200


def test_login_for_another_user(server):
    server.python("from kandev.accounts.models import User; User.objects.create_user('guest-of-cli')")
    assert user_of(server, only_line(server.run("login", "--user", "guest-of-cli"))) == "guest-of-cli"


@pytest.mark.parametrize("command", ["login", "token"])
def test_an_unknown_user_is_refused(server, command):
    assert "no active user named “nobody”" in refusal(server.run(command, "--user", "nobody"))


@pytest.mark.skipif(bool(POSTGRES), reason="PostgreSQL allows several")
def test_a_second_server_is_refused_and_points_to_the_first(server, api):
    message = refusal(server.run("--port", "0", "--no-browser"))
    assert f"already running on the data folder {server.data}, at {server.url}" in message
    assert api.get("/user/settings")["settings"]


def test_a_port_in_use_is_explained(kandev):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = refusal(kandev.migrated().run("serve", "--port", str(port), "--no-browser"))
    assert f"cannot listen on 127.0.0.1:{port}" in message
    assert "Choose another --port" in message


def test_a_port_that_cannot_exist_is_explained(kandev):
    assert "Choose another --port" in refusal(kandev.run("serve", "--port", "70000", "--no-browser"))


def test_the_data_folder_is_made_private(kandev):
    kandev.migrated().data.chmod(0o755)
    only_line(kandev.run("token"))
    modes = [stat.S_IMODE((kandev.data / name).stat().st_mode) for name in (".", "session.key", "secrets.key")]
    assert modes == [0o700, 0o600, 0o600]


def test_a_data_folder_that_cannot_be_made_is_explained(kandev):
    kandev.data.write_text("a file")
    assert "Set KANDEV_DATA_DIR" in refusal(kandev.run("token"))


def test_help_and_version_make_no_data_folder(kandev):
    assert re.fullmatch(r"\d+\.\d+\.\d+", only_line(kandev.run("--version")))
    assert "login" in kandev.run("--help").stdout
    assert not kandev.data.exists()


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 0), (signal.SIGTERM, -signal.SIGTERM)], ids=["int", "term"])
def test_a_signal_ends_the_server_quietly_with_an_event_stream_open(kandev, how, code):
    with kandev.migrated():
        client = kandev.client()
        client.mcp("list_workspaces")  # answered only once the runner is up too
        request = urllib.request.Request(
            f"{kandev.url}/api/v1/events", None, {"Authorization": f"Bearer {client.token}"}
        )
        with urllib.request.urlopen(request, timeout=30) as stream:
            kandev.stop(how)
            stream.read()  # raises if the stream was cut instead of ended
    assert (kandev.process.returncode, kandev.log) == (code, "")
