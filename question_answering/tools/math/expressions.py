"""A problem as one expression: as it was typed, or as the model writes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from question_answering.asking import Lines, Model
from question_answering.errors import MalformedReply, ToolError
from question_answering.evidence.numbers import CURRENCIES, find_numbers, quantities
from question_answering.evidence.words import keywords
from question_answering.prompts.tools import FORMULA, NEEDS_STEPS
from question_answering.tools.math.calculator import NotArithmetic, calculate, plain, show, solve_linear
from question_answering.tools.math.working import Sum, leaves_out

MAX_PLAIN_NUMBERS = 5
SURE = 0.5  # the probability of the whole expression
_ROUNDING = Decimal("0.01")
_N = r"[0-9]+(?:\.[0-9]+)?"
# A unit follows its number, as in the problem: a model that must name it first takes years for months.
_TERM = rf"\({_N}, {_N}%, {_N} (?:years|months)"
_FINANCE = (
    rf"(?:loan_payment|loan_interest|simple_interest|monthly_deposits){_TERM}\)|compound{_TERM}(?:, per_year={_N})?\)"
    rf"|cagr\({_N}, {_N}, {_N}(?: - {_N}| years)?\)"
)
_OF_A_LIST = "mean|median|mode|variance|pvariance|stdev|pstdev|gcd|lcm|comb|perm|percent_of|percent_change"
_OF_ONE = "sqrt|cbrt|log|log2|ln|sin|cos|tan|radians|factorial|ceil|floor"
_OPERAND = rf"(?:(?:{_OF_ONE})?\()*(?:-?{_N}[%!]?|pi|{_FINANCE}|(?:{_OF_A_LIST})\(-?{_N}(?:, -?{_N})+\))\)*"
_EXPRESSION = Lines((f"{NEEDS_STEPS}|{_OPERAND}(?: ?[*/^%+-] ?{_OPERAND})*",))
# What a problem may leave unsaid: halves and quarters, days in a week, minutes in an hour.
_UNSAID = frozenset(map(Decimal, (0, 0.5, 1, 2, 3, 4, 7, 12, 24, 52, 60, 100, 365, 1000, 3600)))


@dataclass(frozen=True, slots=True)
class Formula:
    sum: Sum
    will_do: bool  # otherwise it can only confirm what steps arrive at


def parse(problem: str) -> Sum | None:
    """The result, if the request is only a sum or a linear equation."""
    text = _bare(problem)
    if not text:
        raise ToolError("There is nothing to calculate. Give a sum or a problem with numbers.")
    letters = re.findall(r"[^\W\d]+", text)
    try:
        if text.count("=") == 1 and len(set(letters)) == 1 and len(letters[0]) == 1:
            left, right = text.split("=")
            if (root := solve_linear(left, right, letters[0].lower())) is None:
                raise ToolError("The calculator solves only linear equations with one solution.")
            return Sum(text, root, letters[0])
        value = calculate(text)
        if len({unit for _, unit in quantities(text)} & CURRENCIES) > 1 and re.fullmatch(r"[^*×x곱/]+", text):
            raise ToolError("That mixes currencies. Give the exchange rate too.")
        return Sum(text, value)
    except NotArithmetic:
        if not letters:
            raise
        return None


def in_one_unit(problem: str, *, commas: bool = True) -> str:
    """Write out "1.2bn" and "3억", since small models mix up scales."""
    for number in reversed(find_numbers(problem)):
        if re.match(r"[\d,.]+\s?[^\d,.]|\d+,", problem[number.start : number.end]):
            problem = problem[: number.start] + plain(number.value, commas=commas) + problem[number.end :]
    return problem


def _bare(problem: str) -> str:
    """Without the words at either end that hold no content, as a search would drop them."""
    words = problem.strip().rstrip("=?. ").split()
    for end in (0, -1):
        while len(words) > 1 and words[end][0].isalpha() and len(words[end]) > 1 and not keywords(words[end]):
            words.pop(end)
    return " ".join(words).rstrip("은는,")


def formula_for(model: Model, problem: str) -> Formula | None:
    """The model's one expression, if it has a value and brings in no number of its own."""
    try:
        reply = model.ask(FORMULA, problem, _EXPRESSION, max_tokens=60 + len(problem))
        found = Sum(reply.text.strip(), calculate(reply.text))
    except (MalformedReply, ToolError):
        return None
    used = [number.value for number in find_numbers(found.text)]
    if not re.search(r"[a-z!]|[\d%)] ?[-+*/^]", found.text) or not _may_use(problem).issuperset(used):
        return None
    if re.search(_FINANCE, found.text):  # a small model cannot work these out in steps
        return Formula(found, True)
    # It loses its way in a long expression, unless that is only a list.
    is_short = len(used) <= MAX_PLAIN_NUMBERS or bool(re.fullmatch(r"\w+\([^()]+,[^()]+\)", found.text))
    is_sure = reply.confidence is None or reply.confidence >= SURE
    return Formula(found, is_short and is_sure and not leaves_out([found], problem))


def assumed(sums: Sequence[Sum], problem: str) -> list[str]:
    """Figures that went into the sums, though neither the problem nor an earlier sum gave them."""
    results = " ".join(show(found.value) for found in sums)
    known = _may_use(f"{problem} {results}")
    used = (number.value for found in sums for number in find_numbers(found.text))
    return [
        plain(figure) for figure in dict.fromkeys(used) if not any(abs(figure - n) < _ROUNDING for n in known)
    ]


def _may_use(problem: str) -> frozenset[Decimal]:
    given = [number.value for number in find_numbers(problem)]
    thousands = [1000 * Decimal(number) for number in re.findall(rf"({_N})[kK]\b", problem)]
    spans = [abs(last - first) for first, last in pairwise(n for n in given if 1900 <= n <= 2100)]
    return _UNSAID.union(thousands, spans, *({n, n / 100, 1 + n / 100, 1 - n / 100} for n in given))
