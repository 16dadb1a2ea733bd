"""Putting dates or amounts in order, which a small model cannot be trusted to do."""

from datetime import date
from itertools import pairwise

from dateutil.relativedelta import relativedelta

from question_answering.errors import ToolError
from question_answering.evidence.numbers import find_dates, quantities

COMPARE = "compare"


def compare(text: str) -> str:
    """From "Mill Park: 1962; Sky Arch: 4 May 1930" to a sentence for the model, with the difference."""
    sides = [(name.strip(), value.strip()) for name, _, value in (s.rpartition(":") for s in text.split(";"))]
    if len(sides) < 2 or not all(name and quantities(value) for name, value in sides):
        raise ToolError("Give each side as a name, a colon and its date or amount.")
    dates = [found[0].value for _, value in sides if (found := find_dates(value))]
    if len(dates) == len(sides):
        in_order = pairwise(sorted(zip(dates, sides, strict=True)))
        return " ".join(_dated(first, then, one, other) for (first, one), (then, other) in in_order)
    amounts = [quantities(value)[0] for _, value in sides]
    if len({unit for _, unit in amounts} - {""}) > 1:
        raise ToolError("These are in different units. Give them in one.")
    by_size = pairwise(sorted(zip(amounts, sides, strict=True), reverse=True))
    return " ".join(
        f"{_named(one)} is the same as {_named(other)}."
        if more == less
        else f"{_named(one)} is more than {_named(other)}, by {(more - less).normalize():,f}."
        for ((more, _), one), ((less, _), other) in by_size
    )


def _dated(
    first: tuple[int, ...], then: tuple[int, ...], one: tuple[str, str], other: tuple[str, str]
) -> str:
    known = min(len(first), len(then))
    if first[:known] == then[:known]:
        return f"{_named(one)} is at the same time as {_named(other)}."
    try:
        years = relativedelta(*(date(*(*day[:known], 1, 1)[:3]) for day in (then, first))).years
    except ValueError:  # before the year 1, or a day that no calendar has
        years = then[0] - first[0] - (first[0] < 0 < then[0])
    return f"{_named(one)} is earlier and {_named(other)} is later, by {years or 'under 1'} full years."


def _named(side: tuple[str, str]) -> str:
    return f"{side[0]} ({side[1]})"
