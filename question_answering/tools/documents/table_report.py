"""Counts, averages, sums and rates over every row of a table, computed exactly."""

import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext

from question_answering.evidence.index import File
from question_answering.evidence.readers import read_tables
from question_answering.evidence.readers.sheets import Table
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import keywords, mentions, names
from question_answering.run import current_run
from question_answering.tools.documents.columns import Column, columns_of
from question_answering.tools.documents.table_plan import Measure, Plan, Planner
from question_answering.tools.documents.table_words import ABOUT_TABLE, OPERATION, Unclear, is_like, synonyms
from question_answering.tools.documents.wording import as_written, markdown_table, say

MAX_GROUPS = 60
MAX_TABLES = 6
_FUNCTIONS: dict[str, Callable[[list[Decimal]], Decimal]] = {
    "average": lambda numbers: sum(numbers, Decimal(0)) / len(numbers),
    "sum": lambda numbers: sum(numbers, Decimal(0)),
    "median": statistics.median,
    "min": min,
    "max": max,
}
_CLAUSE = re.compile(r"(?<=[,.?!;])\s+")
_PURPOSE = re.compile(r"\b(?:i|we|please|thanks?|for my)\b|슬라이드|발표", re.IGNORECASE)


def calculate(question: str, files: list[File], named: list[File], max_mb: int) -> Findings | None:
    """A report for each table that fits best, or None if this is no question for a table."""
    tabular = [file for file in named if file.columns] or [file for file in files if file.columns]
    if not tabular or not OPERATION.search(question):
        return None
    if any(file.name.lower() in question.lower() and not file.columns for file in named):
        return None
    pointed = bool(ABOUT_TABLE.search(question)) or tabular[0] in named
    # The question may be for another tool, unless it points to a table or names its columns.
    fits = {file: _fit(question, file.columns.split("\n")) for file in tabular}
    chosen = [file for file in tabular if fits[file] == max(fits.values())]
    counts_rows = re.search(r"\b(?:rows|records|entries)\b|행", question, re.IGNORECASE)
    if not fits[chosen[0]] and not (
        pointed and (counts_rows or tabular[0] in named or len(tabular) == len(files))
    ):
        return None
    tables = [
        (file, table)
        for file in chosen[:MAX_TABLES]
        for table in read_tables(file.path, max_mb)
        if table.rows
    ]
    ranks = [(mentions(question, table.locator[6:]), _fit(question, table.header)) for _, table in tables]
    tables = [pair for pair, rank in zip(tables, ranks, strict=True) if rank == max(ranks)]
    sources: list[Source] = []
    reports, values, refusals = [], [], []
    for file, table in tables[:MAX_TABLES]:
        current_run().check()
        title = as_written(", ".join(filter(None, [file.name, table.locator])))
        try:
            subject = f"{file.subject} {table.locator}"
            plan = Planner(_core(question, file, table), columns_of(table), subject).read()
        except Unclear as unclear:
            if not _is_named_row(str(unclear), question, table):
                header = as_written(", ".join(table.header))
                refusals.append(say("unclear", as_written(str(unclear)), title, header))
            continue
        sources.append(Source(file.name, "", ", ".join(table.header), table.locator, private=True))
        with localcontext(prec=60):
            report, value = _report(plan, table, title, f"[{len(sources)}]")
        reports.append(report)
        values.append(value)
    if not reports and refusals:
        return Findings(report="\n\n".join(refusals)) if pointed else Findings(notes=tuple(refusals))
    if not reports:
        return None
    others = [file.name for file in chosen[MAX_TABLES:]] + [
        f"{f.name} {t.locator}" for f, t in tables[MAX_TABLES:]
    ]
    notes = (*refusals, *[say("not_reached", ", ".join(others))] * bool(others))
    return Findings(
        tuple(sources), values[0] if len(values) == 1 else None, report="\n\n".join(reports), notes=notes
    )


def _is_named_row(word: str, question: str, table: Table) -> bool:
    """Then the question asks for a fact of that row, which a search finds."""
    wanted = [name.split() for name in names(question) if word in name or " " in name]
    return any(
        cell.split() != parts and all(part in cell for part in parts)
        for parts in wanted
        for row in table.rows
        for cell in row
    )


def _fit(question: str, header: Sequence[str]) -> int:
    """How many of the question's words name a column."""

    def names_one(word: str) -> bool:
        forms = [word, *synonyms(word)]
        return any(
            is_like(form, name) or (not name.isascii() and name in word) for name in header for form in forms
        )

    return sum(map(names_one, keywords(OPERATION.sub(" ", question))))


def _core(question: str, file: File, table: Table) -> str:
    """The question without the table's own name, and without what the answer is wanted for."""
    for name in filter(None, [file.name, file.subject, table.locator, table.locator[6:]]):
        is_column = any(is_like(name, column) for column in table.header) and name != file.name
        pattern = r"[\W_]+".join(map(re.escape, re.findall(r"[^\W_]+", name))) + (
            r"(?= (?:file|sheet|table|data))" if is_column else ""
        )
        question = re.sub(rf"(?<!\w){pattern}(?![a-z0-9])", " ", question, flags=re.IGNORECASE)
    clauses = _CLAUSE.split(question)
    kept = [c for c in clauses if OPERATION.search(c) or _fit(c, table.header) or not _PURPOSE.search(c)]
    return " ".join(" ".join(kept).split())


def _report(plan: Plan, table: Table, title: str, mark: str) -> tuple[str, str | None]:
    numeric = [m.column for m in plan.measures if m.column and m.operation in _FUNCTIONS]
    tests = [*plan.conditions, *(m.condition for m in plan.measures if m.condition)]
    compared = [test.column for test in tests if isinstance(test.wanted, Decimal)]
    for column in numeric + compared:
        if column.ambiguous:
            return say("ambiguous", as_written(column.ambiguous), as_written(column.name)), None
        if len(column.units) > 1:
            return say("mixed_units", as_written(column.name), ", ".join(column.units)), None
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
    return f"{result}\n\n{' '.join(notes)}", value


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
