"""What the wording alone says for a phrase as the answer: its shape, its neighbours and its source."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from question_answering.evidence.gap import Gap, gap_in
from question_answering.evidence.numbers import find_dates
from question_answering.evidence.passages import Passage, passages_of, subject_of
from question_answering.evidence.questions import Question
from question_answering.evidence.ranking import Ranked
from question_answering.evidence.spans import WORD, Span, spans_in
from question_answering.evidence.words import (
    KIN,
    NATIONALITY,
    STOP_WORDS,
    names,
    plain,
    terms,
    without_particle,
)

Clues = dict[str, float]
_REACH = 12  # words on either side of a phrase
_LIFE_DATES = re.compile(r"\bborn\b|\d{4} ?[–-]")


@dataclass(frozen=True, slots=True)
class _Word:
    text: str
    start: int
    end: int
    asked: set[str]  # the question's terms that it matches


def clues_in(question: Question, ranked: Sequence[Ranked]) -> Iterator[tuple[Span, list[Clues]]]:
    """Spans that share a passage, a first word or a last word share those parts of their clues."""
    context = _Context(gap_in(question), ranked)
    standing, opening, closing = cache(context.standing), cache(context.opening), cache(context.closing)
    for span in spans_in(question, [entry.passage for entry in ranked]):
        edges = opening(span.line, span.start), closing(span.line, span.end)
        yield span, [standing(span.passage), *edges, context.shape(span), context.subject(span)]


class _Context:
    def __init__(self, gap: Gap, ranked: Sequence[Ranked]) -> None:
        self.gap = gap
        self.entries = {entry.passage: entry for entry in ranked}
        self.best = max((entry.score for entry in ranked), default=0.0)
        self.subjects = {_key(subject_of(entry.passage.source)): entry for entry in reversed(ranked)}
        self.mentions = Counter(
            name for entry in ranked for name in set(map(_key, names(entry.passage.text)))
        )
        asked = {entry.passage.source for entry in ranked if entry.features.get("title_is_asked")}
        self.openings = [f" {plain(source.text[:1000])} " for source in asked]
        self.words_of = cache(self._words_of)

    def _words_of(self, line: str) -> list[_Word]:
        def matched(word: str) -> set[str]:
            own = set(terms(word))
            return {term for term in self.gap.asked if not own.isdisjoint(KIN.get(term, [term]))}

        return [_Word(word[0], *word.span(), matched(word[0])) for word in WORD.finditer(line)]

    def standing(self, passage: Passage) -> Clues:
        entry = self.entries[passage]
        held = {term for word in self.words_of(passage.text) for term in word.asked}
        return {
            **{f"{self.gap.route}_{name}": value for name, value in entry.features.items()},
            **{f"has_{name}": sum(near.get(t, 0) for t in held) for name, near in self.gap.nearness.items()},
            "passage": (entry.score - self.best) / 3,
            "has_focus": bool(self.gap.head & held),
        }

    def _neighbours(self, side: str, words: Sequence[_Word]) -> Clues:
        gap = self.gap
        reach = {t: 0.75**steps for steps, word in reversed([*enumerate(words[:_REACH])]) for t in word.asked}
        return {
            **{
                f"{side}_{name}": sum(value * near.get(term, 0) for term, value in reach.items())
                for name, near in gap.nearness.items()
            },
            f"{side}_plain": sum(value for term, value in reach.items() if term not in gap.named),
            f"{side}_named": sum(value for term, value in reach.items() if term in gap.named),
            f"{side}_focus": max((value for term, value in reach.items() if term in gap.focus), default=0),
        }

    def opening(self, line: str, start: int) -> Clues:
        word, *earlier = [word for word in reversed(self.words_of(line)) if word.start <= start]
        previous = earlier[0].text if earlier and line[earlier[0].end : start] == " " else ""
        governing = next(
            (w.text.lower() for w in earlier[:2] if w.text.lower() not in ("the", "a", "an")), ""
        )
        small, upper, kind = previous.lower() in STOP_WORDS, word.text[0].isupper(), self.gap.kind
        return self._neighbours("left", earlier) | {
            "cuts_name_left": upper and previous[:1].isupper() and not small,
            "cuts_of_left": upper and previous == "of" and any(w.text[0].isupper() for w in earlier[1:2]),
            "cuts_phrase_left": not upper and bool(previous) and not small and previous.isascii(),
            "after_small_word": small or without_particle(previous) != previous,
            "same_preposition": governing in self.gap.prepositions,
            "opens_line": not earlier,
            "opens_asked": bool(word.asked - self.gap.focus),
            "opens_verb": not upper and word.text.endswith(("ed", "ing", "ly")),
            "in_brackets": line.rfind("(", 0, start) > line.rfind(")", 0, start),
            f"{kind}_after_in": governing in ("in", "at", "from"),
            f"{kind}_after_by": governing == "by",
            f"{kind}_after_is": governing in ("is", "was", "as"),
            f"{kind}_capital": upper,
            f"{kind}_digit": word.text[0].isdigit(),
            f"{kind}_opens_nationality": bool(NATIONALITY.fullmatch(word.text)),
        }

    def closing(self, line: str, end: int) -> Clues:
        word, *later = [word for word in self.words_of(line) if word.end >= end]
        following = later[0].text if later and line[word.end : later[0].start] == " " else ""
        upper, content = word.text[0].isupper(), bool(following) and following.lower() not in STOP_WORDS
        return self._neighbours("right", later) | {
            "cuts_name_right": upper and following[:1].isupper(),
            "cuts_of_right": following == "of",
            "cuts_phrase_right": not upper and content and not later[0].asked and word.end == end,
            "before_digit": following[:1].isdigit(),
            "before_and": following == "and",
            "before_stop": not following,
            "before_particle": word.end > end,
            "keeps_particle": word.end == end and without_particle(word.text) != word.text,
            "ends_in_focus": bool(word.asked & self.gap.head),
            "ends_asked": bool(word.asked - self.gap.focus),
            "ends_verb": not upper and word.text.endswith(("ed", "ly", "다", "고", "며", "한", "된")),
            f"{self.gap.kind}_ends_capital": upper,
        }

    def shape(self, span: Span) -> Clues:
        text, kind = span.text, self.gap.kind
        words, found = text.split(), terms(text)
        return {
            f"{kind}_one_word": len(words) == 1,
            f"{kind}_length": min(len(words), 6) / 3,
            f"{kind}_comma": "," in text,
            f"{kind}_has_date": bool(find_dates(text)),
            "asked_share": len(self.gap.asked.intersection(found) - self.gap.focus) / max(len(found), 1),
            "small_words": sum(word in STOP_WORDS and word not in ("of", "and") for word in words),
            "has_and": "and" in words,
            "mixed_case": text[0].isupper() != words[-1][0].isupper() and not text[0].isdigit(),
            "quoted": span.line.endswith('"', 0, span.start) and '"' in span.line[span.end : span.end + 2],
        }

    def subject(self, span: Span) -> Clues:
        """What the other sources know of the phrase."""
        key, passage = _key(span.text), span.passage
        clues: Clues = {
            "repeated": min(self.mentions[key], 3) / 3,
            "in_common": sum(f" {key} " in opening for opening in self.openings) > 1,
        }
        opens_source = passage.index == 0 and span.start < 5 and span.line == passage.text
        if about := self.subjects.get(key) or (self.entries[passage] if opens_source else None):
            source = about.passage.source
            definition = f"{source.title} {passages_of(source)[0].text[:200]}"
            clues |= {
                f"{self.gap.route}_is_subject": True,
                f"{self.gap.route}_own_subject": source == passage.source,
                f"{self.gap.route}_subject_words": about.features.get("source_words", 0),
                "subject_is_focus": not self.gap.head.isdisjoint(terms(definition)),
                f"{self.gap.kind}_subject_is_person": bool(_LIFE_DATES.search(definition)),
            }
        return clues


def _key(name: str) -> str:
    return plain(name).removeprefix("the ")
