"""Answering one small question, as plan-and-solve and self-ask both do."""

from dataclasses import replace

from question_answering.events import Outcome
from question_answering.evidence.descriptions import innermost
from question_answering.evidence.questions import parse
from question_answering.evidence.words import keywords
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.reading import Reading, read, read_on
from question_answering.strategies.selecting import select

_SHORT = 10  # keywords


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
        return replace(chain[-1], support=tuple(found)) if found else None
    readings = []
    if last_question and _restates(last_question, question):
        known = (reading for reading in chain if reading.question == last_question)
        last = next(known, None) or read(
            inquiry, last_question, select(inquiry, last_question, inquiry.budget // 2)
        )
        weakest = min(reading.trust for reading in [*chain, last])
        readings.append(
            replace(last, support=tuple(dict.fromkeys([*found, *last.support[-1:]])), trust=weakest)
        )
        # A long question has details enough to be matched as a whole; a short one is nothing but its chain.
        if readings[0].is_credible and innermost(question) and len(keywords(question)) <= _SHORT:
            return readings[0]
    readings.append(
        read(inquiry, question, list(dict.fromkeys([*select(inquiry, question, inquiry.budget), *found])))
    )
    if not any(reading.is_credible for reading in readings):
        readings.append(read_on(inquiry, readings[-1]))
    return max(readings, key=lambda reading: reading.trust)


def _restates(last_question: str, question: str) -> bool:
    """The last step is the question itself with its riddles solved, and easier to answer in that form."""
    forms = parse(last_question).form, parse(question).form
    return not parse(question).subjects and (
        forms[0] == forms[1] or {*forms} <= {"name", "phrase", "prose"} or {*forms} == {"date", "year"}
    )
