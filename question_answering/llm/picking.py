"""The likeliest of many options, by the probability of each as a whole.

Held to the options token by token, a model starts on a phrase that is not among them and is then forced to
finish another. So the tree of options is searched, best branch first.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from question_answering.llm import sequence as memory
from question_answering.llm.template import shared_length

Tokens = tuple[int, ...]
_END = -1
_PASSES = 12  # after this many, only the best branch is followed to its end


@dataclass(frozen=True, slots=True)
class Pick:
    index: int
    confidence: float  # its share among the options, counting branches that were left at their best case


class Picker:
    """The sequence has just read the prompt."""

    def __init__(self, sequence: memory.Sequence, endings: list[int]) -> None:
        self.tokens_read = 0
        self._sequence, self._endings = sequence, endings
        self._prompt = list(sequence.tokens)
        self._state = None if sequence.can_trim else sequence.save()
        self._branches: dict[Tokens, set[int]] = defaultdict(set)
        self._odds: dict[Tokens, dict[int, float]] = {}  # log probabilities of what may follow

    def pick(self, options: Sequence[Tokens], bias: Sequence[float], stop: Callable[[], bool]) -> Pick | None:
        favourite: dict[Tokens, int] = {}  # the option with the most bias that starts so
        for index in sorted(range(len(options)), key=lambda index: -bias[index]):
            path = (*options[index], _END)
            for length, token in enumerate(path):
                self._branches[path[:length]].add(token)
                favourite.setdefault(path[: length + 1], index)
        self._note(())
        frontier: list[tuple[float, float, Tokens]] = []
        path, likelihood, passes = (), 0.0, 0
        while path[-1:] != (_END,):
            if stop():
                return None
            if path not in self._odds:
                self._read(path, options[favourite[path]])
                passes += 1
            branches = [
                (-(likelihood + odds + bias[favourite[*path, token]]), likelihood + odds, (*path, token))
                for token, odds in self._odds[path].items()
            ]
            for branch in branches:
                heapq.heappush(frontier, branch)
            if passes < _PASSES:
                cost, likelihood, path = heapq.heappop(frontier)
            else:
                cost, likelihood, path = best = min(branches)
                frontier.remove(best)
        rivals = sum(math.exp(min(cost - other, 0)) for other, _, _ in frontier)
        return Pick(favourite[path], 1 / (1 + rivals))

    def _read(self, path: Tokens, likely: Tokens) -> None:
        """Read up to the end of `path`, and on along the option that is likely to follow."""
        sequence, start = self._sequence, len(self._prompt)
        held = sequence.tokens[start:]
        known = shared_length(held, list(path[:-1]))
        if known < len(held) and self._state is not None:
            sequence.restore(self._prompt, self._state)
            known = 0
        sequence.trim(start + known)
        end = min(max(known + memory.GROUP, len(path)), len(likely))
        sequence.read(list(likely[known:end]), outputs=end - len(path) + 1)
        self.tokens_read += end - known
        for length in range(len(path), end + 1):
            self._note(likely[:length])

    def _note(self, path: Tokens) -> None:
        logits = self._sequence.logits_after(len(self._prompt) + len(path))
        total = float(logits.max() + np.log(np.exp(logits - logits.max()).sum()))
        self._odds[path] = {
            token: float(logits[self._endings].max() if token == _END else logits[token]) - total
            for token in self._branches[path]
        }
