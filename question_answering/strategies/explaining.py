"""Answers that are longer than a phrase: an explanation, a comparison, or a list."""

from question_answering.evidence.layout import entries_for, source_on
from question_answering.evidence.passages import coverage
from question_answering.evidence.questions import parse, sides_of
from question_answering.evidence.words import keywords, terms
from question_answering.strategies.answer import without_marks
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.noting import notes_on_question, passages_in
from question_answering.strategies.tabulating import set_side_by_side
from question_answering.strategies.writing import write

_ENTRIES = 12


def explain(inquiry: Inquiry) -> bool:
    """Returns whether there was anything to write from."""
    sides = sides_of(inquiry.question)
    inquiry.search_again(side for side in sides if not source_on(side, inquiry.evidence.sources))
    tabled = set_side_by_side(inquiry, sides)
    notes = notes_on_question(inquiry, tabled)
    if notes and all(excerpt.loose for excerpt in notes):
        inquiry.remarks.append(inquiry.sentence("loose"))
    write(inquiry, inquiry.question, notes)
    for side in sides if notes else ():
        if coverage(set(terms(side)), [*tabled, *passages_in(notes)]) <= 0.5:
            inquiry.remarks.append(inquiry.sentence("one_sided", " ".join(keywords(side))))
    return bool(notes or tabled)


def list_entries(inquiry: Inquiry) -> bool:
    """Returns whether a source has a section that lists what is asked for."""
    answer, entries = inquiry.answer, entries_for(parse(inquiry.question), inquiry.evidence.sources)
    if entries:
        section = inquiry.sentence("section", entries[0].source.title, entries[0].heading)
        answer.paragraph(without_marks(section))
        answer.paragraph("\n".join(f"- {answer.backed(p.text, [p])}" for p in entries[:_ENTRIES]))
    if len(entries) > _ENTRIES:
        inquiry.remarks.append(inquiry.sentence("more_entries", len(entries) - _ENTRIES))
    return bool(entries)
