"""Ranking the passages of all sources together, and choosing what the model reads."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

from question_answering.evidence.fitted import weigh
from question_answering.evidence.numbers import find_dates, find_numbers
from question_answering.evidence.passages import Passage, passages_of, subject_of
from question_answering.evidence.questions import parse
from question_answering.evidence.source import Source
from question_answering.evidence.weighting import Weighted
from question_answering.evidence.words import KIN, named_terms, plain, terms, tokens_in

_SHORTLIST = 60


@dataclass(frozen=True, slots=True, eq=False)
class Ranked:
    passage: Passage
    score: float
    features: dict[str, float]


@dataclass(slots=True)
class Evidence:
    """Everything that the tools have brought back in one run."""

    sources: list[Source] = field(default_factory=list)
    _passages: dict[Source, list[Passage]] = field(default_factory=dict)
    _places: dict[tuple[str, Source], int] = field(default_factory=dict)
    _texts: set[str] = field(default_factory=set)
    _ranked: dict[tuple[str, str], list[Ranked]] = field(default_factory=dict)

    def add(self, sources: Iterable[Source], query: str = "") -> None:
        self._ranked.clear()
        for place, source in enumerate(sources):
            self._places.setdefault((query, source), place)
            if source not in self._passages:
                # A reprint adds nothing, but a short line may well mean something else under another title.
                new = [p for p in passages_of(source) if len(p.text) < 100 or p.text not in self._texts]
                self._texts.update(passage.text for passage in new)
                self._passages[source] = new
                self.sources.append(source)

    @property
    def passages(self) -> list[Passage]:
        return [passage for passages in self._passages.values() for passage in passages]

    def rank(self, question: str, translation: str = "") -> list[Ranked]:
        """The best passages for the question, best first. Each is scored in the language that suits it."""
        if (question, translation) in self._ranked:
            return self._ranked[question, translation]
        best: dict[Passage, Ranked] = {}
        for wording in filter(None, (question, translation)):
            for passage, features in _Scorer(wording, self._passages, self._places).features().items():
                score = weigh("passage", features)
                if passage not in best or score > best[passage].score:
                    best[passage] = Ranked(passage, score, features)
        self._ranked[question, translation] = sorted(best.values(), key=lambda ranked: -ranked.score)
        return self._ranked[question, translation]


class _Scorer:
    def __init__(
        self, question: str, passages: dict[Source, list[Passage]], places: dict[tuple[str, Source], int]
    ) -> None:
        self.question, self.form, self.places = question, parse(question).form, places
        self.by_source = {source: found for source, found in passages.items() if found}
        self.asked = frozenset(terms(question))
        self.pairs = set(pairwise(terms(question)))
        self.named = self.asked.intersection(named_terms(question))
        self.words = Weighted(self.asked, chain(*passages.values()), KIN, smoothing=2, named=self.named)
        self.matches = self.words.matches
        self.subjects = {source: plain(subject_of(source)) for source in self.by_source}
        self.short_names = {source: plain(subject_of(source).partition(", ")[0]) for source in self.by_source}
        self.titles = {source: self.asked.intersection(terms(source.title)) for source in self.by_source}
        self.covered = {s: self.titles[s] | self.words.held_by(found) for s, found in self.by_source.items()}

    def features(self) -> dict[Passage, dict[str, float]]:
        about = {source: self._about(source) for source in self.by_source}
        table = {passage: about[passage.source] | self._own(passage) for passage in self._shortlist(about)}
        first = {p: weigh("passage", row) for p, row in table.items()}
        if not first:
            return {}
        leader = max(first, key=first.__getitem__)
        settled = self.matches[leader] | self.titles[leader.source]
        # A good sentence that names another source is a bridge to it, and lifts both ends.
        strength = {passage: math.exp((score - first[leader]) / 4) for passage, score in first.items()}
        peak: dict[Source, float] = defaultdict(float)
        for passage, value in strength.items():
            peak[passage.source] = max(peak[passage.source], value)
        named_by: dict[Source, float] = defaultdict(float)
        linked: dict[Source, set[Source]] = defaultdict(set)
        for passage, row in table.items():
            targets = self._named_in(passage)
            for source in targets:
                linked[source].add(passage.source)
                linked[passage.source].add(source)
                if not about[source]["title_is_asked"]:
                    named_by[source] = max(named_by[source], strength[passage])
            row["names_a_source"] = max(
                (math.sqrt(peak[s] * strength[passage]) for s in targets), default=0.0
            )
        for passage, row in table.items():
            source = passage.source
            own = self.matches[passage] | self.titles[source]
            row["words_still_open"] = self.words.share(own - settled)
            row["named_by_best"] = named_by[source]
            row["is_best_source"] = float(source == leader.source)
            # A namesake that matches the same words as the best source adds nothing to it.
            namesake = source != leader.source and self.titles[source] & self.titles[leader.source]
            row["rival_of_best"] = float(bool(namesake) and not row["title_is_asked"])
            # A question with two hops is covered by two sources, one of which names the other.
            partners = [frozenset[str](), *(self.covered[other] for other in linked[source])]
            row["words_with_partner"] = max(self.words.share(own | words) for words in partners)
            row["words_of_pair"] = max(self.words.share(self.covered[source] | words) for words in partners)
            row["linked_to_best"] = max((peak[other] for other in linked[source]), default=0.0)
            row["linked_to_asked"] = max((about[s]["title_is_asked"] for s in linked[source]), default=0.0)
        return table

    def _named_in(self, passage: Passage) -> list[Source]:
        text, own = f" {plain(passage.text)} ", self.subjects[passage.source]
        return [
            source
            for source, name in self.short_names.items()
            if name not in own and len(name) > 2 and f" {name} " in text
        ]

    def _shortlist(self, about: dict[Source, dict[str, float]]) -> list[Passage]:
        def promise(passage: Passage) -> float:
            shares = self.words.share(self.matches[passage]) + self.words.share(
                self.matches[passage] - self.titles[passage.source]
            )
            return shares + 0.2 * about[passage.source]["title_words"]

        best = sorted(self.matches, key=promise, reverse=True)[:_SHORTLIST]
        return list(dict.fromkeys(best + [p for found in self.by_source.values() for p in found[:4]]))

    def _about(self, source: Source) -> dict[str, float]:
        question = f" {plain(self.question)} "
        spellings = [self.subjects[source], *map(plain, source.links)]
        longer = [s for s in self.subjects.values() if f" {s} " in question and s != self.subjects[source]]
        asked = any(f" {s} " in question and not any(s in other for other in longer) for s in spellings)
        # Beside a proper name, an article on one of the question's common nouns is not its subject.
        asked = asked and (
            not self.named or " " in self.subjects[source] or bool(self.named & self.titles[source])
        )
        title = set(terms(source.title))
        place = self.places.get((self.question, source))
        return {
            "source_words": self.words.share(self.covered[source]),
            "source_names": len(self.covered[source] & self.named) / max(len(self.named), 1),
            "no_names": float(bool(self.named) and not self.covered[source] & self.named),
            "title_is_asked": float(asked),
            "title_words": len(self.titles[source]) / max(len(title), 1),
            "search_rank": 0.0 if place is None else 1 / (place + 1),
            "best_rank": max(1 / (at + 1) for (_, found), at in self.places.items() if found == source),
        }

    def _own(self, passage: Passage) -> dict[str, float]:
        matched, title = self.matches[passage], self.titles[passage.source]
        siblings = passages_of(passage.source)[max(passage.index - 3, 0) : passage.index + 3]
        nearby = [self.matches.get(p, ()) for p in siblings if p.paragraph == passage.paragraph]
        return {
            "words": self.words.share(matched),
            "words_with_title": self.words.share(matched | title),
            "plain_words": len(matched - self.named) / max(len(self.asked - self.named), 1),
            "nearby_words": self.words.share(title.union(self.words.match(terms(passage.heading)), *nearby)),
            "word_pairs": len(self.pairs & set(pairwise(terms(passage.text)))) / max(len(self.pairs), 1),
            "opens_source": float(passage.index == 0),
            "right_form": float(self._could_answer(passage.text)),
            "length": math.log(tokens_in(passage.text)) / 4,
        }

    def _could_answer(self, text: str) -> bool:
        if self.form in ("date", "year"):
            return bool(find_dates(text))
        if self.form == "number":
            return len(find_numbers(text)) > len(find_dates(text))
        return False


def choose(ranked: Sequence[Ranked], tokens: int, *, margin: float = math.inf) -> list[Passage]:
    """The best passages that fit, best first. Those more than `margin` behind the first are left out."""
    chosen: list[Passage] = []
    for entry in ranked:
        passage = entry.passage
        if chosen and (entry.score < ranked[0].score - margin or tokens < 12):
            break
        before = passages_of(passage.source)[passage.index - 1]
        # In an opening paragraph, the title says who "she" is.
        leans = passage.leans_back and passage.paragraph > 0 and before.paragraph == passage.paragraph
        unit = [p for p in ([passage, before] if leans else [passage]) if p not in chosen]
        cost = sum(tokens_in(p.text) for p in unit)
        if not chosen or cost <= tokens:
            chosen += unit
            tokens -= cost
    return chosen


def as_text(passages: Sequence[Passage]) -> str:
    """One line a source, its sentences in their own order. The best comes last, where models look most."""
    by_source: dict[Source, list[Passage]] = defaultdict(list)
    for passage in passages:
        by_source[passage.source].append(passage)
    lines = []
    for source, found in reversed(by_source.items()):
        text = " ".join(passage.text for passage in sorted(found, key=lambda passage: passage.index))
        named = plain(text).removeprefix("the ").startswith(plain(subject_of(source)).removeprefix("the "))
        lines.append(text if named else f"{subject_of(source)}: {text}")
    return "\n".join(lines)
