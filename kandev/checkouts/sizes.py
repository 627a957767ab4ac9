"""What tasks hold on the disk. Folders are measured in a background thread, and each process keeps its own figures."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q, QuerySet

from kandev.agents.models import ExecutorType
from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.executors.paths import ExecutorPath
from kandev.git.snapshots import cache_folder

logger = logging.getLogger(__name__)

FRESH_SECONDS = 15
WAIT_SECONDS = 0.2  # enough for a few small folders, so that those need no second request


class Key(NamedTuple):
    """A checkout in one state. Freeing its folder, or bringing that back, gives another key."""

    checkout_id: str
    path: str
    saved_work: str


@dataclass(frozen=True)
class Sizes:
    by_checkout: dict[str, int | None]  # in bytes, largest first. None until it has been measured.
    measuring: bool

    @property
    def total(self) -> int:
        return sum(size or 0 for size in self.by_checkout.values())


class _Measurer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._known: dict[str, tuple[Key, int, float]] = {}  # by checkout: what was measured, its size, and when

    def size(self, key: Key) -> int | None:
        known = self._known.get(key.checkout_id)
        return known[1] if known and known[0] == key else None

    def is_due(self, key: Key) -> bool:
        """Saved work does not change, so only a folder is measured again."""
        if self.size(key) is None:
            return True
        return bool(key.path) and time.monotonic() - self._known[key.checkout_id][2] > FRESH_SECONDS

    @property
    def running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def start(self, places: Mapping[Key, Sequence[ExecutorPath]]) -> None:
        with self._lock:
            if self.running:
                return
            thread = self._thread = threading.Thread(target=self._measure, args=[places], name="sizes", daemon=True)
            thread.start()
        thread.join(WAIT_SECONDS)

    def _measure(self, places: Mapping[Key, Sequence[ExecutorPath]]) -> None:
        sizes = {}
        for key, paths in places.items():
            try:
                sizes[key] = sum(path.size() for path in paths)
            except OSError as error:
                logger.warning("Could not measure %s: %s", paths[0], error)
                sizes[key] = 0
            self._known[key.checkout_id] = (key, sizes[key], time.monotonic())
        # All count as measured now, or a long run would be due again as soon as it ended.
        self._known.update({key.checkout_id: (key, size, time.monotonic()) for key, size in sizes.items()})


_measurer = _Measurer()


def sizes_of(checkouts: QuerySet[Checkout]) -> Sizes:
    """Return the latest figures of those that hold something, and start to measure the ones that are missing or old."""
    own_folder = ~Q(path="") & ~Q(task__executor=ExecutorType.LOCAL)
    holding = checkouts.filter(own_folder | ~Q(saved_work=""))
    keys = [Key(*row) for row in holding.values_list("pk", "path", "saved_work")]
    if not _measurer.running and (due := {key.checkout_id: key for key in keys if _measurer.is_due(key)}):
        found = (one for one in holding.select_related("task") if one.pk in due)
        _measurer.start({due[one.pk]: _places(one) for one in found})
    running = _measurer.running
    sizes = sorted(((key.checkout_id, _measurer.size(key)) for key in keys), key=lambda pair: -(pair[1] or 0))
    empty = {key.checkout_id for key in keys if not key.path and _measurer.size(key) == 0}
    measuring = running or any(size is None for _, size in sizes)
    return Sizes({one: size for one, size in sizes if one not in empty}, measuring)


def _places(checkout: Checkout) -> list[ExecutorPath]:
    folder = folders.own_folder(checkout)
    return [folder, cache_folder(folder), folders.archive_folder(checkout)]
