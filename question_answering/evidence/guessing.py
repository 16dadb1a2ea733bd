"""How likely each phrase is to be the answer, before any model has read it.

The guess picks the passages that are worth reading, and tips the scales where the model is in doubt.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from question_answering.evidence.clues import clues_in
from question_answering.evidence.fitted import weigh
from question_answering.evidence.passages import Passage
from question_answering.evidence.questions import Question
from question_answering.evidence.ranking import Ranked
from question_answering.evidence.spans import Span

CONSIDERED = 14  # passages


def guess(question: Question, ranked: Sequence[Ranked]) -> dict[Span, float]:
    """Shares that add up to one."""
    scores = {span: sum(weigh("span", part) for part in clues) for span, clues in clues_in(question, ranked)}
    best = max(scores.values(), default=0.0)
    total = sum(math.exp(score - best) for score in scores.values())
    return {span: math.exp(score - best) / total for span, score in scores.items()}


def by_promise(ranked: Sequence[Ranked], shares: dict[Span, float]) -> list[Ranked]:
    """A passage that matches the question is no use to the reader unless something in it could be the answer."""
    promise: dict[Passage, float] = defaultdict(float)
    for span, share in shares.items():
        promise[span.passage] += share
    scored = [replace(e, score=e.score + 1.5 * math.log(promise[e.passage] + 1e-4)) for e in ranked]
    return sorted(scored, key=lambda entry: -entry.score)
