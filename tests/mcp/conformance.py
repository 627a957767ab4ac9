"""Runs the conformance tool against a real server. scripts/test-mcp-conformance starts this without a network."""

import http.client
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.harness import Kandev

# The others need the tool's own sample tools, or a capability that Kandev does not declare.
SCENARIOS = ("server-initialize", "ping", "tools-list", "dns-rebinding-protection")


class AddToken(BaseHTTPRequestHandler):
    """The tool cannot send a token. All else passes unchanged, Host and Origin included."""

    def forward(self):
        api = self.server.api
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = http.client.HTTPConnection("127.0.0.1", api.server.port)
        upstream.request(self.command, self.path, body, {**self.headers, "Authorization": f"Bearer {api.token}"})
        response = upstream.getresponse()
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.read())
        upstream.close()

    do_GET = do_POST = do_DELETE = forward


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Kandev(folder) as kandev,
        ThreadingHTTPServer(("127.0.0.1", 0), AddToken) as proxy,
    ):
        proxy.api = kandev.client()
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        command = ["conformance", "server", "--url", f"http://127.0.0.1:{proxy.server_port}/mcp", "--scenario"]
        failed = [name for name in SCENARIOS if subprocess.run([*command, name], cwd=folder).returncode]
        proxy.shutdown()
    return f"Failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
