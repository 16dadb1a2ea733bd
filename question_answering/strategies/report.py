"""Report: outline a topic, research each part, and write a sectioned, cited brief."""

from collections.abc import Sequence

from langchain_core.tools import BaseTool

from question_answering.asking import Lines, Role
from question_answering.events import Planned, PlanStep
from question_answering.evidence.passages import Passage, coverage
from question_answering.evidence.stretches import Excerpt
from question_answering.evidence.words import keywords, named_terms, names, terms
from question_answering.strategies.answer import without_marks
from question_answering.strategies.concluding import conclude
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.noting import notes_for, passages_in
from question_answering.strategies.routing import call_for
from question_answering.strategies.toolbox import Call
from question_answering.strategies.writing import write
from question_answering.traits import traits_of

_OUTLINER = Role(
    "outliner",
    "Outline a short brief on the request: name its topic, then three or four sections.",
    (
        (
            "Write a report on wind power",
            "Topic: wind power\n- How turbines work\n- History\n- Cost\n- Environmental impact",
        ),
        (
            "I need a brief on how railways changed farming",
            "Topic: railways changed farming\n- New markets for crops\n- Food prices\n- Rural labour",
        ),
        ("Who was Ada Lovelace?", "Topic: Ada Lovelace\n- Early life\n- Work\n- Legacy"),
    ),
)
_EXCERPTS = 3  # a section
_OUTLINE = Lines((r"Topic: [^\n]{2,80}", *[r"- [^\n]{2,60}"] * 4), required=3)


def research(inquiry: Inquiry, tool: BaseTool) -> None:
    if not traits_of(tool).searches:
        inquiry.research(call_for(inquiry, tool, inquiry.question))
        return conclude(inquiry)
    outline = inquiry.model.ask(_OUTLINER, inquiry.question, _OUTLINE, max_tokens=340).text
    topic, *lines = without_marks(outline).split("\n")
    topic, headings = topic.removeprefix("Topic: "), list(dict.fromkeys(line[2:] for line in lines))
    if not set(terms(topic)) <= set(terms(inquiry.question)):
        # The model strayed from the request.
        topic = " ".join(names(inquiry.question) or keywords(inquiry.question))
    steps = [
        PlanStep(f"E{n}", tool.name, text)
        for n, text in enumerate([topic, *(f"{topic}: {h}" for h in headings)], 1)
    ]
    inquiry.run.emit(Planned(tuple(steps)))
    used: set[Passage] = set()
    inquiry.release_reserve()  # a report is written as it goes
    for step, heading in zip(steps, ["", *headings], strict=True):
        inquiry.toolbox.spend_step()
        inquiry.look_up([Call.of(tool, step.input, step.label)])
        if inquiry.computed:
            break
        notes = notes_for(
            inquiry, step.input, 2 * inquiry.budget if heading else inquiry.budget // 2, used, heading
        )
        if notes := _on_theme(notes, topic, heading)[:_EXCERPTS]:
            inquiry.answer.paragraph("" if used else f"## {topic}")
            inquiry.answer.paragraph(heading and f"### {heading}")
            write(inquiry, step.input, notes)
            used.update(passages_in(notes))
    return None if used else conclude(inquiry)


def _on_theme(notes: Sequence[Excerpt], topic: str, heading: str) -> list[Excerpt]:
    """A name alone would let in its bearer's whole life, so the topic's other words must be there too."""
    named = named_terms(topic)
    theme = set(terms(topic)) - named
    shares = {
        note.key: len(theme & {*terms(note.key.source.title), *(t for p in note.passages for t in p.terms)})
        for note in notes
        # The introduction leaves what stands under a heading to the sections.
        if not note.loose and coverage(named, note.passages) >= 0.5 and (heading or not note.key.heading)
    }
    least = max([1, *shares.values()]) / 2 if theme else 0
    return [
        note
        for note in notes
        if note.key in shares
        and (shares[note.key] >= least or (heading and coverage(set(terms(heading)), note.passages) == 1))
    ]
