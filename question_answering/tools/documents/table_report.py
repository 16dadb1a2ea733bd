"""Counts, averages, sums and rates over every row of a table, computed exactly."""

import statistics
from collections import defaultdict
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from question_answering.files.readers.sheets import Table
from question_answering.files.readers.text import row_line
from question_answering.tools.documents.columns import Column
from question_answering.tools.documents.table_measures import Measure
from question_answering.tools.documents.table_plan import Plan
from question_answering.tools.documents.wording import as_written, markdown_table, say

MAX_GROUPS = 60
_QUOTED_ROWS = 3
_FUNCTIONS: dict[str, Callable[[list[Decimal]], Decimal]] = {
    "average": lambda numbers: sum(numbers, Decimal(0)) / len(numbers),
    "sum": lambda numbers: sum(numbers, Decimal(0)),
    "median": statistics.median,
    "min": min,
    "max": max,
}


class Report(NamedTuple):
    text: str
    value: str | None = None  # if there is just one figure
    quote: str = ""  # for the source's card; empty if nothing was computed


def report_on(plan: Plan, table: Table, title: str, mark: str) -> Report:
    numeric = [m.column for m in plan.measures if m.column and m.operation in _FUNCTIONS]
    tests = [*plan.conditions, *(m.condition for m in plan.measures if m.condition)]
    compared = [test.column for test in tests if isinstance(test.wanted, Decimal)]
    for column in numeric + compared:
        if column.ambiguous:
            return Report(say("ambiguous", as_written(column.ambiguous), as_written(column.name)))
        if len(column.units) > 1:
            return Report(say("mixed_units", as_written(column.name), ", ".join(column.units)))
    everything = range(len(table.rows))
    rows = [row for row in everything if all(condition.test(row) for condition in plan.conditions)]
    measures = list(dict.fromkeys(plan.measures))
    value = None
    if plan.groups:
        result = _by_group(plan, list(dict.fromkeys([Measure("count"), *measures])), rows)
    else:
        figures = [_figure(measure, rows) for measure in measures]
        result = "  \n".join(
            f"{_label(m)}: **{figure}**" for m, figure in zip(measures, figures, strict=True)
        )
        result += _holders(measures[0], rows, table) if len(measures) == 1 else ""
        value = figures[0] if len(figures) == 1 else None
    where = say("and").join(as_written(str(condition)) for condition in plan.conditions)
    notes = [
        say("some_rows" if where else "all_rows", len(table.rows), title, len(rows), where) + f" {mark}."
    ]
    scopes = {m.column: rows for m in measures if m.column} | {
        c.column: list(everything) for c in plan.conditions
    }
    for column, scope in scopes.items():
        if not any(test.column is column and test.wanted == ("",) for test in tests):
            notes += _left_out(column, scope, column in numeric + compared)
    notes += [say("totals", len(table.totals))] * bool(table.totals)
    notes += [say("took", as_written(word), as_written(meaning)) for word, meaning in plan.meanings.items()]
    return Report(f"{result}\n\n{' '.join(notes)}", value, _first_rows([*plan.groups, *scopes], rows, table))


def _first_rows(used: list[Column], rows: list[int], table: Table) -> str:
    """Enough to see that the right rows and columns were taken. The first column helps to find them."""
    header = [table.header[0], *(column.name for column in used)]
    lines = [
        row_line(header, [table.rows[row][0], *(column.cells[row] for column in used)])
        for row in rows[:_QUOTED_ROWS]
    ]
    return " ".join(
        [say("rows_used", len(rows), len(table.rows)), *lines, *["| …"] * (len(rows) > len(lines))]
    )


def _by_group(plan: Plan, measures: list[Measure], rows: list[int]) -> str:
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row in rows:
        groups[tuple(column.cells[row] for column in plan.groups)].append(row)

    def natural(key: tuple[str, ...]) -> list[tuple[bool, Decimal, str]]:
        return [
            (not cell, column.numbers.get(cell, Decimal(0)), cell)
            for column, cell in zip(plan.groups, key, strict=True)
        ]

    keys = sorted(groups, key=natural)
    if plan.order:
        sign = -1 if plan.order == "max" else 1
        values = {key: _value(plan.measures[0], groups[key]) for key in keys}
        keys.sort(key=lambda key: (values[key] is None, sign * (values[key] or 0)))
    lines = [
        [*(as_written(cell) or say("blank") for cell in key), *(_figure(m, groups[key]) for m in measures)]
        for key in keys[:MAX_GROUPS]
    ]
    lines.append([say("all"), *[""] * (len(plan.groups) - 1), *(_figure(m, rows) for m in measures)])
    text = markdown_table(
        [*(as_written(column.name) for column in plan.groups), *map(_label, measures)], lines
    )
    return text + (f"\n\n{say('more_groups', len(keys) - MAX_GROUPS)}" if keys[MAX_GROUPS:] else "")


def _label(measure: Measure) -> str:
    return say(
        measure.operation, as_written(str(measure.condition or (measure.column and measure.column.name)))
    )


def _value(measure: Measure, rows: list[int]) -> Decimal | None:
    column = measure.column
    if column is None:
        return Decimal(len(rows))
    if measure.condition:
        known = [result for row in rows if (result := measure.condition.test(row)) is not None]
        return Decimal(100 * sum(known)) / len(known) if known else None
    cells = [column.cells[row] for row in rows]
    if measure.operation == "distinct":
        return Decimal(len(set(cells) - {""}))
    numbers = [column.numbers[cell] for cell in cells if cell in column.numbers]
    return _FUNCTIONS[measure.operation](numbers) if numbers else None


def _figure(measure: Measure, rows: list[int]) -> str:
    value = _value(measure, rows)
    if value is None:
        return "–"
    if measure.operation == "rate":
        return f"{_rounded(value, 1 if value >= 1 or not value else 1 - value.adjusted())}%"
    if measure.operation == "average" and value != round(value, 2):
        # One decimal, as on a slide, but never fewer than three significant digits.
        text = _rounded(value, max(1, 2 - value.adjusted()))
    else:
        text = f"{value.normalize():,f}"
    unit = "".join(measure.column.units) if measure.column and measure.operation in _FUNCTIONS else ""
    return (
        unit.replace("\\", "₩") + text
        if unit in "$€£₩¥\\"
        else text + " " * unit.isalpha() * unit.isascii() + unit
    )


def _rounded(value: Decimal, places: int) -> str:
    return f"{value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP):,f}"


def _holders(measure: Measure, rows: list[int], table: Table) -> str:
    """The rows that have the highest or lowest value, which answer "who?"."""
    column, extreme = measure.column, _value(measure, rows)
    if measure.operation not in ("min", "max") or column is None or extreme is None:
        return ""
    holders = [row for row in rows if column.numbers.get(column.cells[row]) == extreme]
    shown = [list(map(as_written, table.rows[row])) for row in holders[:5]]
    ties = f"\n\n{say('ties', len(holders))}" if holders[1:] else ""
    return f"\n\n{markdown_table(list(map(as_written, table.header)), shown)}{ties}"


def _left_out(column: Column, rows: list[int], needs_numbers: bool) -> list[str]:
    cells, name = [column.cells[row] for row in rows], as_written(column.name)
    words = [cell for cell in cells if cell and cell not in column.numbers] if needs_numbers else []
    notes = [say("blanks", cells.count(""), name)] if "" in cells else []
    return notes + ([say("not_numbers", len(words), name, as_written(words[0][:40]))] if words else [])
