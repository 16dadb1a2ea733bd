"""Evidence for an explanation. A fact stands in one sentence, but an explanation runs over several in a row."""

import heapq
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from question_answering.evidence.passages import Passage, points_back, subject_of
from question_answering.evidence.topic import Topic, touches
from question_answering.evidence.words import is_english, tokens_in

Stretch = tuple[Passage, ...]
Ranker = Callable[[str, str], float]  # the log odds that a text answers a query

_SENTENCES, _SHORTLIST, _FINALISTS = 3, 40, 14
_MARGIN = 3.0  # what scores this much under the best is left out
_GIST = 0.6  # the weight of the ranker's score for the gist, against 1 for the request
PLAIN, _LOOSE, _UNRELATED = 3.0, 0.0, -5.0  # the ranker's scores


@dataclass(frozen=True, slots=True)
class Excerpt:
    merits: dict[Passage, float]  # its sentences in their own order, and how well each answers
    relevance: float = PLAIN

    @property
    def loose(self) -> bool:
        """It is near the topic, but may not answer the request."""
        return self.relevance < _LOOSE

    @property
    def passages(self) -> list[Passage]:
        return list(self.merits)

    @property
    def key(self) -> Passage:
        return max(self.merits, key=self.merits.__getitem__)


class Chooser:
    """Words make the shortlist. A ranker, where there is one for the language, has the last word."""

    def __init__(
        self, topic: Topic, passages: Sequence[Passage], ranker: Ranker | None, aspect: str = ""
    ) -> None:
        """With an `aspect`, only stretches that touch it are considered."""
        self.topic, self.free = topic, set(passages)
        fits = {
            s: topic.fit(s)
            for s in _stretches(passages)
            if topic.adds(s) + topic.share(s) and touches(aspect, s)
        }
        shortlist = heapq.nlargest(_SHORTLIST, fits, key=fits.__getitem__)
        self.ranker = ranker if is_english(topic.request, " ".join(map(_text, shortlist))) else None
        lexical = {stretch: fits[stretch] * (0.1 if self.ranker else 1) for stretch in shortlist}
        finalists = heapq.nlargest(_FINALISTS, shortlist, key=lambda s: self._relevance(s) + 5 * lexical[s])
        self.scores = {
            stretch: self._ranked(stretch) + lexical[stretch]
            for stretch in (finalists if self.ranker else shortlist)
            if self._relevance(stretch) > _UNRELATED or self._expected(stretch) > _LOOSE
        }

    def excerpts(self, tokens: int) -> list[Excerpt]:
        """Those that fit the budget, best first."""
        least = max(self.scores.values(), default=0.0) - _MARGIN
        left, found, known = list(self.scores), list[Excerpt](), list[Passage]()

        def worth(stretch: Stretch) -> float:
            return self.scores[stretch] + (3 * self.topic.adds(stretch, known) if known else 0)

        while left and tokens > 25 and worth(best := max(left, key=worth)) >= least:
            excerpt = self._excerpt(best, whole=not found)
            merits = dict(excerpt.merits)
            while size_of(merits) > tokens and len(merits) > 1 and next(reversed(merits)) is not excerpt.key:
                merits.popitem()
            if not found or size_of(merits) <= tokens:
                found.append(Excerpt(merits, excerpt.relevance))
                known += merits
                tokens -= size_of(merits)
            self.free -= excerpt.merits.keys()
            left = [stretch for stretch in left if stretch != best and self.free.issuperset(stretch)]
        return found

    def _excerpt(self, stretch: Stretch, *, whole: bool) -> Excerpt:
        """The part of the stretch that tells most, and the sentences that are tied to it by a "this" or "he"."""
        merits = {p: self._ranked((p,)) + (3 if self.ranker else 8) * self.topic.adds([p]) for p in stretch}
        telling = [p for p in stretch if whole or merits[p] >= max(merits.values()) - 1.5 * _MARGIN]
        paragraph = self.topic.paragraphs[stretch[0].source, stretch[0].paragraph]
        start, end = paragraph.index(telling[0]), paragraph.index(telling[-1]) + 1
        for _ in range(2):
            start -= bool(start and points_back(paragraph[start].text))
        end += whole and end < len(paragraph) and points_back(paragraph[end].text)
        kept = {p: merits.get(p, -math.inf) for p in paragraph[start:end] if p in self.free}
        return Excerpt(kept, max(self._relevance(stretch), self._expected(stretch) - PLAIN))

    def _relevance(self, stretch: Stretch) -> float:
        if self.ranker:
            return self.ranker(self.topic.request, _text(stretch))
        return PLAIN if self.topic.share(stretch) else _UNRELATED

    def _expected(self, stretch: Stretch) -> float:
        return self.ranker(self.topic.gist, _text(stretch)) if self.ranker and self.topic.gist else 0.0

    def _ranked(self, stretch: Stretch) -> float:
        return self._relevance(stretch) + _GIST * self._expected(stretch) + self.topic.is_cued(stretch)


def size_of(passages: Collection[Passage]) -> int:
    return sum(tokens_in(passage.text) for passage in passages)


def _text(stretch: Stretch) -> str:
    about = ", ".join(filter(None, [subject_of(stretch[0].source), stretch[0].heading]))
    return f"{about}: {' '.join(passage.text for passage in stretch)}"


def _stretches(passages: Sequence[Passage]) -> Iterator[Stretch]:
    for at, first in enumerate(passages):
        pairs = takewhile(lambda pair: pair[1].follows(pair[0]), pairwise(passages[at : at + _SENTENCES]))
        yield (first, *(passage for _, passage in pairs))
