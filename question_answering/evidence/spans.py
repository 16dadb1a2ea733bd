"""The phrases of the evidence that could be a short answer. The model may only pick among them."""

import re
from collections.abc import Iterator, Sequence

from question_answering.evidence.numbers import find_dates, find_numbers
from question_answering.evidence.passages import Passage, subject_of
from question_answering.evidence.questions import Question
from question_answering.evidence.words import STOP_WORDS, names, terms, without_particle

_LONGEST = 9  # words
_WORD = re.compile(r"[$€£₩]?(?:[A-Z]\.(?:[A-Z]\.)*|(?:St|Jr|Inc|Dr)\.|\w+(?:(?:[-–'’&/](?!s\b)|(?<=\d)[.,:](?=\d))\w+)*[%!+]?)")
_JOINS = re.compile(r",? |[-–:] | [-–&] |['’]s? |['’]|\. (?=[A-Z])")
_CLAUSE = frozenset({"is", "was", "are", "were", "which", "who", "whose", "where", "has", "had"})


def candidates(question: Question, passages: Sequence[Passage]) -> dict[str, Passage]:
    """Each phrase, with the first passage that holds it."""
    asked = set(terms(question.text))
    found: dict[str, Passage] = {}
    for in_title in (False, True):
        for passage in passages:
            for phrase in _phrases(subject_of(passage.source) if in_title else passage.text, asked):
                if phrase not in found and _fits(phrase, question):
                    found[phrase] = passage
    return found


def _phrases(text: str, asked: set[str]) -> Iterator[str]:
    words = list(_WORD.finditer(text))
    known = [set(terms(word[0])) <= asked for word in words]
    # A name that the question itself gives is not its answer, nor the start of it.
    given = [
        range(match.start(), match.end())
        for name in names(text)
        if set(terms(name)) <= asked
        for match in re.finditer(re.escape(name) + r"(?! [A-Z])", text)
    ]
    for first, opening in enumerate(words):
        if (opening[0] in STOP_WORDS and opening[0] not in ("over", "about", "more", "to")) or any(
            opening.start() in name for name in given
        ):
            continue
        for last in range(first, min(first + _LONGEST, len(words))):
            word = words[last]
            gap = text[words[last - 1].end() : word.start()]
            if last > first and (word[0] in _CLAUSE or not _JOINS.fullmatch(gap)):
                break
            if word[0] not in STOP_WORDS and not all(known[first : last + 1]):
                phrase = text[opening.start() : word.end()]
                yield phrase
                if (bare := without_particle(phrase)) != phrase:
                    yield bare


def _fits(phrase: str, question: Question) -> bool:
    if question.form in ("date", "year"):
        dates = find_dates(phrase)
        dated = dates and dates[0].start == 0 and dates[-1].end >= len(phrase) - 3
        return bool(dated or re.search(r"(?:\d0s|century|\d[년월일]|세기)$", phrase)) and phrase.count(" ") < 6
    if question.form == "number":
        return phrase.count(" ") < 5 and any(phrase.count(" ", 0, n.start) <= 2 and (n.start == 0 or phrase.startswith(("$", "€", "£", "₩", "over", "about", "more"))) for n in find_numbers(phrase))
    return True
