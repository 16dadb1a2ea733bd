"""Work that goes the same way whatever the strategy, and writes its reply in parts."""

from collections.abc import Callable, Iterator, Mapping

from langchain_core.tools import BaseTool

from question_answering.answers.answer import Part
from question_answering.request import Request
from question_answering.research.toolbox import Toolbox

Job = Callable[[Request, Toolbox], Iterator[Part]]


def job_for(request: Request, tools: Mapping[str, BaseTool]) -> Job | None:
    return None
