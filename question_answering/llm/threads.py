"""How many threads a model gets at this moment. They wait for each other, so one without a core holds up all."""

import os
import time

import psutil

_SECONDS = 0.25  # the system counts in hundredths of a second


class Threads:
    """As many as there are cores that other programs leave free, and at least half of `most`."""

    def __init__(self, most: int) -> None:
        self._most = self._count = most
        self._last = _spare_time()

    def count(self) -> int:
        if self._most > 1 and time.monotonic() - self._last[0] >= _SECONDS:
            (then, before), (now, after) = self._last, (latest := _spare_time())
            self._last = latest
            free = round((after - before) / (now - then))
            self._count = min(self._most, max(free, (self._most + 1) // 2))
        return self._count


def _spare_time() -> tuple[float, float]:
    """The clock, and the seconds so far that our processors were idle or worked for this process."""
    times = psutil.cpu_times(percpu=True)
    ours = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(times))
    idle = sum(spent.idle + getattr(spent, "iowait", 0) for at, spent in enumerate(times) if at in ours)
    return time.monotonic(), idle + time.process_time()
