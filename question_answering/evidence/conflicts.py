"""Sentences of different works that say the same thing with another figure, or say the opposite."""

from collections.abc import Iterable, Iterator, Sequence

from question_answering.evidence.numbers import find_dates, quantities
from question_answering.evidence.passages import Passage
from question_answering.evidence.pool import Meanings
from question_answering.evidence.verifying import figures_agree, has_quick_judge
from question_answering.evidence.words import named_terms
from question_answering.run import current_run

_SHARED, _ALIKE, _SURE = 0.6, 0.7, 0.95


def conflicts(
    cited: Iterable[Passage], found: Sequence[Passage], meanings: Meanings
) -> Iterator[tuple[Passage, Passage]]:
    """A false alarm misleads more than a miss, so the two must be near to each other in words and in meaning."""
    shown: set[Passage] = set()
    for passage in cited:
        for other in found:
            if (
                other.source.title != passage.source.title
                and shown.isdisjoint((passage, other))
                and _share_a_subject(passage, other)
                and meanings.of(passage.text) @ meanings.of(other.text) >= _ALIKE
                and _differ(passage, other)
            ):
                shown.update((passage, other))
                yield passage, other


def _share_a_subject(one: Passage, other: Passage) -> bool:
    words, others = ({term for term in p.terms if not term[0].isdigit()} for p in (one, other))
    if len(words & others) < max(2, _SHARED * max(len(words), len(others))):
        return False
    return named_terms(one.text) <= other.terms and named_terms(other.text) <= one.terms


def _differ(one: Passage, other: Passage) -> bool:
    if figures_agree(one.text, other.text) or figures_agree(other.text, one.text):
        checker = current_run().judges.checker() if has_quick_judge([one, other]) else None
        pairs = ((one.text, other.text), (other.text, one.text))
        return checker is not None and all(checker(*pair).contradicts > _SURE for pair in pairs)
    # Another figure for another year is no disagreement.
    dates, other_dates = (
        [passage.text[d.start : d.end] for d in find_dates(passage.text)] for passage in (one, other)
    )
    return dates == other_dates or len(set(quantities(one.text)) ^ set(quantities(other.text))) == 2
