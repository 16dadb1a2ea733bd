"""Running a query, with what a reader needs beside its rows: what they were sorted by, ties, and rows left out."""

from dataclasses import dataclass, field

from sqlglot import exp

from question_answering.tools.tables.columns import Column
from question_answering.tools.tables.engine import Engine, Row
from question_answering.tools.tables.mending import in_a_steady_order
from question_answering.tools.tables.query import Query, aggregates, is_grouped, own
from question_answering.tools.tables.relations import ROW, Relation

MAX_ROWS = 100
_MAX_TIES = 10
_QUOTED_ROWS = 3


@dataclass(slots=True)
class Result:
    selected: list[exp.Expr]  # one for each cell of a row
    asked: int  # how many of them the query itself selects
    rows: list[Row]
    more: int = 0  # rows past those shown
    ties: int = 0  # rows past the query's limit that equal the last one
    used: int | None = None  # rows that meet its condition
    gaps: list[tuple[Column, int, int, str]] = field(
        default_factory=list
    )  # blanks, unreadable cells, and one
    holders: tuple[Column, list[str]] | None = None  # the few rows that have a highest or lowest value
    total: float | None = None  # of a list of bare amounts
    best_day: Row | None = None
    sample: list[dict[str, str]] = field(default_factory=list)  # the first rows used


def run(query: Query, engine: Engine) -> Result:
    tree = query.tree.copy()
    if not isinstance(tree, exp.Select):
        rows = engine.rows(tree, MAX_ROWS + 1)
        result = Result([part.unalias() for part in query.tree.selects], len(tree.selects), rows)
    else:
        result = _run_select(tree, query, engine)
        if query.sources(tree) and not isinstance(tree.args["from_"].this, exp.Subquery):
            _account(result, query, engine)
    if query.by_day:
        result.best_day = next(iter(engine.rows(query.by_day)), None)
    if len(result.rows) > MAX_ROWS:
        result.more = engine.rows(exp.select("COUNT(*)").from_(query.tree.subquery()))[0][0] - MAX_ROWS
        del result.rows[MAX_ROWS:]
    return result


def _run_select(select: exp.Select, query: Query, engine: Engine) -> Result:
    selected = [part.unalias() for part in query.tree.selects]
    asked = len(selected)
    keys = [key.this for key in query.tree.args["order"].expressions] if select.args.get("order") else []
    if keys and select.args.get("distinct"):
        keys = []
    groups = query.tree.args["group"].expressions if select.args.get("group") else []
    for key in (*groups, *_row_names(query), *keys):
        if key not in selected and key.name != ROW:
            selected.append(key)
            select.select(key.copy(), copy=False)
    limit = select.args.get("limit")
    wanted = int(limit.expression.name) if limit and limit.expression.is_int else 0
    ranked = bool(wanted and keys and all(key in selected for key in keys) and not select.args.get("offset"))
    if ranked:
        select.limit(wanted + MAX_ROWS, copy=False)
    places = [selected.index(key) for key in keys] if ranked else []
    if (
        not is_grouped(select)
        and not select.args.get("distinct")
        and not own(select, exp.Subquery, exp.Window)
    ):
        for part in select.expressions:  # a cell is shown as it was written
            column = query.column(part.unalias())
            if column and (column.units or column.values.null_count > column.written.null_count):
                part.replace(exp.column(column.written_id, part.unalias().table or None))
    in_a_steady_order(select, query)
    rows = engine.rows(select, MAX_ROWS + 1)
    if select.is_star:  # of an inner query
        selected, asked = (
            [exp.Literal.string("")] * len(rows[0] if rows else ()),
            len(rows[0] if rows else ()),
        )
    result = Result(selected, asked, rows)
    if ranked:
        rows = [row for row in rows if row[places[0]] is not None]
        tied = [row for row in rows[wanted:] if all(row[at] == rows[wanted - 1][at] for at in places)]
        result.rows, result.ties = rows[:wanted] + tied[:_MAX_TIES], len(tied)
    return result


def _row_names(query: Query) -> list[exp.Expr]:
    """A ranking of bare numbers or ids tells nobody whose they are."""
    select = query.tree
    if not isinstance(select, exp.Select) or is_grouped(select) or select.args.get("distinct"):
        return []
    columns = [query.column(part.unalias()) for part in select.expressions]
    if (
        not select.args.get("order")
        or len(query.relations) > 1
        or any(not c or c.kind != "number" for c in columns)
    ):
        return []
    return [exp.column(column.id) for column in _naming(query.relations[0])[:1] if column.kind == "text"]


def _naming(relation: Relation) -> list[Column]:
    """The columns that tell its rows apart: words, or else a first column of ids, dates or years."""
    candidates = [*(column for column in relation.columns if column.kind == "text"), relation.columns[0]]
    return [column for column in candidates if len(column.distinct) > 0.8 * relation.size]


def _account(result: Result, query: Query, engine: Engine) -> None:
    select = query.tree
    assert isinstance(select, exp.Select)

    def over(*parts: exp.Expr, filtered: bool = True) -> exp.Select:
        plain = exp.select(*parts)
        for clause in ("from_", "joins", *["where"] * filtered):
            plain.set(clause, select.copy().args.get(clause))
        return plain

    result.used = engine.rows(over(exp.Count(this=exp.Star())))[0][0]
    amount = query.column(result.selected[0])
    is_list = len(result.selected) == 1 and not (is_grouped(select) or select.args.get("distinct"))
    if is_list and amount and amount.is_amount and len(result.rows) > 1 and not select.args.get("limit"):
        result.total = engine.rows(over(exp.Sum(this=result.selected[0].copy())))[0][0]
    counted = [*aggregates(select), *own(select, exp.Order)]
    tested = (
        own(select.args["where"], exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
        if select.args.get("where")
        else []
    )
    seen: list[Column] = []
    for part in (*counted, *tested):
        for node in own(part, exp.Column):
            column = query.column(node)
            if column and column not in seen and column.values.null_count and not node.find_ancestor(exp.Is):
                seen.append(column)
                written = exp.column(column.written_id, node.args.get("table"))
                gaps = over(
                    exp.Count(this=exp.Star()),
                    exp.Count(this=written),
                    exp.Min(this=written.copy()),
                    filtered=part in counted,
                )
                missing, odd, example = engine.rows(gaps.where(node.copy().is_(exp.null())))[0]
                result.gaps.append((column, missing - odd, odd, example))
    alias, relation = next(iter(query.sources(select).items()))
    named = {query.column(node) for node in select.find_all(exp.Column)}
    shown = [column for at, column in enumerate(relation.columns) if at < 2 or column in named][:12]
    sample = over(*(exp.column(column.written_id, alias) for column in shown))
    if not is_grouped(select) and select.args.get("order"):
        sample.set("order", select.args["order"].copy())
    extreme = result.selected[0]
    if len(result.selected) == 1 and isinstance(extreme, exp.Max | exp.Min) and len(query.relations) == 1:
        holds = exp.EQ(this=extreme.this.copy(), expression=over(extreme.copy()).subquery())
        sample = sample.where(holds)
        for column in [column for column in _naming(relation) if column is not query.column(extreme.this)][
            :1
        ]:
            rows = engine.rows(over(exp.column(column.written_id)).where(holds.copy()), _QUOTED_ROWS + 1)
            if 0 < len(rows) <= _QUOTED_ROWS:
                result.holders = column, [name or "–" for (name,) in rows]
    for row in engine.rows(sample, _QUOTED_ROWS):
        result.sample.append({column.name: cell for column, cell in zip(shown, row, strict=True) if cell})
