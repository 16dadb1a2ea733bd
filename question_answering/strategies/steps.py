"""Answering one small question, as plan-and-solve and self-ask both do."""

from question_answering.events import Outcome
from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.questions import parse
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.reading import Reading, read, select


def find_value(inquiry: Inquiry, question: str, label: str = "") -> Reading:
    """Read one short value out of the evidence, as a step of its own."""
    started = inquiry.toolbox.start("read", question, label)
    outcome: Outcome = "failed"
    reading = Reading(question, None)
    try:
        reading = read(inquiry, question, select(inquiry, question, inquiry.budget // 2))
        outcome = "ok" if reading.value else "empty"
    finally:
        inquiry.toolbox.finish(started, reading.value or "Not found.", outcome)
    return reading


def solve(inquiry: Inquiry, chain: list[Reading]) -> Reading | None:
    """The answer to the question as it was asked, from what the steps found and from its own best evidence."""
    question = inquiry.question
    if parse(question).form == "prose" or not inquiry.evidence.sources:
        return None
    found = [passage for reading in chain for passage in reading.support[-1:]]
    if inquiry.computed:
        return Reading(question, chain[-1].value, tuple(found)) if found and chain[-1].value else None
    passages = list(dict.fromkeys([*found, *select(inquiry, question, inquiry.budget)]))
    return read(inquiry, question, passages)


def with_numbers(text: str, question: str) -> str:
    """A sum that says "the given number" is given the question, which has the number."""
    return text if find_numbers(text) else f"{question}\n{text}"
