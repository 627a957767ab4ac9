"""`kandev serve` and `kandev worker`."""

import ipaddress
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import psutil
import uvicorn
from django.conf import settings
from filelock import FileLock, Timeout

from kandev.accounts.credentials import issue_link
from kandev.accounts.users import ensure_owner
from kandev.asgi import Application
from kandev.core import address
from kandev.core.address import in_url
from kandev.core.live import between_processes
from kandev.core.migrating import migrate
from kandev.errors import Conflict
from kandev.runner.recovery import recover

# Bridges to containers and virtual machines, which only this machine reaches.
VIRTUAL_INTERFACES = ("docker", "br-", "bridge", "veth", "virbr", "vmnet", "vboxnet", "podman", "cni", "lxc", "lxd")


class Server(uvicorn.Server):
    def __init__(self, application: Application, announce: Callable[[], None]) -> None:
        config = uvicorn.Config(
            application,
            interface="asgi3",
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=bool(settings.PUBLIC_URL),  # with no proxy, X-Forwarded-For is whatever the client says
            timeout_keep_alive=75,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)
        self._application = application
        self._announce = announce

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        super().run(sockets)
        if self._application.failed:  # a service manager restarts only what exits with a failure
            raise Conflict("Kandev stopped because of the error above. Fix that, then start it again.")

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._application.failed

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._announce()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._application.streams.close()
        await super().shutdown(sockets)


def serve(host: str, port: int, *, open_browser: bool, agents: bool = True) -> None:
    if not agents:
        _require_postgres("--no-agents")
    with _server_lock(), _listen(host, port) as listener:
        migrate()
        recover()
        local_url = _allow_hosts(host, *listener.getsockname()[:2])
        address.remember(settings.NETWORK_URL or local_url)
        path = issue_link(ensure_owner())
        link, local_link = address.public_url() + path, (settings.PUBLIC_URL or local_url) + path

        def announce() -> None:
            print(f"Kandev is running at {address.public_url()}\nSign in with this link, which works once:")
            # From outside a container, only a forwarded port on the loopback address may lead here.
            print(link if link == local_link else f"{link}\nOr, on this machine:\n{local_link}", flush=True)
            if open_browser:
                threading.Thread(target=webbrowser.open, args=[local_link], daemon=True).start()

        Server(Application(local_url, agents=agents), announce).run([listener])


def work() -> None:
    """`kandev worker`. Its agents reach Kandev's tools through a port of its own on this machine."""
    _require_postgres("kandev worker")
    with _listen(address.DEFAULT_HOST, 0) as listener:
        migrate()
        application = Application(f"http://{address.DEFAULT_HOST}:{listener.getsockname()[1]}", pages=False)
        Server(application, lambda: print(f"Worker {between_processes.NUMBER} is running.", flush=True)).run([listener])


def _require_postgres(what: str) -> None:
    if not between_processes.shared():
        raise Conflict(
            f"“{what}” needs PostgreSQL: set KANDEV_DATABASE_URL. On SQLite, “kandev” runs the agents itself."
        )


def _server_lock() -> AbstractContextManager[object]:
    """Take the data folder's server lock. On SQLite, events stay within one process, so only one server may run."""
    if between_processes.shared():
        return nullcontext()
    try:
        return FileLock(settings.DATA_DIR / "server.lock").acquire(blocking=False)
    except Timeout:
        raise Conflict(
            f"Kandev is already running on the data folder {settings.DATA_DIR}, at {address.public_url()}. "
            "Run “kandev login” for a sign-in link, or set KANDEV_DATA_DIR to start another."
        ) from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Conflict(f"Kandev cannot listen on {host}:{port}: {error}. Choose another --port or --host.") from error


def _own_addresses() -> list[str]:
    """Return this machine's addresses, those that another device is likeliest to reach first."""
    interfaces, up = psutil.net_if_addrs(), {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    names = sorted(interfaces, key=lambda name: (name not in up, name.startswith(VIRTUAL_INTERFACES)))
    entries = [entry for name in names for entry in interfaces[name]]
    return [
        entry.address for family in (socket.AF_INET, socket.AF_INET6) for entry in entries if entry.family == family
    ]


def _allow_hosts(host: str, bound: str, port: int) -> str:
    """Allow the names under which this server can be reached. Returns its address for this machine's own agents."""
    everywhere = ipaddress.ip_address(bound).is_unspecified
    numbers = _own_addresses() if everywhere else [bound]
    names = [socket.gethostname(), f"{socket.gethostname()}.local"] if everywhere else [host]
    settings.ALLOWED_HOSTS.extend(map(in_url, names + numbers))
    if outward := [
        one for one in numbers if not (ipaddress.ip_address(one).is_loopback or ipaddress.ip_address(one).is_link_local)
    ]:
        settings.NETWORK_URL = f"http://{in_url(outward[0])}:{port}"
    return f"http://{in_url(('::1' if ':' in bound else '127.0.0.1') if everywhere else bound)}:{port}"
