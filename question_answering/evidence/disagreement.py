"""Finding sources that give another figure for the same thing."""

from collections.abc import Sequence

from question_answering.evidence.numbers import find_dates
from question_answering.evidence.passages import Passage
from question_answering.evidence.ranking import Ranked
from question_answering.evidence.support import quantities

_SAME_POINT = 0.75  # the share of the question's words that a rival must hold


def rival_figures(value: str, quoted: Passage, ranked: Sequence[Ranked]) -> list[Passage]:
    """One passage a source, for each that addresses the question as fully and lacks the quoted figure."""
    figures = quantities(value)
    if not figures:
        return []
    figure, unit = figures[-1] if find_dates(value) else figures[0]
    own = next((entry.features["words_with_title"] for entry in ranked if entry.passage is quoted), 1.0)
    best: dict[str, Passage] = {}
    for entry in ranked:
        if entry.features["words_with_title"] >= max(own - 1e-6, _SAME_POINT):
            best.setdefault(entry.passage.source.title, entry.passage)
    best.pop(quoted.source.title, None)
    return [
        passage
        for passage in best.values()
        if (given := quantities(passage.text if find_dates(value) else _undated(passage.text)))
        and all(other != figure for other, _ in given)
        and any(other_unit == unit and 0.5 < other / (figure or 1) < 2 for other, other_unit in given)
    ][:3]


def _undated(text: str) -> str:
    for date in reversed(find_dates(text)):
        text = text[: date.start] + text[date.end :]
    return text
