"""Who gets the model next, and when. Waiting here is not part of a run, so it costs no time budget."""

import heapq
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean

_FIRST_GUESS_SECONDS = 20.0  # until a question has been timed
_MOST_CHORES = 100


@dataclass(frozen=True, slots=True)
class Place:
    number: int  # 1 is next
    seconds: float  # the expected wait


@dataclass(eq=False, slots=True)
class Job:
    owner: str
    work: Callable[[], None]
    stop: threading.Event = field(default_factory=threading.Event)
    key: str = ""  # a chore has one: a later chore with the same key replaces it
    started: float = 0.0


class Line:
    """First come, first served, except that nobody's second question goes before another's first.

    Chores run only while no question waits. A worker thread lives only while there is work.
    """

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._changed = threading.Condition()
        self._waiting: list[Job] = []
        self._running: list[Job] = []
        self._chores: dict[str, Job] = {}
        self._seconds: deque[float] = deque(maxlen=20)

    def __len__(self) -> int:
        return len(self._waiting)

    def join(self, job: Job) -> None:
        with self._changed:
            if job.key:
                self._chores[job.key] = job
                if len(self._chores) > _MOST_CHORES:
                    del self._chores[next(iter(self._chores))]
            else:
                self._waiting.append(job)
            if len(self._running) < self._slots and (first := self._take()):
                threading.Thread(target=self._serve, args=(first,), name="question", daemon=True).start()
            if self._waiting:
                self._stop_chores()

    def leave(self, job: Job) -> bool:
        """False if it has started."""
        with self._changed:
            if waiting := job in self._waiting:
                self._waiting.remove(job)
            return waiting

    def place(self, job: Job) -> Place | None:
        with self._changed:
            if job not in self._waiting:
                return None
            ahead = self._in_order().index(job)
            usual = fmean(self._seconds or [_FIRST_GUESS_SECONDS])
            spent = [time.monotonic() - other.started for other in self._running if not other.key]
            free_in = sorted(max(usual - seconds, usual / 10) for seconds in spent)
            free_in = [0.0] * (self._slots - len(free_in)) + free_in
            for _ in range(ahead):
                heapq.heapreplace(free_in, free_in[0] + usual)
            return Place(ahead + 1, free_in[0]) if ahead or free_in[0] else None

    def drain(self, timeout: float) -> bool:
        """Wait until all work is done."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._running, timeout)

    def drop_chores(self) -> None:
        with self._changed:
            self._chores.clear()
            self._stop_chores()

    def _stop_chores(self) -> None:
        for job in self._running:
            if job.key:
                job.stop.set()

    def _in_order(self) -> list[Job]:
        earlier = Counter(job.owner for job in self._running if not job.key)
        rounds = {}
        for job in self._waiting:
            rounds[job] = earlier[job.owner]
            earlier[job.owner] += 1
        return sorted(self._waiting, key=rounds.__getitem__)

    def _take(self) -> Job | None:
        if self._waiting:
            job = self._in_order()[0]
            self._waiting.remove(job)
        elif self._chores:
            job = self._chores.pop(next(iter(self._chores)))
        else:
            return None
        job.started = time.monotonic()
        self._running.append(job)
        return job

    def _serve(self, job: Job | None) -> None:
        while job:
            job.work()  # never raises
            with self._changed:
                self._running.remove(job)
                if not (job.key or job.stop.is_set()):
                    self._seconds.append(time.monotonic() - job.started)
                job = self._take()
                self._changed.notify_all()
