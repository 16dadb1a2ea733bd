"""The names worth following after a search. A second hop made in code costs the model nothing."""

import math
import re
from collections.abc import Sequence

from question_answering.evidence.descriptions import innermost
from question_answering.evidence.numbers import MONTHS
from question_answering.evidence.passages import Passage, subject_of
from question_answering.evidence.questions import parse
from question_answering.evidence.ranking import Evidence, Ranked
from question_answering.evidence.source import Source
from question_answering.evidence.words import KIN, NATIONALITY, keywords, names, plain, terms

_MOST = 5
_SETTLED = 0.88  # a passage with this share of the question's words needs no second hop


def leads(question: str, ranked: Sequence[Ranked], evidence: Evidence) -> list[str]:
    """Queries for names that the question or its best passages give, and that no source is about yet."""
    if not ranked:
        return []
    known = {
        plain(title)
        for source in evidence.sources
        for title in (source.title, subject_of(source), *source.links)
    }
    if parse(question).form == "prose":
        return [name for name in names(question) if not any(plain(name) in title for title in known)][:3]
    if subjects := parse(question).subjects:
        return [name for name in subjects if plain(name) not in known]
    if ranked[0].features["words_with_title"] > _SETTLED and not innermost(question):
        return []
    asked = [
        name
        for name in sorted(names(question), key=len, reverse=True)
        if " " in name and not any(plain(name) in title for title in known)
    ]
    found = [name for name in _names_near(question, ranked[:6]) if plain(name) not in known]
    together = " ".join([*found[:5], *_still_open(question, ranked[0].passage)])
    # The other source may be the one that gives the name: a film lists its actors.
    leading: dict[Source, Passage] = {}
    for entry in ranked:
        leading.setdefault(entry.passage.source, entry.passage)
    backwards = [
        " ".join([subject_of(source), *words])
        for source, passage in list(leading.items())[:2]
        if not source.private and (words := _still_open(question, passage))
    ]
    queries = [*asked[:1], *found[:1], together, *backwards, *found[1:2]]
    return list(dict.fromkeys(filter(None, queries)))[:_MOST]


def _still_open(question: str, passage: Passage) -> list[str]:
    covered = passage.terms.union(terms(passage.source.title))
    return [word for word in keywords(question) if not covered.issuperset(terms(word))]


def _names_near(question: str, ranked: Sequence[Ranked]) -> list[str]:
    """New names, first those that closely follow one of the question's words in a good passage."""
    asked = set(terms(question))
    value: dict[str, float] = {}
    for entry in ranked:
        text, title = entry.passage.text, set(terms(entry.passage.source.title))
        wanted = {kin for word in asked - title for kin in KIN.get(word, [word])}
        cues = [match.start() for match in re.finditer(r"\w+", text) if wanted.intersection(terms(match[0]))]
        # An opening sentence starts with its subject's own full name.
        start = text.find("(") if entry.passage.index == 0 else 0
        for name in names(text):
            at = text.find(name)
            if (
                set(terms(name)) <= asked | title
                or name.lower().split()[0] in MONTHS
                or NATIONALITY.fullmatch(name)
                or at <= max(min(start, 60), 0)
            ):
                continue
            distance = min((at - cue if cue <= at else 2 * (cue - at) for cue in cues), default=150)
            score = entry.score / 3 - math.log(10 + distance) + 1.5 * (" " in name)
            score += 1.5 * (entry.passage.source == ranked[0].passage.source)
            value[name] = max(score, value.get(name, score))
    return sorted(value, key=value.__getitem__, reverse=True)
