"""The baseline for word problems: reasoning in steps, with no tool.

It has the same instruction and three examples as `llm-math`, so the gap between them is the tool's doing.
"""

import re

from question_answering.asking import Model
from question_answering.prompts.tools import SOLVER
from question_answering.tools.math.steps import MAX_TOKENS

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def solve(model: Model, question: str) -> str:
    """The number that the model gives as its answer, or else the last one it wrote."""
    text = model.ask(SOLVER, question, max_tokens=MAX_TOKENS).text
    stated = re.search(r"answer is(.*)", text, re.IGNORECASE)
    numbers = (stated and _NUMBER.findall(stated[1].rpartition("=")[2])[:1]) or _NUMBER.findall(text)
    return numbers[-1].replace(",", "") if numbers else ""
