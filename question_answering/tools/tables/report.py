"""The answer: the figure, then what was computed over which rows, and what was left out."""

import re

from sqlglot import exp

from question_answering.evidence.source import Findings, Source
from question_answering.files.readers.text import row_line
from question_answering.markup import chart_mark
from question_answering.messages import say
from question_answering.tools.reports import inline, markdown_table
from question_answering.tools.tables.figures import is_number, shown
from question_answering.tools.tables.query import Query, aggregates
from question_answering.tools.tables.result import Result
from question_answering.tools.tables.wording import clauses, words

_MAX_BARS = 30
_IN_A_LINE = 4


def findings(query: Query, result: Result, notes: list[str]) -> Findings:
    inner = [node.this if isinstance(node, exp.Subquery) else node for node in result.selected]
    names = [_capital(words(node, query), node) for node in inner]
    columns = [
        shown([row[at] for row in result.rows], node, query) for at, node in enumerate(result.selected)
    ]
    order = _reading_order(query, result)
    rows = [[columns[at][n] for at in order] for n in range(len(result.rows))]
    header = [names[at] for at in order]
    if len(rows) == 1 and len(header) <= _IN_A_LINE:
        pairs = zip(header, rows[0], strict=True)
        body = "\n".join(f"{_text(name)}: **{_text(cell) or '–'}**" + "  " for name, cell in pairs).rstrip()
        if result.holders:
            column, holders = result.holders
            body += f"  \n{_text(column.name)}: **{_text('; '.join(holders))}**"
    else:
        body = markdown_table([*map(_text, header)], [[*map(_text, row)] for row in rows])
        if chart := _chart(query, result, order):
            body += f"\n\n{chart_mark(chart)}"
        body += _difference(query, result, order)
        if result.total is not None:  # a model often lists what it was asked to add up
            summed = exp.Sum(this=result.selected[0].copy())
            name, total = _capital(words(summed, query), summed), shown([result.total], summed, query)[0]
            body = f"{_text(name)}: **{_text(total)}**\n\n{body}"
    if query.by_day and result.best_day:
        day, figure = (
            shown([cell], node, query)[0]
            for cell, node in zip(result.best_day, query.by_day.selects, strict=True)
        )
        body += "\n\n" + say(
            "With each day's rows added up, the highest is {day}, with {total}.", day=day, total=_text(figure)
        )
    remarks = [*notes, *_left_out(query, result), *(note() for one in query.relations for note in one.notes)]
    account = " ".join([_account(query, result), *map(_text, dict.fromkeys(remarks))])
    single = result.asked == 1 and len(rows) <= 2 * _IN_A_LINE and not aggregates(result.selected[0])
    return Findings(
        _sources(query, result),
        ", ".join(columns[0]) if single or (result.asked == 1 and len(rows) == 1) else None,
        query.tree.sql("duckdb", comments=False),
        f"{body}\n\n{account}",
    )


def _capital(name: str, node: exp.Expr) -> str:
    return name[:1].upper() + name[1:] if node.find(exp.AggFunc, exp.Abs) else name


def _text(text: str) -> str:
    """A file's text, which must not pass for a citation, a link or markup."""
    return re.sub(r"[\\*`]", r"\\\g<0>", inline(text))


def _reading_order(query: Query, result: Result) -> list[int]:
    """A group's name stands before its figures."""
    groups = query.tree.args["group"].expressions if query.tree.args.get("group") else []
    labels = result.selected if len(result.selected) == 2 else result.selected[result.asked :]
    names = [part for part in labels if (c := query.column(part)) and c.kind == "text"]
    return sorted(range(len(result.selected)), key=lambda at: result.selected[at] not in groups + names)


def _difference(query: Query, result: Result, order: list[int]) -> str:
    """Two groups are asked for in order to be compared."""
    if len(result.rows) != 2 or len(order) != 2 or not query.tree.args.get("group"):
        return ""
    (label, figure), (first, second) = order, result.rows
    key, node = result.selected[label], result.selected[figure]
    if not (is_number(first[figure]) and is_number(second[figure])) or key.name.endswith("__unit"):
        return ""
    before, after = float(first[figure]), float(second[figure])
    gap = shown([abs(after - before)], node, query)[0]
    if gap.endswith("%"):
        gap = say("{gap} percentage points", gap=gap[:-1])
    elif before > 0:
        gap += f" ({abs(after / before - 1):.1%})"
    names = [_text(name) or "–" for name in shown([first[label], second[label]], key, query)]
    if all(name.isdigit() and len(name) < 4 for name in names):
        names = [f"{_text(words(key, query))} {name}" for name in names]
    values = {"first": names[0], "second": names[1], "gap": _text(gap)}
    if after > before:
        return "\n\n" + say("{second} is higher than {first} by {gap}.", **values)
    return "\n\n" + say("{second} is lower than {first} by {gap}.", **values) if after < before else ""


def _chart(query: Query, result: Result, order: list[int]) -> str:
    """The kind that was asked for, or one that plainly helps: a figure for each of several groups, or a ranking."""
    last = result.selected[order[-1]]
    if len(order) < 2 or not all(is_number(row[order[-1]]) or row[order[-1]] is None for row in result.rows):
        return ""
    if any((column := query.column(node)) and column.units for node in last.find_all(exp.Column)):
        return ""
    if query.chart:
        return query.chart
    ranked = query.tree.args.get("order") and query.tree.args["order"].expressions[0].this == last
    if len(result.rows) < 3 or len(order) > 3 or not (query.tree.args.get("group") or ranked):
        return ""
    label = query.column(result.selected[order[0]].find(exp.Column))
    if label and label.kind == "date" and not ranked and len(order) == 2:
        return "line"
    return "bar" if len(result.rows) <= _MAX_BARS else ""


def _account(query: Query, result: Result) -> str:
    title = _text("; ".join(relation.title for relation in query.relations))
    size, used = query.relations[0].size, result.used
    marks = "".join(f"[{n}]" for n in range(1, len(query.relations) + 1))
    if used is None:
        rows = say("Computed from {table}", table=title)
    elif query.tree.args.get("joins"):
        rows = say("Computed from {used} joined rows of {table}", used=f"{used:,}", table=title)
    elif used == size:
        rows = say("Computed from all {size} rows of {table}", size=f"{size:,}", table=title)
    else:
        rows = say(
            "Computed from {used} of the {size} rows of {table}",
            used=f"{used:,}",
            size=f"{size:,}",
            table=title,
        )
    how = _text("; ".join(clauses(query.tree, query)))
    return f"{rows} {marks}{': ' * bool(how)}{how}."


def _left_out(query: Query, result: Result) -> list[str]:
    found = [say("No row meets the condition.")] * (result.used == 0)
    for column, blanks, odd, example in result.gaps:
        if blanks:
            found.append(
                say("Left out: {count} row(s) with no {column}.", count=f"{blanks:,}", column=column.name)
            )
        if odd:
            found.append(
                say(
                    'Left out: {count} row(s) whose {column} is text, such as "{cell}".',
                    count=f"{odd:,}",
                    column=column.name,
                    cell=example[:60],
                )
            )
    for mixed in map(query.column, query.tree.find_all(exp.Column)):
        if mixed and mixed.units:
            units = ", ".join(mixed.units.distinct.to_pylist())
            found.append(
                say("{column} mixes {units}, which are not converted.", column=mixed.name, units=units)
            )
    if result.ties:
        found.append(say("There is a tie for the last place, with {count} more.", count=result.ties))
    if result.more:
        found.append(say("{count} more rows are not shown.", count=f"{result.more:,}"))
    return found


def _sources(query: Query, result: Result) -> tuple[Source, ...]:
    """Each table's card shows some rows that were used."""
    sources = []
    for relation in query.relations:
        first = [{column.name: column.written[0].as_py() or "" for column in relation.columns[:12]}]
        sample = result.sample if relation is query.relations[0] and result.sample else first
        text = "\n".join(row_line(list(row), list(row.values())) for row in sample)
        sources.append(Source(relation.file, "", text, relation.locator, private=True))
    return tuple(sources)
