"""Report: a request for one, or for a change to one, is a job of its own. Anything else is answered as ReAct would."""

from collections.abc import Mapping

from langchain_core.tools import BaseTool

from question_answering.asking import Role
from question_answering.prompts.report import (
    COMMISSIONER,
    GAP_FINDER,
    INQUIRER,
    NAMER,
    OUTLINER,
    PICKER,
    REPORTER,
    SCOPER,
)
from question_answering.request import ON_FILES, OWN_TEXT, PUBLIC, Request, Task
from question_answering.research import jobs
from question_answering.research.outlining import wants_report
from question_answering.research.privacy import ADDRESS
from question_answering.research.reporting import write_report
from question_answering.research.revising import revision_for
from question_answering.run import current_run
from question_answering.strategies import react
from question_answering.traits import traits_of

_REPORTED = (PUBLIC | ON_FILES) - {Task.TABLE}
_REVISING = _REPORTED | (OWN_TEXT - {Task.CHECK}) | {Task.REWORK, Task.OPERATE}

research = react.research


def roles(tools: Mapping[str, BaseTool]) -> list[Role]:
    return [COMMISSIONER, SCOPER, NAMER, GAP_FINDER, OUTLINER, REPORTER, INQUIRER, PICKER]


def job_for(request: Request, tools: Mapping[str, BaseTool]) -> jobs.Job | None:
    if current_run().model_writes(request.language) and not ADDRESS.search(request.message):
        if request.task in _REVISING and (revision := revision_for(request)):
            return revision
        can_read = any(traits_of(tool).searches for tool in tools.values())
        if request.task in _REPORTED and can_read and wants_report(request):
            return write_report
    return jobs.job_for(request, tools)
