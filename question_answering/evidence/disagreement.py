"""Finding sources that give another figure for the same thing."""

from collections.abc import Sequence

from question_answering.evidence.facts import Fact, extract
from question_answering.evidence.numbers import find_dates, quantities
from question_answering.evidence.passages import Passage
from question_answering.evidence.ranking import Ranked


def rival_figures(question: str, fact: Fact, ranked: Sequence[Ranked]) -> list[Passage]:
    """One passage a source, for each that plainly answers the question with another figure of the same unit."""
    if find_dates(fact.value) or not (figures := quantities(fact.value)):
        return []
    (figure, unit), quoted = figures[0], {passage.source.title for passage in fact.support}
    best = {entry.excerpt.source.title: entry for entry in reversed(ranked[:4])}
    rivals = (extract(question, [entry]) for title, entry in best.items() if title not in quoted)
    return [
        rival.support[-1]
        for rival in rivals
        if rival
        and any(
            other_unit == unit and other != figure and 0.5 < other / (figure or 1) < 2
            for other, other_unit in quantities(rival.value)[:1]
        )
    ]
