"""With --host, the links that Kandev prints and sends lead to it from other devices."""

import socket
from types import SimpleNamespace

import psutil

from kandev.cli import server
from kandev.core import address


def test_links_have_the_address_that_other_devices_reach(settings, monkeypatch, tmp_path, owner, capsys):
    interfaces = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "192.0.2.1", "wlan0": "192.0.2.2"}
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=one)] for name, one in interfaces.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {one: SimpleNamespace(isup=one != "eth0") for one in entries})
    monkeypatch.setattr(server.Server, "run", lambda self, sockets: self._announce())
    for step in ("migrate", "recover"):
        monkeypatch.setattr(server, step, lambda: None)
    settings.DATA_DIR, settings.NETWORK_URL, settings.ALLOWED_HOSTS = tmp_path, "", []

    server.serve("0.0.0.0", 0, open_browser=False)

    links = [line for line in capsys.readouterr().out.splitlines() if line.startswith("http")]
    assert [link.rpartition(":")[0] for link in links] == ["http://192.0.2.2", "http://127.0.0.1"]
    settings.NETWORK_URL = ""  # as in a worker, or in `kandev login`
    assert links[0].startswith(f"{address.public_url()}/sign-in/")
