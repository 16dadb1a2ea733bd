"""The calculator tool: code reads a bare sum, and the model turns words into one expression or into steps."""

from langchain_core.tools import BaseTool

from question_answering.errors import ToolError
from question_answering.evidence.source import Findings
from question_answering.messages import say
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.math.calculator import show
from question_answering.tools.math.expressions import assumed, formula_for, in_one_unit, parse
from question_answering.tools.math.steps import in_steps
from question_answering.tools.math.working import Sum
from question_answering.traits import Traits, make_tool

TRAITS = Traits(
    calculates=True,
    takes_request=True,
    outside=False,
    family="sums",
    examples=(
        "What is 17% of 2,340?",
        "Six friends share a $93 bill. How much does each pay?",
        "monthly payment on a 15,000 loan at 8% over 4 years",
        "72, 85, 91의 평균과 분산은?",
    ),
)


def build(settings: Settings) -> list[BaseTool]:
    return [make_tool("llm-math", llm_math, TRAITS)]


def llm_math(problem: str) -> Findings:
    """Calculate: arithmetic, percentages, loans, statistics and word problems whose numbers are given."""
    if direct := parse(problem):
        return _found(direct)
    model = current_run().model
    formula = formula_for(model, in_one_unit(problem, commas=False))
    if formula and formula.will_do:
        return _found(formula.sum)
    if attempt := in_steps(model, in_one_unit(problem), formula.sum if formula else None):
        working = "\n".join(map(str, attempt.sums))
        return Findings(
            value=show(attempt.value), working=working, assumed=tuple(assumed(attempt.sums, problem))
        )
    raise ToolError(say("The model could not turn this into sums. Write it as one, such as 12 * 4 + 3."))


def _found(found: Sum) -> Findings:
    return Findings(value=show(found.value), working=str(found))
