"""Are the sources about what was asked? A small model answers from a namesake as readily as from the subject."""

import re
from collections.abc import Iterable, Sequence

from question_answering.evidence.passages import Passage, coverage, passages_of, subject_of
from question_answering.evidence.ranking import Ranked
from question_answering.evidence.source import Source
from question_answering.evidence.words import keywords, mentions, named_terms, names, terms

_FILLER = frozenset(terms("name called known main kind type"))
_SHORT = 6  # keywords; a question with no more asks one thing about one subject


def _key_names(question: str) -> list[set[str]]:
    """The terms of each name that is specific enough to say what the question is about."""
    found = [
        {word for word in terms(name) if len(word) > 2 or word.isdigit()}
        for name in names(question)
        if " " in name or not question.startswith(name)
    ]
    return [name for name in found if len(name) > 1] or [name for name in found if name]


def _knows(source: Source, name: set[str]) -> bool:
    rest = name.difference(terms(" ".join([source.title, *source.links])))
    spare = len(name) // 3  # a long name may be written a little differently
    return any(len(rest - passage.terms) <= spare for passage in passages_of(source))


def on_topic(question: str, ranked: Sequence[Ranked]) -> Sequence[Ranked]:
    """For a short question about something named, only the sources that name it."""
    for word in re.findall(r"\bwith (?!an?\b|the\b)(\w+)", question):
        # "A without B" holds every term of "A with B".
        if any(f"with {word}" in entry.passage.text for entry in ranked):
            ranked = [
                e
                for e in ranked
                if f"with {word}" in e.passage.text or f"without {word}" not in e.passage.text
            ]
    wanted = _key_names(question)
    if len(wanted) != 1 or len(keywords(question)) > _SHORT:
        return ranked
    near = {source for source in {entry.passage.source for entry in ranked} if _knows(source, wanted[0])}
    return [
        entry for entry in ranked if entry.passage.source in near or entry.features["named_by_best"] > 0.5
    ] or ranked


def lacks_subject(question: str, sources: Iterable[Source]) -> bool:
    """Something that the question names, or a short question's number, is in none of the sources."""
    sources = list(sources)
    figures = [{word} for word in terms(question) if word.isdigit() and len(keywords(question)) <= _SHORT]
    return not all(any(_knows(source, name) for source in sources) for name in _key_names(question) + figures)


def are_linked(one: Passage, other: Passage) -> bool:
    """They are from one source, or speak of the same named thing, so that they can be two steps of an argument."""
    first, second = ({subject_of(p.source), *(n for n in names(p.text) if " " in n)} for p in (one, other))
    return (
        one.source == other.source
        or any(mentions(f"{other.source.title} {other.text}", name) for name in first)
        or any(mentions(f"{one.source.title} {one.text}", name) for name in second)
    )


def weighted_terms(question: str) -> dict[str, float]:
    """Other words can be put differently by a source, but its names must be there, however few they are."""
    words = set(terms(" ".join(keywords(question)))) - _FILLER
    named = words.intersection(named_terms(question))
    name_weight = max(len(words - named) / max(len(named), 1) * 0.75, 1)
    return {word: name_weight if word in named else 1 for word in words}


def share_covered(question: str, passages: Sequence[Passage]) -> float:
    weights = weighted_terms(question)
    held = sum(weight * coverage({word}, passages) for word, weight in weights.items())
    return held / sum(weights.values()) if weights else 1.0
