"""What a capture and its tests put around a server: an agent, a browser and a receiver of notifications."""

import json
import os
import shlex
import sys
import threading
import urllib.parse
import urllib.request
from contextlib import contextmanager
from http.cookiejar import CookieJar
from http.server import BaseHTTPRequestHandler, HTTPServer

AGENT = "demo-agent"


def install_agent(server, python=sys.executable):
    """Put the demo agent on the server's PATH, so that the stored command names no path."""
    program = server.folder / "bin" / AGENT
    program.parent.mkdir()
    command = shlex.join([str(python), "-P", "-m", "kandev.demo", "--log", str(server.folder / "prompts.jsonl")])
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o755)
    server.env["PATH"] = f"{program.parent}{os.pathsep}{server.env['PATH']}"


def prompts_received(server):
    """Each prompt that this server's agents got, with its model and mode."""
    log = server.folder / "prompts.jsonl"
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []


@contextmanager
def notification_receiver():
    """A webhook on loopback. Yields its Apprise URL and the list of what it has received."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            received.append(body | {"path": self.path})
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"json://127.0.0.1:{receiver.server_port}/hook", received
        finally:
            receiver.shutdown()


class Browser:
    """Opens pages and sends forms, with cookies. An error status raises."""

    def __init__(self, server):
        self.server = server
        self.cookies = CookieJar()
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(self.cookies)
        )

    def open(self, path, data=None):
        """The path that it ends on, and the page."""
        with self.opener.open(urllib.parse.urljoin(self.server.url, path), data, timeout=60) as response:
            return urllib.parse.urlsplit(response.url).path, response.read().decode()

    def submit(self, path, **fields):
        self.open(path)
        token = next(cookie.value for cookie in self.cookies if "csrf" in cookie.name)
        return self.open(path, urllib.parse.urlencode(fields | {"csrfmiddlewaretoken": token}, doseq=True).encode())
