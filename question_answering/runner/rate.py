"""How fast one visitor may ask."""

import math
import time
from collections import deque

from question_answering.errors import Busy


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._asked: deque[tuple[float, str]] = deque()

    def count(self, owner: str) -> None:
        now = time.monotonic()
        while self._asked and self._asked[0][0] <= now - 60:
            self._asked.popleft()
        times = [when for when, who in self._asked if who == owner]
        if len(times) >= self._per_minute:
            raise Busy(
                f"You can ask {self._per_minute} questions a minute here. "
                f"Try again in {math.ceil(times[0] + 60 - now)} seconds."
            )
        self._asked.append((now, owner))
