"""Names that lead from one source to the next, for a question that no single source answers."""

from collections.abc import Sequence

from question_answering.evidence.passages import Passage, subject_of
from question_answering.evidence.ranking import RELEVANT, Ranked, passages_in
from question_answering.evidence.words import mentions, names, terms


def leads(question: str, ranked: Sequence[Ranked]) -> dict[str, Passage]:
    """The names that the question lacks, in the sentences closest to it, each with its sentence."""
    asked = set(terms(question))
    closest = sorted(passages_in(ranked[:2]), key=lambda passage: -len(passage.terms & asked))[:3]
    return {
        name: passage
        for passage in closest
        for name in names(passage.text)
        if " " in name and not set(terms(name)) <= asked | set(terms(passage.source.title))
    }


def linked(question: str, ranked: Sequence[Ranked]) -> list[Ranked]:
    """The best excerpt, the best of each source that is tied to it or to the question, and other relevant ones.

    The ranker sees one excerpt at a time, so the second link of a chain looks beside the point to it.
    """
    if not ranked or ranked[0].score < RELEVANT:
        return []
    first = ranked[0].excerpt
    best = {entry.excerpt.source: entry for entry in reversed(ranked)}
    tied = [
        entry
        for entry in ranked
        if best[source := entry.excerpt.source] is entry
        and (
            mentions(f"{question} {first.in_context}", subject_of(source))
            or mentions(entry.excerpt.text, subject_of(first.source))
        )
    ]
    return list(dict.fromkeys([ranked[0], *tied, *(entry for entry in ranked if entry.score >= RELEVANT)]))
