"""Self-ask: one follow-up question at a time, each from the last answer."""

from collections.abc import Iterator

from langchain_core.tools import BaseTool

from question_answering.asking import Lines
from question_answering.events import Thought
from question_answering.evidence.facts import Fact, read
from question_answering.evidence.passages import Excerpt
from question_answering.evidence.ranking import PLAIN, Ranked, passages_in, reading_budget
from question_answering.evidence.words import plain
from question_answering.prompts.research import ASKER, DONE
from question_answering.request import SHORT_ANSWER, Request
from question_answering.research.actions import act
from question_answering.research.notebook import Section
from question_answering.research.searching import consult, find_value, take_notes, to_read, wants_prose
from question_answering.research.toolbox import Toolbox
from question_answering.traits import traits_of

_FOLLOW_UP = r"[^\n?]{3,160}\?"
_MOST = 4


def research(request: Request, toolbox: Toolbox, tool: BaseTool) -> Iterator[Fact | Section]:
    asks = request.task in SHORT_ANSWER and traits_of(tool).searches
    quoted = _ask_follow_ups(request, toolbox, tool) if asks else []
    ranked = consult(toolbox, request, tool, request.query)
    if toolbox.notebook.computed:
        return
    if wants_prose(request, ranked):
        yield Section(request.question, take_notes(toolbox, request, ranked))
        return
    more = to_read(
        toolbox, request.question, ranked, reading_budget() // 2, passages_in(quoted), simple=False
    )
    if fact := read(request.question, [*quoted, *more]):
        yield fact


def _ask_follow_ups(request: Request, toolbox: Toolbox, tool: BaseTool) -> list[Ranked]:
    """The quotes that their answers rest on."""
    turns, quoted = [f"Question: {request.question}"], list[Ranked]()
    for _ in range(_MOST):
        shape = Lines((f"{DONE}|{_FOLLOW_UP}" if quoted else _FOLLOW_UP,))
        follow_up = toolbox.run.model.ask(ASKER, turns, shape).text
        if plain(follow_up) in map(plain, [*turns, *(reply for _, reply in ASKER.examples)]):
            break
        toolbox.gate.derived(follow_up, request.question)
        toolbox.run.emit(Thought(follow_up))
        if not (fact := find_value(toolbox, follow_up, act(toolbox, request, tool.name, follow_up).ranked)):
            break
        quoted += [Ranked(Excerpt((passage,)), PLAIN) for passage in fact.support]
        turns += [follow_up, f"Answer: {fact.value}"]
    return quoted
