"""Rewrites a query where running it as it stands would fail, or give a figure that means nothing."""

from itertools import combinations

from pyarrow import compute as pc
from sqlglot import exp

from question_answering.errors import ToolError
from question_answering.messages import say
from question_answering.tools.tables.columns import Column
from question_answering.tools.tables.engine import BadQuery
from question_answering.tools.tables.query import Query, aggregates, is_grouped, own, resolved
from question_answering.tools.tables.relations import ROW
from question_answering.tools.tables.wording import is_percentage

_SUMS = (exp.Sum, exp.Avg, exp.Median, exp.Stddev, exp.StddevPop, exp.Variance, exp.Corr, exp.PercentileCont)
_MAX_GROUPS = 12
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)
_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)


def mend(query: Query) -> None:
    _group_as_planned(query)
    _show_both_sides(query)
    _of_the_same_row(query)
    for select in list(query.tree.find_all(exp.Select)):
        _spell_out(select, query)
        _part_of_the_whole(select)
        _one_against_another(select)
        _group_bare_columns(select)
    for summed in query.tree.find_all(exp.Sum):
        _multiply_once(summed, query)
    for node in list(query.tree.find_all(exp.Column)):
        if column := query.column(node):
            _check_use(node, column, query)
    for ratio in query.tree.find_all(exp.Div):
        whole, part = aggregates(ratio.this), ratio.expression.find(exp.Case)
        if (
            part
            and is_percentage(ratio)
            and len(whole) == 1
            and isinstance(whole[0].this, exp.Star)
            and not ratio.this.find(exp.Filter)
        ):
            raise BadQuery("For a share, use AVG(condition).")  # it is upside down
    if any(pair.this == pair.expression for pair in query.tree.find_all(exp.Corr)):
        raise BadQuery("Use CORR(a, b) on two different columns, with no GROUP BY.")
    for total in list(query.tree.find_all(exp.Sum, exp.Avg, exp.Count)):
        if isinstance(total.this.unnest() if total.this else None, exp.Predicate | exp.Connector | exp.Not):
            # COUNT(a > b) would count the rows where it is false too.
            kind = exp.Avg if isinstance(total, exp.Avg) else exp.Sum
            total = total.replace(kind(this=exp.cast(total.this, "int")))
            if kind is exp.Avg and isinstance(total.parent, exp.Select | exp.Alias | exp.Ordered):
                total.replace(exp.Mul(this=exp.Literal.number(100), expression=total.copy()))


def _group_as_planned(query: Query) -> None:
    """A model that has named its groups often leaves out the GROUP BY."""
    select = query.tree
    if not isinstance(select, exp.Select) or select.args.get("group") or not (totals := aggregates(select)):
        return
    if any(node.name == query.groups for total in totals for node in total.find_all(exp.Column)):
        return
    for relation in query.sources(select).values():
        for column in relation.columns:
            if column.id == query.groups and len(column.distinct) <= min(_MAX_GROUPS, relation.size / 2):
                select.group_by(exp.column(column.id), copy=False)
                return


def _show_both_sides(query: Query) -> None:
    """A model subtracts in either order, and a bare -205 does not say which is more."""
    select, where = query.tree, query.tree.args.get("where")
    stray = where.find(exp.Sub) if where and len(select.selects) == 1 else None
    if stray and isinstance(stray.this, exp.Literal) and isinstance(stray.expression, exp.Subquery):
        other = stray.expression  # SELECT SUM(a) WHERE month = 2 - (SELECT SUM(a) WHERE month = 1)
        if aggregates(select) and aggregates(other.this) == aggregates(select):
            stray.replace(stray.this)
            query.tree = select = exp.select(exp.Sub(this=select.subquery(), expression=other))
    if isinstance(select, exp.Select) and len(select.expressions) == 1 and not select.args.get("from_"):
        gap = select.expressions[0].unalias()
        if isinstance(gap, exp.Sub) and all(
            isinstance(side, exp.Subquery) for side in gap.iter_expressions()
        ):
            select.set("expressions", [exp.Abs(this=gap.copy()), gap.this.copy(), gap.expression.copy()])


def _of_the_same_row(query: Query) -> None:
    """In `MAX(takings), MAX(date)`, the date of the highest takings is meant."""
    parts = [part.unalias() for part in query.tree.selects]
    if (
        len(parts) == 2
        and all(isinstance(part, exp.Max) for part in parts)
        and not query.tree.args.get("group")
    ):
        labels = [part for part in parts if (column := query.column(part.this)) and column.kind != "number"]
        if len(labels) == 1:
            labels[0].replace(labels[0].this)


def _spell_out(select: exp.Select, query: Query) -> None:
    """Stars, aliases and positions become what they stand for, so that the query can be put into words."""
    sources = query.sources(select)
    if select is query.tree and select.is_star and sources:
        columns = [
            exp.column(column.id, alias if len(sources) > 1 else None)
            for alias, relation in sources.items()
            for column in relation.columns
        ]
        select.set("expressions", [*columns, *(part for part in select.expressions if not part.is_star)])
    for clause in filter(None, map(select.args.get, ("order", "group"))):
        for key in clause.expressions:
            key = key.this if isinstance(key, exp.Ordered) else key
            if key.is_int and clause.key == "order" and int(key.name) > len(select.expressions):
                key.set("this", str(len(select.expressions)))
            key.replace(resolved(key, select).copy())
    for rounded in own(select, exp.Round):
        # The report rounds, and keeps apart figures that differ.
        if (places := rounded.args.get("decimals")) and places.name in ("1", "2"):
            rounded.replace(
                exp.paren(rounded.this) if isinstance(rounded.parent, exp.Binary) else rounded.this
            )


def _part_of_the_whole(select: exp.Select) -> None:
    """`SUM(a) / SUM(a) WHERE b` is always 1, and stands for the share of the rows with b."""
    totals, where = aggregates(select), select.args.get("where")
    if len(totals) != 2 or totals[0] != totals[1] or not own(select, exp.Div) or len(select.expressions) > 1:
        return
    if any(isinstance(total.parent, exp.Filter) for total in totals) or not totals[1].find_ancestor(exp.Div):
        return
    if not where or isinstance(where.this, exp.And | exp.In) or select.args.get("group"):
        raise BadQuery("For a share, use AVG(condition), or SUM(CASE WHEN condition THEN x END) / SUM(x).")
    totals[0].replace(exp.Filter(this=totals[0].copy(), expression=where.pop()))


def _one_against_another(select: exp.Select) -> None:
    """`a = 1 AND a = 2` is never true, and `SUM(b) - SUM(b)` is always 0: both stand for a figure for each a."""
    if not (where := select.args.get("where")):
        return
    tests = list(where.this.flatten()) if isinstance(where.this, exp.And) else [where.this]
    equal = [test for test in tests if isinstance(test, exp.EQ) and isinstance(test.expression, exp.Literal)]
    for first, second in combinations(equal, 2):
        if first.this == second.this and first != second:
            either = first.this.isin(*(test.expression for test in equal if test.this == first.this))
            tests = [either, *(test for test in tests if test not in equal or test.this != first.this)]
            where.set("this", exp.and_(*tests))
            break
    years = [
        test
        for test in tests
        if isinstance(test.this, exp.Year) and test.expression and test.expression.is_int
    ]
    if len(years) == 2 and years[0].this == years[1].this and any(test in equal for test in years):
        # One year, and a bound that adds nothing to it: the change from one to the other was meant.
        either = years[0].this.isin(*(test.expression for test in years))
        where.set("this", exp.and_(either, *(test for test in tests if test not in years)))
        if aggregates(select) and not select.args.get("group"):
            select.group_by(either.this.copy(), copy=False)
        tests = [either]
    for gap in own(select, exp.Sub):
        if gap.this == gap.expression:
            choices = [test for test in tests if isinstance(test, exp.In)]
            if not choices or not aggregates(gap):
                raise BadQuery("To compare two groups, use GROUP BY.")
            select.set("expressions", [gap.this])
            select.group_by(choices[0].this.copy(), append=False, copy=False)
            return


def _group_bare_columns(select: exp.Select) -> None:
    """SQLite's `SELECT name, MAX(age)` is the row with the highest age, and models have learnt it."""
    if not is_grouped(select):
        return
    keys = select.args["group"].expressions if select.args.get("group") else []
    selected = [part.unalias() for part in select.expressions]
    bare = [part for part in selected if own(part, exp.Column) and not aggregates(part) and part not in keys]
    totals = aggregates(select)
    if not bare:
        return
    if len(set(totals)) == 1 and isinstance(extreme := totals[0], exp.Max | exp.Min):
        if keys:
            for part in bare:
                pick = exp.ArgMax if isinstance(extreme, exp.Max) else exp.ArgMin
                part.replace(pick(this=part.copy(), expression=extreme.this.copy()))
            return
        order = exp.Ordered(this=extreme.this.copy(), desc=isinstance(extreme, exp.Max), nulls_first=False)
        for total in totals:
            total.replace(total.this.copy())
        select.order_by(order, append=False, copy=False).limit(1, copy=False)
    else:
        select.group_by(*(part.copy() for part in bare), copy=False)


def _multiply_once(total: exp.Sum, query: Query) -> None:
    """A column that is already price times quantity is not multiplied by either again."""
    nodes = list(total.this.flatten()) if isinstance(total.this, exp.Mul) else []
    factors = [column for node in nodes if (column := query.column(node)) and column.kind == "number"]
    for node, whole in zip(nodes, factors, strict=True) if len(factors) == len(nodes) else ():
        others = [c for c in query.relation(whole).columns if c.kind == "number" and c is not whole]
        for pair in combinations(others, 2):
            if set(factors) - {whole} <= set(pair) and len(set(factors)) > 1 and _is_product(whole, *pair):
                total.set("this", node.copy())
                return


def _is_product(*columns: Column) -> bool:
    rows = [row for row in zip(*(c.values[:50].to_pylist() for c in columns), strict=True) if all(row)]
    varies = all(any(row[at] != 1 for row in rows) for at in (1, 2))
    return len(rows) > 2 and varies and all(abs(a * b - whole) < 0.011 for whole, a, b in rows)


def _check_use(node: exp.Expr, column: Column, query: Query) -> None:
    parent = node.parent
    summed = isinstance(parent, _SUMS + _ARITHMETIC)
    compared = isinstance(parent, _ORDERINGS) and any(part.is_number for part in parent.iter_expressions())
    plain_use = isinstance(
        parent, exp.Select | exp.Alias | exp.Group | exp.Count | exp.Distinct | exp.EQ | exp.In
    )
    if column.doubt and not plain_use:
        raise ToolError(
            say(
                'Nothing was calculated: "{cell}" in {column} can be read in two ways. '
                "Save the file as XLSX, or write dates as 2024-01-31 and numbers without thousands separators.",
                cell=column.doubt,
                column=column.name,
            )
        )
    if column.kind == "text" and (
        compared or (isinstance(parent, exp.Cast) and parent.is_type("int", "float"))
    ):
        (node if compared else parent).replace(exp.func("number_in", node.copy()))  # type: ignore[union-attr]
    elif column.kind == "text" and summed:
        raise BadQuery(f"{column.id} holds text, not numbers.")
    elif column.kind == "number" and isinstance(parent, exp.Year):
        if pc.max(column.values).as_py() > 9999:
            raise BadQuery(f"{column.id} holds numbers, not dates.")
        parent.replace(node)
    elif column.is_flag and isinstance(parent, exp.Avg):
        node.replace(node.copy().eq(1))
    elif column.units:
        _keep_units_apart(node, column, column.units)


def _keep_units_apart(node: exp.Expr, column: Column, units: Column) -> None:
    """Dollars and won have no common total, so each gets its own."""
    total, select = node.find_ancestor(exp.AggFunc, exp.Select), node.find_ancestor(exp.Select)
    if not select or isinstance(total, exp.Count):
        return
    unit = exp.column(units.id, node.args.get("table"))
    where = select.args.get("where")
    if where and any(test.this.name == units.id for test in own(where, exp.EQ)):
        return
    if select.parent or (select.args.get("limit") and select.args.get("order")):
        if total is not select or node.find_ancestor(exp.Order):
            raise ToolError(
                say(
                    "Nothing was calculated: {column} mixes {units}. Ask about one of them.",
                    column=column.name,
                    units=", ".join(units.distinct.to_pylist()),
                )
            )
    elif total is not select:
        if unit not in [part.unalias() for part in select.expressions]:
            select.set("expressions", [unit.copy(), *select.expressions])
        if unit not in (select.args["group"].expressions if select.args.get("group") else []):
            select.group_by(unit, copy=False)


def in_a_steady_order(select: exp.Select, query: Query) -> None:
    """Groups come in the table's own order, or by their dates and numbers, and so do rows that tie."""
    if len(query.sources(select)) != 1 or select.args.get("distinct") or own(select, exp.Subquery, exp.Join):
        return
    if not is_grouped(select):
        select.order_by(exp.column(ROW), copy=False)
    for key in select.args["group"].expressions if select.args.get("group") else ():
        column = query.column(key)
        select.order_by(
            exp.Min(this=exp.column(ROW)) if column and column.kind == "text" else key.copy(), copy=False
        )
