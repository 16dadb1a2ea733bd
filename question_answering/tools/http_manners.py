"""How often we may ask a service, and what we need not ask again. Shared by every run of the process."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from cachetools import TLRUCache

from question_answering.contact import is_wikimedia
from question_answering.errors import ServiceDown
from question_answering.run import current_run
from question_answering.waiting import TICK, pause

T = TypeVar("T")
LONGEST_WAIT = 30  # seconds; past this, another source is the better use of the run's time
CACHE_BYTES = 48_000_000


@dataclass(frozen=True, slots=True)
class Service:
    name: str  # as messages show it
    timeout: float = 10  # for one whole reply
    keep: float = 900  # seconds in the cache
    rate: tuple[int, float] | None = None  # at most (requests, in seconds), and one at a time
    rest: float = 0  # how long to stay away after a rate limit that names no time
    refusal: str = ""  # the remedy when it refuses us
    more: str = ""  # how to be allowed more requests
    explains: tuple[int, ...] = ()  # error statuses whose reply the tool reads itself


class Gate:
    """One service's turn-taking."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._lock = threading.Lock()
        self._sent: deque[float] = deque(maxlen=service.rate[0] if service.rate else 1)
        self._closed_until = 0.0

    def close_for(self, seconds: float) -> None:
        self._closed_until = max(self._closed_until, time.monotonic() + seconds)

    @contextmanager
    def turn(self, patience: float = LONGEST_WAIT) -> Iterator[None]:
        give_up = time.monotonic() + min(patience, current_run().seconds_left)
        if not self._service.rate:
            self._wait_until(self._closed_until, give_up)
            yield
            return
        while not self._lock.acquire(timeout=TICK):
            pause(0)
            if time.monotonic() > give_up:
                raise ServiceDown(f"{self._service.name} is busy with other questions. Try again shortly.")
        try:
            allowed = self._sent[0] + self._service.rate[1] if len(self._sent) == self._sent.maxlen else 0.0
            self._wait_until(max(allowed, self._closed_until), give_up)
            self._sent.append(time.monotonic())
            yield
        finally:
            self._lock.release()

    def _wait_until(self, moment: float, give_up: float) -> None:
        seconds = moment - time.monotonic()
        if seconds <= 0:
            return
        if moment > give_up:
            wait = f"{self._service.name} has rate limited us. Try again in {math.ceil(seconds)} seconds."
            raise ServiceDown(f"{wait} {self._service.more}".strip())
        pause(seconds)


_gates: dict[tuple[Service, str], Gate] = {}


def gate_of(service: Service, address: str) -> Gate:
    """Wikimedia counts a client's requests to all of its sites together."""
    return _gates.setdefault((service, "" if is_wikimedia(address) else address), Gate(service))


@dataclass(frozen=True, slots=True)
class _Kept:
    value: Any
    size: int
    seconds: float


_cache: TLRUCache = TLRUCache(
    CACHE_BYTES, lambda _key, kept, now: now + kept.seconds, getsizeof=lambda kept: kept.size
)
_cache_lock = threading.Lock()


def remembered(key: Hashable, seconds: float, fetch: Callable[[], T], size: Callable[[T], int]) -> T:
    """`fetch()`, or what it gave lately. Failures are not kept, and Retry (`Options.fresh`) asks again."""
    with _cache_lock:
        kept = None if current_run().options.fresh else _cache.get(key)
    if kept:
        return kept.value
    value = fetch()
    kept = _Kept(value, size(value) + 1000, seconds)
    if kept.size < CACHE_BYTES / 4:
        with _cache_lock:
            _cache[key] = kept
    return value


def forget_replies() -> None:
    with _cache_lock:
        _cache.clear()
