"""A question as a sentence with a gap in it: what kind of thing fills the gap, and which words stand near it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from question_answering.evidence.descriptions import innermost
from question_answering.evidence.questions import Question
from question_answering.evidence.spans import WORD
from question_answering.evidence.words import language_of, named_terms, terms

_ASKING = re.compile(
    r"what|which|whom?|where|when|how|(?:무엇|뭐|무슨|누구|누가|어디|언제|얼마|어느|어떤|몇).*"
)
_PREPOSITIONS = frozenset("in on at by for from to with as of after under about into".split())  # noqa: SIM905
_FEW = 3  # words besides names
_KINDS = {
    "class": "type|kind|sort|genre|profession|occupation|job|position|role|style|form|sport|instrument",
    "place": "place|city|town|state|county|country|region|village|province|district|island|location|capital",
    "person": "^person$",
    "nationality": "nationality",
}


@dataclass(frozen=True, slots=True)
class Gap:
    kind: str
    asked: set[str]  # all of the question's terms
    named: set[str]  # those in names
    focus: set[str]  # those that say what is asked for: "record label"
    head: set[str]  # the last of these
    prepositions: set[str]  # "born in what city", "who was it made by"
    nearness: dict[
        str, dict[str, float]
    ]  # of each term to the gap, from either side, and to the question's end
    route: str  # to the answer: "direct", "described" ("Which film starred...") or "related" (through another thing)


def gap_in(question: Question) -> Gap:
    asked, focus = set(terms(question.text)), terms(question.focus)
    words = [word.lower() for word in WORD.findall(question.text)] or [""]
    at = _position(words)
    prepositions = {words[-1], words[at - 1] if at else ""} & _PREPOSITIONS
    before, after = (
        [t for t in terms(" ".join(part)) if t not in focus] for part in (words[:at], words[at + 1 :])
    )
    following = [word for word in words[at + 1 :] if set(terms(word)).isdisjoint(focus)][:4]
    named = named_terms(question.text)
    describes = at < 2 and not prepositions and {"did", "does", "do", "of"}.isdisjoint(following)
    direct = len(asked - named) <= _FEW and not innermost(question.text)
    return Gap(
        kind=_kind(question),
        asked=asked,
        named=named,
        focus=asked.intersection(focus),
        head=asked.intersection(focus[-1:]),
        prepositions=prepositions,
        nearness={
            "before_gap": _fading(reversed(before), 0.7),
            "after_gap": _fading(after, 0.7),
            "ending": _fading(reversed(before + after), 0.5),
        },
        route="direct" if direct else "described" if describes else "related",
    )


def _position(words: list[str]) -> int:
    """Later in a sentence, "who" and "which" usually open a clause, but "what" and "how" still ask."""
    asking = [index for index, word in enumerate(words) if _ASKING.fullmatch(word)]
    sure = (index for index in asking if index < 2 or words[index] in ("what", "how"))
    return next(sure, asking[-1] if asking else len(words))


def _kind(question: Question) -> str:
    if question.form in ("date", "year", "number"):
        return question.form
    if language_of(question.text) != "en":
        return "unspaced"
    return next((kind for kind, nouns in _KINDS.items() if re.search(nouns, question.focus)), "thing")


def _fading(words: Iterable[str], rate: float) -> dict[str, float]:
    return {word: rate**distance for distance, word in enumerate(words)}
