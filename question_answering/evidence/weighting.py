"""A request's words, each weighed by how rare it is among the passages at hand."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from question_answering.evidence.passages import Passage

_NAME_WEIGHT = 1.6


class Weighted:
    def __init__(
        self,
        words: Collection[str],
        passages: Iterable[Passage],
        alike: Mapping[str, Collection[str]],
        *,
        smoothing: int,
        named: Collection[str] = (),
    ) -> None:
        """A word is also found as any that is `alike`. With more `smoothing`, being very rare counts for less."""
        self._stands_for: dict[str, set[str]] = defaultdict(set)
        for word in words:
            for other in alike.get(word, [word]):
                self._stands_for[other].add(word)
        self.matches = {passage: self.match(passage.terms) for passage in passages}
        counts = Counter(word for matched in self.matches.values() for word in matched)
        # The few sources at hand cannot tell a rare word from a common one, but a capital letter can.
        rarity = {
            word: math.log(1 + (len(self.matches) + 20) / (counts[word] + smoothing))
            * (_NAME_WEIGHT if word in named else 1)
            for word in sorted(words)
        }
        total = sum(rarity.values())
        self.weights = {word: value / total for word, value in rarity.items()}

    def match(self, found: Iterable[str]) -> frozenset[str]:
        return frozenset(
            word for other in self._stands_for.keys() & found for word in self._stands_for[other]
        )

    def held_by(self, passages: Iterable[Passage]) -> set[str]:
        return set().union(*map(self.matches.__getitem__, passages))

    def share(self, words: Iterable[str]) -> float:
        return math.fsum(self.weights[word] for word in self.weights.keys() & words)
