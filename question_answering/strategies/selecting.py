"""Choosing the few passages that the reader sees."""

from collections.abc import Collection
from dataclasses import replace

from question_answering.evidence.grounding import on_topic
from question_answering.evidence.guessing import CONSIDERED, by_promise, guess
from question_answering.evidence.passages import Passage
from question_answering.evidence.questions import parse
from question_answering.evidence.ranking import Ranked, choose
from question_answering.evidence.spans import Span
from question_answering.strategies.inquiry import LEAST_TOKENS, Inquiry

_MARGIN, _SIDE_MARGIN = 8.0, 5.0


def select(inquiry: Inquiry, question: str, tokens: int, seen: Collection[Passage] = ()) -> list[Passage]:
    """The passages to read. Where two things are set side by side, each gets half of the room."""
    parsed = parse(question)
    if parsed.is_open and not parsed.subjects:
        ranked = by_promise(*guessed(inquiry, question))
        return choose([entry for entry in ranked if entry.passage not in seen], tokens, margin=_MARGIN)
    chosen: list[Passage] = []
    sides = [question.replace(other, "") for other in parsed.subjects[::-1]] or [question]
    for side in sides:
        ranked = [entry for entry in on_topic(side, inquiry.rank(side)) if entry.passage not in seen]
        chosen += choose(ranked, tokens // len(sides), margin=_SIDE_MARGIN / len(sides))
    return list(dict.fromkeys(chosen))


def guessed(
    inquiry: Inquiry, question: str, also: Collection[Passage] = ()
) -> tuple[tuple[Ranked, ...], dict[Span, float]]:
    """The passages worth considering, and the share of each phrase in them."""
    ranked = on_topic(question, inquiry.rank(question))
    entries = {entry.passage: entry for entry in ranked[: CONSIDERED * inquiry.budget // LEAST_TOKENS]}
    lowest = min((entry.score for entry in entries.values()), default=0.0)
    entries |= {passage: Ranked(passage, lowest, {}) for passage in also if passage not in entries}
    considered = tuple(entries.values())
    wording = replace(parse(question), text=inquiry.english_for(question) or question)
    if (wording, considered) not in inquiry.guesses:
        inquiry.guesses[wording, considered] = guess(wording, considered)
    return considered, inquiry.guesses[wording, considered]
