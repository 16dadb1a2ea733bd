"""Makes each value in a query's conditions one that its column really holds."""

import re
from datetime import date
from difflib import get_close_matches

from pyarrow import compute as pc
from sqlglot import exp

from question_answering.asking import literal
from question_answering.evidence.words import mentions, plain, terms
from question_answering.run import current_run
from question_answering.tools.tables import cells
from question_answering.tools.tables.columns import CLOCK, Column
from question_answering.tools.tables.engine import BadQuery
from question_answering.tools.tables.prompting import quoted
from question_answering.tools.tables.query import Query

_SEARCHED = 20_000
_COMPARISONS = (exp.EQ, exp.NEQ, exp.In, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)


class NoSuchValue(BadQuery):
    def __init__(self, column: Column, value: str) -> None:
        known = column.distinct[:_SEARCHED].to_pylist()
        self.column, self.value = column, value.strip("%")
        self.nearest = known if len(known) <= 8 else get_close_matches(self.value, known, 5, 0)
        shown = ", ".join(map(quoted, self.nearest))
        super().__init__(f"No row has {quoted(value)} in {column.id}. It has {shown}.")


def ground(query: Query, question: str) -> None:
    for today in list(query.tree.find_all(exp.CurrentDate)):
        today.replace(exp.cast(exp.Literal.string(f"{current_run().now():%Y-%m-%d}"), "date"))
    for shown in list(query.tree.find_all(exp.TimeToStr, exp.DateTrunc, exp.TimestampTrunc)):
        _plainer_date(shown, query)
    for test in query.tree.find_all(exp.EQ, exp.In):
        if isinstance(test.this, exp.Year) and not re.search(r"\d", question):
            years = [part.name for part in test.iter_expressions() if part.is_int]
            if years and set(years) != _years_in(query.column(test.this.this)):
                raise BadQuery(f"The question does not name the year {years[0]}.")
    for gap in list(query.tree.find_all(exp.Sub)):
        ends, equality = (gap.this, gap.expression), gap.parent
        if (
            isinstance(equality, exp.EQ)
            and query.column(equality.this)
            and all(isinstance(end, exp.Literal) for end in ends)
        ):
            query.groups = equality.this.name  # `a = 1 - 3` sets two groups against each other
            equality.replace(equality.this.isin(*ends))
    for node in list(query.tree.find_all(*_COMPARISONS, exp.Like)):
        if isinstance(node, exp.EQ | exp.NEQ) and isinstance(node.this, exp.Literal):
            left, right = node.this, node.expression
            node.set("this", right)
            node.set("expression", left)
        if isinstance(node.this, exp.Lower):
            node.set("this", node.this.this)
        given = [part for part in node.iter_expressions() if part is not node.this]
        for part in given if isinstance(node.this, exp.DateTrunc | exp.TimestampTrunc) else ():
            if re.fullmatch(r"\d{4}-\d\d", part.name):
                part.set("this", f"{part.name}-01")
        column = query.column(node.this)
        if not column or not given or not all(isinstance(part, exp.Literal) for part in given):
            continue
        if isinstance(node, exp.Like):
            _ground_pattern(node, column, query)
        elif column.kind != "text" and all(_typed(part.name, column) is not None for part in given):
            for part in given:
                part.replace(exp.convert(_typed(part.name, column)))
            if column.kind == "date" and column.values.type != "date32" and ":" not in given[0].name:
                node.set("this", exp.cast(node.this, "date"))  # "up to the 31st" takes in that whole day
        elif isinstance(node, exp.EQ | exp.NEQ | exp.In):
            _ground_values(node, column, [part.name for part in given], query)
        elif column.kind == "date":
            raise BadQuery(f"Compare {column.id} with a whole date, or use YEAR({column.id}).")


def _plainer_date(node: exp.Expr, query: Query) -> None:
    """A whole date as text, or cut to its day, is the date."""
    column = query.column(node.this)
    is_day = node.text("format") == "%Y-%m-%d" or node.text("unit").lower() == "day"
    if is_day and column and column.values.type == "date32":
        node.replace(node.this)


def _years_in(column: Column | None) -> set[str]:
    is_date = column and column.kind == "date"
    return (
        set(map(str, pc.unique(pc.year(column.values)).drop_null().to_pylist()))
        if column and is_date
        else set()
    )


def _typed(text: str, column: Column) -> float | date | None:
    if column.kind == "date":
        found = cells.moment(text)
        return found if not found or ":" in text else found.date()
    if column.unit == CLOCK and ":" in text:
        return cells.clock(text)
    number = amount.number(cells.POINT) if (amount := cells.amount(text)) else None
    return int(number) if number is not None and number.is_integer() else number


def _ground_pattern(node: exp.Like, column: Column, query: Query) -> None:
    pattern = node.expression.name
    target = exp.column(column.written_id, node.this.table or None)
    if column.kind == "date" and re.fullmatch(r"[-\d%_]+", pattern):
        target = exp.cast(node.this, "text")  # type: ignore[assignment]
    elif not pc.any(pc.match_like(column.distinct, pattern, ignore_case=True)).as_py():
        return _ground_values(node, column, [pattern.replace("%", " ").strip()], query)
    found = exp.ILike(this=target, expression=node.expression)
    node.replace(exp.not_(found) if node.args.get("negate") else found)
    return None


def _ground_values(node: exp.Expr, column: Column, wanted: list[str], query: Query) -> None:
    negated = isinstance(node, exp.NEQ) or bool(node.args.get("negate"))
    table = node.this.table or None
    found: exp.Expr
    if wanted == [""]:
        found = exp.column(column.written_id, table).is_(exp.null())
    else:
        if missing := [value for value in wanted if not _spellings(value, column)]:
            others = [other for other in query.relation(column).columns if other.kind == "text"]
            holders = [other for other in others if all(_spellings(value, other) for value in wanted)]
            if len(holders) != 1 or any(value.isdigit() for value in wanted):
                raise NoSuchValue(column, missing[0])
            column = holders[0]
        values = dict.fromkeys(spelling for value in wanted for spelling in _spellings(value, column))
        target = exp.column(column.written_id, table)
        found = target.isin(*values) if len(values) > 1 else target.eq(next(iter(values)))
    if negated and wanted != [""] and column.written.null_count:  # a blank is not that value either
        found = exp.paren(exp.or_(exp.not_(found), exp.column(column.written_id, table).is_(exp.null())))
        negated = False
    node.replace(exp.not_(found) if negated else found)


def _spellings(value: str, column: Column) -> list[str]:
    """The same cell but for case, accents or an ending; failing that, the cells that hold it as whole words."""
    known = column.distinct
    if same := known.filter(pc.equal(pc.utf8_lower(known), value.lower())).to_pylist():
        return same
    if value.endswith("…"):  # as the prompt cut it
        return known.filter(pc.starts_with(known, value[:-1])).to_pylist()
    if not (wanted := plain(value)):
        return []
    if len(known) > _SEARCHED:
        known = known.filter(pc.match_substring_regex(known, literal(wanted.split()[0]), ignore_case=True))
    texts, stems = known[:_SEARCHED].to_pylist(), terms(value)
    if not any(char.isalpha() for char in value):  # 501 for the code 00501
        return [text for text in texts if text.lstrip("0") == value.lstrip("0")] or [
            text for text in texts if len(value) == 4 and mentions(text, value)
        ]
    return (
        [text for text in texts if plain(text).replace(" ", "") == wanted.replace(" ", "")]
        or [text for text in texts if len(stems) == len(plain(text).split()) and terms(text) == stems]
        or [text for text in texts if all(mentions(text, word) for word in wanted.split())]
    )
