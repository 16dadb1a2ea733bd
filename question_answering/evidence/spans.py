"""The phrases of the evidence that could be a short answer. The model may only pick among them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from question_answering.evidence.numbers import MONTHS, find_dates, find_numbers
from question_answering.evidence.passages import Passage, subject_of
from question_answering.evidence.questions import Question
from question_answering.evidence.words import STOP_WORDS, names, terms, without_particle

_LONGEST = 8  # words
WORD = re.compile(
    r"(?:(?<![\w)])[-−.](?=\d)|[A-Z]{0,2}[$€£₩])?"
    r"(?:[A-Z]\.(?:[A-Z]\.)*|(?:St|Jr|Inc|Dr)\.|\w+(?:(?:[-–'’&](?!s\b)|\.(?=[a-z])|(?<=\d)[.,:/](?=\d))\w+)*"
    r"(?:[%!+]|(?<=\d) ?°[CF]|(?<=\d)\s(?:thousand|[mb]illion|trillion)\b)?)"
)
_JOINS = re.compile(r" |[-–:,] | [-–&] |['’]s? |['’]|/| \"|\" ")
_CLAUSE = frozenset("is was are were which who whose where has had also that".split())  # noqa: SIM905
_ROUGHLY = ("over", "about", "more", "to")
_ABOUT_TIME = re.compile(
    r"when|year|date|day|time|period|century|season|month|era\b|언제|[년날때]", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Span:
    passage: Passage
    line: str  # the passage's text, or the subject of its source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.line[self.start : self.end]


def spans_in(question: Question, passages: Sequence[Passage]) -> list[Span]:
    """Those of the form that the question asks for, or all of them if none has that form."""
    asked = set(terms(question.text))
    lines = {passage.text: passage for passage in passages}
    for passage in passages:
        lines.setdefault(subject_of(passage.source), passage)
    spans = [
        Span(passage, line, *edges) for line, passage in lines.items() for edges in _phrases(line, asked)
    ]
    return [span for span in spans if _fits(span.text, question)] or spans


def candidates(question: Question, passages: Sequence[Passage]) -> list[str]:
    return list(dict.fromkeys(span.text for span in spans_in(question, passages)))


def _phrases(text: str, asked: set[str]) -> Iterator[tuple[int, int]]:
    words = list(WORD.finditer(text))
    known = [set(terms(word[0])) <= asked for word in words]
    # A name that the question itself gives is not its answer, nor the start of it.
    given = [
        range(match.start(), match.end())
        for name in names(text)
        if _is_given(name, asked)
        for match in re.finditer(re.escape(name) + r"(?! [A-Z])", text)
    ]
    for first, opening in enumerate(words):
        starts_title = (
            opening[0][0].isupper() and text[opening.end() : opening.end() + 2].strip()[:1].isupper()
        )
        filler = opening[0].lower() in STOP_WORDS and opening[0] not in _ROUGHLY and not starts_title
        if filler or any(opening.start() in name for name in given):
            continue
        for last in range(first, min(first + _LONGEST, len(words))):
            word = words[last]
            gap = text[words[last - 1].end() : word.start()]
            new_clause = word[0] in _CLAUSE or (
                gap == ", " and opening[0][0].isupper() and word[0][0].islower() and word[0] != "and"
            )
            if last > first and (new_clause or not _JOINS.fullmatch(gap)):
                break
            phrase = text[opening.start() : word.end()]
            if word[0] not in STOP_WORDS and not all(known[first : last + 1]) and phrase.count('"') % 2 == 0:
                yield opening.start(), word.end()
                if (bare := without_particle(phrase)) != phrase:
                    yield opening.start(), opening.start() + len(bare)


def _is_given(name: str, asked: set[str]) -> bool:
    """The question has the name, perhaps without a middle name."""
    words = terms(name)
    return set(words) <= asked or (len(words) > 2 and {words[0], words[-1]} <= asked)


def _fits(phrase: str, question: Question) -> bool:
    dates = find_dates(phrase)
    is_date = bool(dates) and dates[0].start == 0 and dates[-1].end >= len(phrase) - 3
    if question.form in ("date", "year"):
        return (is_date or bool(re.search(r"(?:\d0s|century|\d[년월일]|세기)$", phrase))) and phrase.count(
            " "
        ) < 6
    if question.form == "number":
        bare = re.sub(rf"^(?:[-−.]|[A-Z]{{0,2}}[$€£₩]|(?:{'|'.join(_ROUGHLY)}) (?:than )?)", "", phrase)
        return bare.count(" ") < 4 and any(number.start == 0 for number in find_numbers(bare))
    if phrase.split()[0].lower() in MONTHS and not phrase.partition(" ")[2][:1].isupper():
        is_date = True
    if question.form == "name":
        return not dates and not is_date and not phrase[0].islower() and not phrase.split()[-1][0].islower()
    return not is_date or bool(_ABOUT_TIME.search(question.text))
