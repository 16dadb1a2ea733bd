"""Finding the excerpts that answer a question: words make a shortlist, and the ranker reads it."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from question_answering.evidence.passages import Excerpt, Passage, excerpts_of, passages_of
from question_answering.evidence.source import Source
from question_answering.evidence.words import asked_terms, is_english, terms, tokens_in
from question_answering.run import current_run

# On the ranker's scale of log odds:
PLAIN = 4.0  # it plainly answers, so no more need be read
RELEVANT = 0.0  # it is on the point, so no other source need be asked
UNRELATED = -6.0
_BATCH, _MOST = 32, 96  # excerpts that the ranker reads, at about 100 a second
_OPENINGS = 4


class Ranked(NamedTuple):
    excerpt: Excerpt
    score: float


@dataclass(slots=True)
class Evidence:
    """Everything that the tools have brought back in one run."""

    _excerpts: dict[Source, list[Excerpt]] = field(default_factory=dict)
    _terms: dict[Excerpt, frozenset[str]] = field(default_factory=dict)
    _texts: set[str] = field(default_factory=set)
    _scores: dict[tuple[str, Excerpt], float] = field(default_factory=dict)

    @property
    def sources(self) -> list[Source]:
        return list(self._excerpts)

    def add(self, sources: Iterable[Source]) -> None:
        for source in sources:
            if source not in self._excerpts:
                # A reprint adds nothing, but a short line may well mean something else under another title.
                new = [p for p in passages_of(source) if len(p.text) < 100 or p.text not in self._texts]
                if not source.private:  # two versions of a contract may share most of their text
                    self._texts.update(passage.text for passage in new)
                self._excerpts[source] = excerpts_of(new)
                self._terms |= {e: frozenset(terms(e.in_context)) for e in self._excerpts[source]}

    @property
    def passages(self) -> list[Passage]:
        return [passage for excerpt in self._terms for passage in excerpt.passages]

    def rank(self, question: str, english: str = "", gist: str = "") -> list[Ranked]:
        """Best first. Reading goes on down the shortlist until something plainly answers.

        The words of a `gist`, which is a guess at the answer, help to make the shortlist.
        """
        shares, hinted = self._word_shares([question, english]), self._word_shares([gist])
        by_words = sorted(shares, key=lambda excerpt: shares[excerpt] + hinted[excerpt], reverse=True)
        sources = list(dict.fromkeys(excerpt.source for excerpt in by_words))[:_OPENINGS]
        # An opening sums its source up, often in other words than the question's.
        openings = [self._excerpts[source][0] for source in sources]
        by_meaning = [excerpt for excerpt in by_words if excerpt.text in excerpt.source.nearest]
        shortlist = list(dict.fromkeys([*by_meaning, *openings, *by_words]))
        ranked: list[Ranked] = []
        for at, excerpt in enumerate(shortlist[:_MOST]):
            if at >= _BATCH and at % (_BATCH // 2) == 0 and max(entry.score for entry in ranked) >= PLAIN + 1:
                break
            ranked.append(Ranked(excerpt, self._score(question, english, excerpt, shares[excerpt])))
        return sorted(ranked, key=lambda entry: -entry.score)

    def _word_shares(self, wordings: Sequence[str]) -> dict[Excerpt, float]:
        """How much of the question each excerpt holds, where a rare word counts for more."""
        shares = dict.fromkeys(self._terms, 0.0)
        for asked in filter(None, map(asked_terms, wordings)):
            held = Counter(term for found in self._terms.values() for term in asked & found)
            weights = {term: math.log(1 + (len(shares) + 1) / (held[term] + 1)) for term in asked}
            for excerpt, found in self._terms.items():
                share = sum(weights[term] for term in asked & found) / sum(weights.values())
                shares[excerpt] = max(shares[excerpt], share)
        return shares

    def _score(self, question: str, english: str, excerpt: Excerpt, share: float) -> float:
        run = current_run()
        in_english, is_foreign = is_english(excerpt.source.text), run.language != "en"
        wordings = [english] * bool(english and in_english) + [question] * (not is_foreign)
        is_english_pair = in_english and bool(wordings)
        if not (ranker := run.judges.ranker(english=is_english_pair)):
            return UNRELATED + 16 * share
        for wording in wordings or [question]:
            if (wording, excerpt) not in self._scores:
                run.check()
                self._scores[wording, excerpt] = ranker(wording, excerpt.in_context)
        own = max(self._scores[wording, excerpt] for wording in wordings or [question])
        # The ranker learnt from prose, and passes over a table's row that has the very words.
        by_words = UNRELATED + 9 * share if excerpt.passages[0].is_row else -math.inf
        return max(own, by_words)


def choose(
    ranked: Sequence[Ranked], tokens: int, *, margin: float = math.inf, seen: Collection[Passage] = ()
) -> list[Ranked]:
    """The best that fit. Those more than `margin` behind the first are left out, as is what was seen."""
    chosen: list[Ranked] = []
    for entry in ranked:
        if not (unseen := tuple(passage for passage in entry.excerpt.passages if passage not in seen)):
            continue
        cost = tokens_in(Excerpt(unseen).text)
        if chosen and (entry.score < chosen[0].score - margin or tokens < 20):
            break
        if not chosen or cost <= tokens + 20:
            chosen.append(Ranked(Excerpt(unseen), entry.score))
            tokens -= cost
    return chosen


def passages_in(ranked: Iterable[Ranked]) -> list[Passage]:
    return [passage for entry in ranked for passage in entry.excerpt.passages]


def reading_budget() -> int:
    """Tokens of evidence for one reading. It doubles with the model's speed, up to a share of its context."""
    model, tokens = current_run().model, 220
    # A model that does not tell its speed runs on a server.
    while 2 * tokens <= min((model.read_speed or 300) * 3, model.context_tokens / 6):
        tokens *= 2
    return tokens
