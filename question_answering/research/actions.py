"""Carrying out one action that the model chose, whatever the strategy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from question_answering.errors import ToolError
from question_answering.evidence.comparing import COMPARE, compare
from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.ranking import Ranked
from question_answering.evidence.verifying import figures_agree
from question_answering.request import Request, Task
from question_answering.research.routing import call_for
from question_answering.research.searching import consult, rank
from question_answering.research.toolbox import Toolbox
from question_answering.run import current_run
from question_answering.traits import traits_of

_CONSTANTS = "1; 2; 3; 4; 7; 10; 12; 24; 60; 100; 365; 1000"


@dataclass(frozen=True, slots=True)
class Result:
    ranked: Sequence[Ranked] = ()
    value: str = ""  # computed by code
    worked: str = ""  # a line that says how, for the model to read
    error: str = ""


def computes(toolbox: Toolbox, name: str) -> bool:
    return name == COMPARE or (name in toolbox.tools and traits_of(toolbox.tools[name]).calculates)


def unread_figures(text: str, read: Iterable[str]) -> str:
    """A sum on a figure from memory would look as well founded as one on figures that were read."""
    known = "; ".join([*read, _CONSTANTS, str(current_run().now().year)])
    figures = dict.fromkeys(text[number.start : number.end] for number in find_numbers(text))
    return " and ".join(figure for figure in figures if not figures_agree(figure, known))


def act(toolbox: Toolbox, request: Request, name: str, text: str, label: str = "") -> Result:
    toolbox.spend_step()
    if name == COMPARE:
        try:
            result = Result(value=(order := compare(text)), worked=order)
        except ToolError as error:
            result = Result(error=str(error))
        toolbox.note(COMPARE, text, result.error or result.worked, label, "failed" if result.error else "ok")
        return result
    tool = toolbox.tools[name]
    if traits_of(tool).searches:
        before = toolbox.notebook.computed
        ranked = consult(toolbox, request, tool, text, label)
        if not (new := toolbox.notebook.computed[len(before) :]):
            return Result(ranked)
        seen = new[0]
    else:
        # A step such as "save it" means little without the request.
        needs_request = request.task is Task.OPERATE and text != request.question
        seen = toolbox.call(
            call_for(tool, f"{request.question}\nNow: {text}" if needs_request else text, label)
        )
    if not seen.is_computed:
        return Result(rank(toolbox, request, text) if seen.findings else (), error=seen.error[-400:])
    findings = seen.findings
    worked = findings.report or findings.working or findings.value or ""
    return Result(value=findings.value or worked[:200], worked=worked[:400])
