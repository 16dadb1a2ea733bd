"""Work that goes the same way whatever the strategy, and writes its reply in parts."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from langchain_core.tools import BaseTool

from question_answering.answers.answer import Part
from question_answering.request import Request, Task
from question_answering.research.claims import check
from question_answering.research.scripting import carry_out, plan_for
from question_answering.research.toolbox import Toolbox

Job = Callable[[Request, Toolbox], Iterator[Part]]


def job_for(request: Request, tools: Mapping[str, BaseTool]) -> Job | None:
    if request.task is Task.CHECK:
        return check
    if plan := plan_for(request, tools):
        return partial(carry_out, plan)
    return None
