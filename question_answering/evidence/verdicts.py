"""Is a claim borne out by its sources, ruled out by them, or neither?

The checker settles what is plain in English, and the chat model the rest. Code has the last word on figures and names.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import TYPE_CHECKING

from question_answering.asking import OneOf
from question_answering.evidence.numbers import quantities
from question_answering.evidence.passages import Passage, coverage, passages_of, subject_of
from question_answering.evidence.source import Source
from question_answering.evidence.verifying import crosses_languages, figures_agree
from question_answering.evidence.words import is_english, named_terms, names, terms
from question_answering.judging import Embedder, Entailment
from question_answering.prompts.jobs import EXAMINER, FALSE, TRUE, UNSAID
from question_answering.run import current_run

if TYPE_CHECKING:
    import numpy as np

_ALL_EMBEDDED, _BY_WORDS, _RANKED, _READ = 400, 100, 8, 3  # sentences
_UNRELATED, _NEAR, _TO_DENY, _PLAIN, _MARGIN = (
    0.1,
    0.3,
    0.35,
    0.6,
    0.35,
)  # in closeness, which runs from about 0 to 1
_SURE = 0.9  # for the checker
_LIKELY, _CERTAIN = 0.65, 0.97  # for the chat model

Quote = tuple[Passage, ...]


class Mark(StrEnum):
    SUPPORTED = "✓"
    CONTRADICTED = "✗"
    NOT_FOUND = "?"


@dataclass(frozen=True, slots=True)
class Verdict:
    mark: Mark
    quotes: Quote = ()


@dataclass(slots=True)
class Examiner:
    """For the claims of one text, which meet the same sentences again and again."""

    _meanings: dict[str, "np.ndarray"] = field(default_factory=dict)

    def judge(self, claim: str, subject: str, sources: Sequence[Source]) -> Verdict:
        """`subject` is an earlier sentence that says what the claim is about."""
        passages = [passage for source in dict.fromkeys(sources) for passage in passages_of(source)]
        if not (closest := self._closest(claim, subject, passages)):
            return Verdict(Mark.NOT_FOUND)
        case = _Case(claim, subject, sources, _with_subjects(list(closest)), max(closest.values()))
        # The checker is surest of one short quote, but a claim may join several.
        groups = [*([passage] for passage in closest), list(closest)[:2], list(closest)]
        odds = _check(claim, list(dict.fromkeys(map(_with_subjects, groups))))
        return case.with_checker(odds) if odds else case.without_checker()

    def _closest(self, claim: str, subject: str, passages: Sequence[Passage]) -> dict[Passage, float]:
        """The embedder finds a paraphrase that the ranker passes over, and the ranker tells near ones apart."""
        run, words, about = current_run(), set(terms(claim)), set(terms(subject))
        if len(passages) > _ALL_EMBEDDED:
            passages = heapq.nlargest(
                _BY_WORDS, passages, lambda p: len(words & p.terms) + len(about & p.terms) / 4
            )
        embed = run.judges.embedder()
        scores = {p: coverage(words, [p]) * (0.2 if embed else 1) for p in passages}
        if embed:
            meant = self._meaning(claim, embed)
            scores = {p: score + float(meant @ self._meaning(p.text, embed)) for p, score in scores.items()}
        scores = {p: scores[p] for p in heapq.nlargest(_RANKED, scores, scores.__getitem__)}
        english = is_english(claim) and 2 * sum(is_english(p.text) for p in scores) >= len(scores)
        if ranker := run.judges.ranker(english=english):
            for passage in scores:
                run.check()
                scores[passage] += ranker(claim, _in_place(_with_subjects([passage]))) / 40
        if about:
            for passage in scores:
                for text in (passage.source.text, _in_place(_with_subjects([passage]))):
                    scores[passage] += 0.15 * len(about.intersection(terms(text))) / len(about)
        best = heapq.nlargest(_READ, scores, scores.__getitem__)
        return {p: scores[p] for p in best if scores[p] >= max(_UNRELATED, scores[best[0]] - _MARGIN)}

    def _meaning(self, text: str, embed: Embedder) -> "np.ndarray":
        if text not in self._meanings:
            current_run().check()
            self._meanings[text] = embed(text)
        return self._meanings[text]


@dataclass(frozen=True, slots=True)
class _Case:
    claim: str
    subject: str
    sources: Sequence[Source]
    read: Quote  # all the closest sentences, which are quoted where the checker cannot single one out
    closeness: float

    def with_checker(self, odds: dict[Quote, Entailment]) -> Verdict:
        """`odds` has the closest quote first."""
        nearest, follows = next(iter(odds)), max(judged.follows for judged in odds.values())
        by_support = sorted(odds, key=lambda quote: -round(odds[quote].follows, 1))
        backing = next((q for q in by_support if odds[q].follows >= 0.5 and self._agrees(q)), None)
        # A sentence about something else often looks like a denial.
        deniers = [q for q in odds if q in (nearest, self.read) or odds[q].contradicts >= _SURE]
        against = next((quote for quote in deniers if odds[quote].contradicts >= 0.5), None)
        is_denied = odds[nearest].contradicts >= _SURE
        if not self.subject:  # the checker knows nothing of what "it" is
            if backing and odds[backing].follows >= _SURE and not is_denied:
                return Verdict(Mark.SUPPORTED, backing)
            if is_denied and self.closeness >= _PLAIN and follows < 0.5:
                return Verdict(Mark.CONTRADICTED, nearest)
        if self.closeness < _NEAR and follows < 0.5:
            return Verdict(Mark.NOT_FOUND)
        said, confidence = self._ask()
        is_likely, is_certain = confidence >= _LIKELY, confidence >= _CERTAIN
        if against and (said == FALSE or not (is_likely or backing)):
            return Verdict(Mark.CONTRADICTED, against)
        if said == FALSE and is_certain and follows < 0.5:
            return Verdict(Mark.CONTRADICTED, self.read)
        is_backed = follows >= _SURE or (not against and (is_certain or (is_likely and follows >= 0.2)))
        if said != TRUE or not is_backed:
            return Verdict(Mark.NOT_FOUND)
        return Verdict(Mark.SUPPORTED, backing) if backing else self._by_details(is_sure=follows >= _SURE)

    def without_checker(self) -> Verdict:
        if self.closeness < _NEAR:
            return Verdict(Mark.NOT_FOUND)
        said, confidence = self._ask()
        if said == FALSE and self.closeness >= _TO_DENY:
            return Verdict(Mark.CONTRADICTED, self.read)
        if said == TRUE and (confidence >= _LIKELY or self.closeness >= _PLAIN):
            return self._by_details(is_sure=False)
        return Verdict(Mark.NOT_FOUND)

    def _ask(self) -> tuple[str, float]:
        about = "".join(f"({name}) " for name in names(self.subject)[:1])
        prompt = f"Text: {_in_place(self.read)}\nClaim: {about}{self.claim}"
        reply = current_run().model.ask(EXAMINER, prompt, OneOf((TRUE, FALSE, UNSAID)))
        return reply.text, reply.confidence or 1.0

    def _agrees(self, quote: Quote) -> bool:
        return figures_agree(self.claim, _in_place(quote)) and self._has_names(quote)

    def _has_names(self, quote: Quote) -> bool:
        """Anywhere in the quoted documents: a report need not name its company in every sentence."""
        titles, named = {passage.source.title for passage in quote}, named_terms(self.claim)
        held = " ".join(" ".join([s.title, *s.links, s.text]) for s in self.sources if s.title in titles)
        return len(named.intersection(terms(held))) >= 0.75 * len(named) or crosses_languages(
            self.claim, quote
        )

    def _by_details(self, *, is_sure: bool) -> Verdict:
        """The chat model finds the claim in what it read. Do its names and figures stand there?"""
        if self._agrees(self.read):
            return Verdict(Mark.SUPPORTED, self.read)
        if not self._has_names(self.read):
            return Verdict(Mark.NOT_FOUND)
        given, claimed = quantities(" ".join(passage.text for passage in self.read)), quantities(self.claim)
        missed = [
            (value, unit, [other for other, its in given if its == unit and (other, its) not in claimed])
            for value, unit in claimed
            if (value, unit) not in given
        ]
        is_rounded = all(_is_rounded(*figure) for figure in missed)
        if is_rounded and is_sure:
            return Verdict(Mark.SUPPORTED, self.read)
        if not is_rounded and not is_sure and all(others for _, _, others in missed):
            return Verdict(Mark.CONTRADICTED, self.read)
        return Verdict(Mark.NOT_FOUND)


def _with_subjects(passages: Sequence[Passage]) -> Quote:
    """A sentence about "it" needs the one before."""
    found = []
    for passage in passages:
        found += [passages_of(passage.source)[passage.index - 1]] * bool(passage.leans_back and passage.index)
        found.append(passage)
    return tuple(dict.fromkeys(found))


def _in_place(quote: Quote) -> str:
    """Under their title and heading, which often hold the name or year that a sentence takes for granted."""
    lines: dict[str, list[str]] = {}
    for passage in sorted(quote, key=lambda passage: passage.index):
        source = passage.source
        first = source.text.partition("\n")[0].removeprefix("## ")
        title = source.links[0] if source.private and source.links else subject_of(source)
        if source.private and len(first) < 100 and first[-1:] not in ".!?" and first[:1] != "|":
            title = first
        lines.setdefault(", ".join(filter(None, dict.fromkeys([title, passage.heading]))), []).append(
            passage.text
        )
    return "\n".join(f"{place}: {' '.join(texts)}" for place, texts in lines.items())


def _check(claim: str, quotes: Sequence[Quote]) -> dict[Quote, Entailment]:
    """Nothing, unless the claim and its closest quote are English."""
    if not (
        is_english(claim) and is_english(_in_place(quotes[0])) and (checker := current_run().judges.checker())
    ):
        return {}
    return {quote: checker(text, claim) for quote in quotes if is_english(text := _in_place(quote))}


def _is_rounded(value: Decimal, unit: str, others: Sequence[Decimal]) -> bool:
    """As in "nearly 200", or a small count of things that the quote lists. A year is never rounded."""
    is_round = value % 10 == 0 and (bool(unit) or not 1000 < value < 2200)
    return (is_round and any(abs(other - value) <= value / 10 for other in others)) or (
        value < 5 and not others
    )
