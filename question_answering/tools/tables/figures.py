"""A result's values as people write them."""

import math
from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from sqlglot import exp

from question_answering.messages import say
from question_answering.tools.tables.cells import CURRENCIES
from question_answering.tools.tables.columns import CLOCK
from question_answering.tools.tables.query import Query
from question_answering.tools.tables.wording import is_percentage

_KEEP_UNIT = (
    exp.Sum,
    exp.Avg,
    exp.Median,
    exp.Min,
    exp.Max,
    exp.Stddev,
    exp.Abs,
    exp.Round,
    exp.Paren,
    exp.Alias,
)
_KEEP_UNIT += (exp.Subquery, exp.Filter, exp.Add, exp.Sub, exp.ArgMax, exp.ArgMin)  # type: ignore[assignment]


def shown(values: Sequence[Any], node: exp.Expr, query: Query) -> list[str]:
    """One column of a result."""
    unit = "%" if is_percentage(node) else _unit(node, query)
    numbers = {float(value) for value in values if is_number(value)}
    # A year or an id is no amount, and takes no separator.
    is_amount = bool(unit or node.find(exp.Sum, exp.Count, exp.Avg, exp.Stddev, exp.Binary)) or _was_grouped(
        node, query
    )
    exact = not node.find(exp.Avg, exp.Div, exp.Stddev, exp.StddevPop, exp.Variance, exp.Corr, exp.Sqrt)
    extra = next(
        (
            more
            for more in range(9)
            if len({_digits(n, more, exact) for n in numbers}) == len({f"{n:.12g}" for n in numbers})
        ),
        0,
    )

    def one(value: Any) -> str:
        if isinstance(value, bool):
            return say("true") if value else say("false")
        if isinstance(value, datetime) and value.time() == time():
            return value.date().isoformat()
        if not is_number(value):
            return "" if value is None else str(value)
        if unit == CLOCK:
            return _clock(float(value))
        digits = f"{value:,}" if isinstance(value, int) else _digits(float(value), extra, exact)
        digits = digits if is_amount else digits.replace(",", "")
        if unit and unit[-1] in CURRENCIES:
            cents = "0" * (len(digits.partition(".")[2]) == 1)
            return f"{'-' * (value < 0)}{unit}{digits.lstrip('-')}{cents}"
        return digits + " " * (unit.isascii() and unit[:1].isalpha()) + unit

    return [one(value) for value in values]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool) and math.isfinite(value)


def _digits(number: float, extra: int, exact: bool) -> str:
    """Two decimals or four significant digits, whichever says more. A cell or a total keeps seven."""
    size = math.floor(math.log10(abs(number))) if number else 0
    places = max(2, (6 if exact else 3) - size) + extra
    text = f"{number:,.{min(places, 15)}f}".rstrip("0").rstrip(".")
    return "0" if text == "-0" else text


def _clock(value: float) -> str:
    minutes, seconds = divmod(round(abs(value) * 3600), 60)
    return f"{'-' * (value < 0)}{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds)


def _unit(node: exp.Expr, query: Query) -> str:
    if isinstance(node, exp.Select):
        return _unit(node.expressions[0], query)
    if isinstance(node, exp.Mul):  # a price times a count
        units = [unit for side in (node.this, node.expression) if (unit := _unit(side, query))]
        return units[0] if len(units) == 1 and units[0][-1] in CURRENCIES else ""
    if isinstance(node, _KEEP_UNIT):
        return _unit(node.this, query)
    return column.unit if (column := query.column(node)) else ""


def _was_grouped(node: exp.Expr, query: Query) -> bool:
    column = query.column(node.find(exp.Column))
    return bool(
        column and column.kind == "number" and "," in "".join(column.written.drop_null()[:50].to_pylist())
    )
