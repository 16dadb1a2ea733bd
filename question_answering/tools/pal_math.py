"""Word problems by program: the model writes a few lines of Python, and the sandbox runs them."""

import math
import re

from langchain_core.tools import BaseTool

from question_answering.errors import ToolError
from question_answering.evidence.source import Findings
from question_answering.prompts.tools import PROGRAMMER
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.math.calculator import calculate, show
from question_answering.tools.math.expressions import in_one_unit, parse
from question_answering.tools.python_repl import run_python, transcript, unfenced
from question_answering.traits import Traits, make_tool


def build(settings: Settings) -> list[BaseTool]:
    def pal_math(problem: str) -> Findings:
        """Solve a math word problem by writing and running a small program."""
        if direct := parse(problem):
            return Findings(value=show(direct.value), working=str(direct))
        turns = [in_one_unit(problem, commas=False)]
        program = _write(turns)
        try:
            return _run(program)
        except ToolError as error:
            return _run(_write([*turns, program, f"{error}\nWrite the program again."]))

    examples = (
        "How many three-digit numbers have digits that add up to 9?",
        "A pump moves 35 litres a minute. How long to fill 910 litres?",
        "1부터 200까지 3의 배수를 모두 더하면?",
    )
    return [
        make_tool(
            "pal-math",
            pal_math,
            Traits(calculates=True, takes_request=True, outside=False, family="sums", examples=examples),
        )
    ]


def _write(turns: list[str]) -> str:
    return unfenced(current_run().model.ask(PROGRAMMER, turns, max_tokens=300).text)


def _run(program: str) -> Findings:
    if guess := re.search(r"^(\w+) = .*\n\1 = -?[\d.]+$", program, re.MULTILINE):
        raise ToolError(f"The program overwrites {guess[1]} with a guess. Use variables, not their values.")
    result = run_python(f"{program}\nprint()\nanswer").rpartition("\n")[2]
    try:
        number = float(result)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ToolError(f"The program's answer is {result[:80]!r}, which is not a number.")
    value = show(calculate(result) if result.lstrip("-").isdigit() else number)
    return transcript(program, value)
