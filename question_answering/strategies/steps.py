"""Answering one small question, as plan-and-solve and self-ask both do."""

from dataclasses import replace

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


def solve(inquiry: Inquiry, chain: list[Reading], last_question: str) -> Reading | None:
    """The short answer, from what the steps found and from the best evidence for the question as asked.

    `last_question` is the final step's, with the earlier results filled in.
    """
    question = inquiry.question
    if parse(question).form == "prose" or not inquiry.evidence.sources:
        return None
    found = [passage for reading in chain for passage in reading.support[-1:]]
    if inquiry.computed:
        return Reading(question, chain[-1].value, tuple(found)) if found and chain[-1].value else None
    if last_question and _restates(last_question, question, chain):
        known = (reading for reading in chain if reading.question == last_question)
        reading = next(known, None) or read(
            inquiry, last_question, select(inquiry, last_question, inquiry.budget // 2)
        )
        if reading.value:
            return replace(reading, support=tuple(dict.fromkeys([*found, *reading.support[-1:]])))
    return read(inquiry, question, list(dict.fromkeys([*select(inquiry, question, inquiry.budget), *found])))


def _restates(last_question: str, question: str, chain: list[Reading]) -> bool:
    """The last step is the question itself with its riddles solved, and easier to answer in that form."""
    forms = parse(last_question).form, parse(question).form
    return not parse(question).subjects and (
        forms[0] == forms[1] or {*forms} <= {"name", "phrase", "prose"} or {*forms} == {"date", "year"}
    )


def with_numbers(text: str, question: str) -> str:
    """A sum that says "the given number" is given the question, which has the number."""
    return text if find_numbers(text) else f"{question}\n{text}"
