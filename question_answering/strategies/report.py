"""Report: outline a topic, research each part, and write a sectioned, cited brief."""

from langchain_core.tools import BaseTool

from question_answering.asking import Lines, Role
from question_answering.events import Planned, PlanStep
from question_answering.evidence.passages import Passage, coverage
from question_answering.evidence.words import keywords, names, terms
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
        topic = " ".join(
            names(inquiry.question) or keywords(inquiry.question)
        )  # the model strayed from the request
    steps = [
        PlanStep(f"E{n}", tool.name, text)
        for n, text in enumerate([topic, *(f"{topic}: {h}" for h in headings)], 1)
    ]
    inquiry.run.emit(Planned(tuple(steps)))
    theme = set(terms(topic)) - set(terms(" ".join(names(topic))))  # a name alone lets in its whole life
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
        notes = [note for note in notes if not note.loose]
        notes = ([note for note in notes if coverage(theme, note.passages)] or notes)[:_EXCERPTS]
        # The introduction leaves what stands under a heading to the sections.
        if notes := [note for note in notes if heading or not note.key.heading]:
            inquiry.answer.paragraph(f"### {heading}" if heading else f"## {topic}")
            write(inquiry, step.input, notes)
            used.update(passages_in(notes))
    return None if used else conclude(inquiry)
