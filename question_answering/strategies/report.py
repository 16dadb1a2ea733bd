"""Report: outline a topic, research each part, and hand over a section for each."""

from collections.abc import Iterator

from langchain_core.tools import BaseTool

from question_answering.answers.answer import without_marks
from question_answering.asking import Lines
from question_answering.events import Planned, PlanStep
from question_answering.evidence.facts import Fact
from question_answering.evidence.passages import Passage
from question_answering.evidence.ranking import RELEVANT, choose, passages_in, reading_budget
from question_answering.evidence.words import keywords, terms
from question_answering.prompts.research import OUTLINER
from question_answering.request import Request, Task
from question_answering.research.actions import act
from question_answering.research.notebook import Section
from question_answering.research.searching import consult, take_notes
from question_answering.research.toolbox import Toolbox
from question_answering.traits import traits_of

_OUTLINE = Lines((r"Topic: [^\n]{2,80}", *[r"- [^\n]{2,60}"] * 4), required=3)


def research(request: Request, toolbox: Toolbox, tool: BaseTool) -> Iterator[Fact | Section]:
    if not traits_of(tool).searches or request.task in (Task.SUMMARY, Task.TABLE, Task.SURVEY):
        ranked = consult(toolbox, request, tool, request.query)
        if not toolbox.notebook.computed:
            yield Section(request.question, take_notes(toolbox, request, ranked))
        return
    outline = toolbox.run.model.ask(OUTLINER, request.question, _OUTLINE, max_tokens=340).text
    toolbox.gate.derived(outline, request.question)
    topic, *lines = without_marks(outline).split("\n")
    topic, headings = topic.removeprefix("Topic: "), list(dict.fromkeys(line[2:] for line in lines))
    if not set(terms(topic)) <= set(terms(request.question)):  # the model strayed from the request
        topic = " ".join(keywords(request.query)) or request.query
    queries = [topic, *(f"{topic}: {heading}" for heading in headings)]
    steps = [PlanStep(f"E{number}", tool.name, query) for number, query in enumerate(queries, 1)]
    toolbox.run.emit(Planned(tuple(steps)))
    used: list[Passage] = []
    for step, heading in zip(steps, ["", *headings], strict=True):
        found = act(toolbox, request, tool.name, step.input, step.label).ranked
        on_theme = [entry for entry in found if entry.score >= RELEVANT]
        if notes := choose(
            on_theme if heading else on_theme[:1], reading_budget() * 3 // 2, margin=3, seen=used
        ):
            titles = [f"## {topic}"] * (not used) + [f"### {heading}"] * bool(heading)
            used += passages_in(notes)
            toolbox.gate.read(used)
            yield Section(f"Describe {step.input}", notes, "\n\n".join(titles))
