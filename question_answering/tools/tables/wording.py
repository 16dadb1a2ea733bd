"""A query in plain words, so that a reader can see whether it is what they meant."""

from collections.abc import Callable

from sqlglot import exp

from question_answering.messages import say
from question_answering.tools.tables.query import Query
from question_answering.tools.tables.relations import ROW

_MAX_VALUES = 6
_SIGNS: dict[type, str] = {exp.EQ: "=", exp.NEQ: "≠", exp.GT: ">", exp.GTE: "≥", exp.LT: "<", exp.LTE: "≤"}
_SIGNS |= {exp.Add: "+", exp.Sub: "−", exp.Mul: "×", exp.Div: "÷"}
_OF_ONE: dict[type, Callable[[str], str]] = {
    exp.Sum: lambda x: say("total {x}", x=x),
    exp.Avg: lambda x: say("average {x}", x=x),
    exp.Median: lambda x: say("median {x}", x=x),
    exp.Mode: lambda x: say("most common {x}", x=x),
    exp.Min: lambda x: say("lowest {x}", x=x),
    exp.Max: lambda x: say("highest {x}", x=x),
    exp.Count: lambda x: say("count of {x}", x=x),
    exp.Stddev: lambda x: say("standard deviation of {x} (sample)", x=x),
    exp.StddevPop: lambda x: say("standard deviation of {x} (population)", x=x),
    exp.Variance: lambda x: say("variance of {x}", x=x),
    exp.Year: lambda x: say("year of {x}", x=x),
    exp.Quarter: lambda x: say("quarter of {x}", x=x),
    exp.Month: lambda x: say("month of {x}", x=x),
    exp.Abs: lambda x: say("size of {x}", x=x),
    exp.Not: lambda x: say("not ({x})", x=x),
}
_PERIODS = {"year": exp.Year, "quarter": exp.Quarter, "month": exp.Month}


def is_percentage(node: exp.Expr) -> bool:
    node = node.unnest()
    if isinstance(node, exp.Mul) and any(map(_is_hundred, (node.this, node.expression))):
        return bool(node.find(exp.Div, exp.Avg)) or isinstance(node.parent, exp.Div)
    return isinstance(node, exp.Div | exp.Round) and is_percentage(node.this)


def _is_hundred(node: exp.Expr) -> bool:
    return node.name in ("100", "100.0")


def _test_in(node: exp.Expr) -> exp.Expr | None:
    """The condition that a total or an average counts."""
    if isinstance(node, exp.Cast) and isinstance(node.this.unnest(), exp.Predicate | exp.Connector | exp.Not):
        return node.this.unnest()
    if isinstance(node, exp.Case) and len(node.args["ifs"]) == 1 and not node.this:
        branch, default = node.args["ifs"][0], node.args.get("default")
        if branch.args["true"].name in ("1", "1.0") and (not default or default.name in ("0", "0.0")):
            return branch.this
    return None


def words(node: exp.Expr, query: Query) -> str:
    def of(inner: exp.Expr) -> str:
        return words(inner, query)

    match node:
        case exp.Column():
            column = query.column(node)
            return column.name if column else say("row number") if node.name == ROW else node.name
        case exp.Literal():
            return node.name
        case exp.DateStrToDate() | exp.TimeStrToTime():
            return of(node.this)
        case exp.PercentileCont():
            return say("quantile {y} of {x}", x=of(node.this), y=of(node.expression))
        case exp.Alias() | exp.Cast() | exp.ArgMax() | exp.ArgMin() | exp.Where() | exp.Having():
            return of(node.this)
        case exp.Paren():
            return f"({of(node.this)})" if isinstance(node.this, exp.Binary) else of(node.this)
        case exp.Subquery():
            return f"({of(node.this)})"
        case exp.Select():
            return ", ".join([*map(of, node.expressions), *clauses(node, query)])
        case exp.Count(this=exp.Star() | None):
            return say("number of rows")
        case exp.Count(this=exp.Distinct() as distinct):
            return say("number of different {x}", x=", ".join(map(of, distinct.expressions)))
        case exp.Sum() | exp.Count() if test := _test_in(node.this):
            return say("number of rows with {x}", x=of(test))
        case exp.Avg() if test := _test_in(node.this):
            return say("share with {x}", x=of(test))
        case exp.Mul() if is_percentage(node) and node.find(exp.Avg) and not node.find(exp.Div):
            return of(node.expression if _is_hundred(node.this) else node.this)
        case exp.Case(this=None) if len(node.args["ifs"]) == 1:
            branch, default = node.args["ifs"][0], node.args.get("default")
            rest = (
                [say("otherwise {x}", x=of(default))] if default and default.name not in ("NULL", "") else []
            )
            return f"{of(branch.args['true'])} ({', '.join([say('where {x}', x=of(branch.this)), *rest])})"
        case exp.Abs(this=exp.Sub() as gap) if gap.this in query.tree.selects:
            return say("difference")
        case exp.Sum(this=exp.Column() as summed) if (
            of(summed).lower().startswith(say("total {x}", x="").strip())
        ):
            return of(summed)  # not "total Total"
        case exp.Corr():
            return say("correlation of {x} and {y}", x=of(node.this), y=of(node.expression))
        case exp.Filter():
            return f"{of(node.this)} ({say('where {x}', x=of(node.expression))})"
        case exp.And():
            return say("{x} and {y}", x=of(node.this), y=of(node.expression))
        case exp.Or():
            return say("{x} or {y}", x=of(node.this), y=of(node.expression))
        case exp.Not(this=exp.Is() as test):
            return say("{x} is filled in", x=of(test.this))
        case exp.Is(expression=exp.Null()):
            return say("{x} is filled in" if node.args.get("negate") else "{x} is blank", x=of(node.this))
        case exp.Not() if isinstance(test := node.this.unnest(), exp.EQ):
            return f"{of(test.this)} ≠ {of(test.expression)}"
        case exp.In():
            values = [*map(of, node.expressions or [node.args["query"]])]
            return (
                f"{of(node.this)} = {' / '.join(values[:_MAX_VALUES] + ['…'] * (len(values) > _MAX_VALUES))}"
            )
        case exp.Between():
            return f"{of(node.args['low'])} ≤ {of(node.this)} ≤ {of(node.args['high'])}"
        case exp.ILike() | exp.Like():
            return say('{x} matches "{y}"', x=of(node.this), y=of(node.expression).replace("%", "…"))
        case exp.TimeToStr():
            form = node.args["format"].name
            return (
                _OF_ONE[exp.Year if form == "%Y" else exp.Month](of(node.this))
                if form in ("%Y", "%Y-%m", "%m")
                else f"{of(node.this)} ({form})"
            )
        case exp.DateTrunc() | exp.TimestampTrunc() if node.text("unit").lower() in _PERIODS:
            return _OF_ONE[_PERIODS[node.text("unit").lower()]](of(node.this))
        case exp.Interval():
            return f"{node.name} {node.text('unit').lower()}"
        case exp.Anonymous(name="number_in"):
            return say("the number in {x}", x=of(node.expressions[0]))
    if sign := _SIGNS.get(type(node)):
        return f"{of(node.this)} {sign} {of(node.expression)}"
    if phrase := _OF_ONE.get(type(node)):
        return phrase(of(node.this.unnest()))
    return node.sql("duckdb").replace("__written", "")


def clauses(select: exp.Expr, query: Query) -> list[str]:
    """Which rows it takes, and how it groups, sorts and cuts them."""
    parts = [
        say("joined on {x}", x=words(join.args["on"], query))
        for join in select.args.get("joins") or ()
        if join.args.get("on")
    ]
    for join in select.args.get("joins") or ():
        parts += [
            say("joined on {x}", x=words(exp.column(key.name), query)) for key in join.args.get("using") or ()
        ]
    if (source := select.args.get("from_")) and isinstance(source.this, exp.Subquery):
        parts.append(say("from {x}", x=words(source.this, query)))
    if where := select.args.get("where"):
        parts.append(say("where {x}", x=words(where, query)))
    if group := select.args.get("group"):
        parts.append(say("for each {x}", x=", ".join(words(key, query) for key in group.expressions)))
    if having := select.args.get("having"):
        parts.append(say("keeping those with {x}", x=words(having, query)))
    for key in select.args["order"].expressions if select.args.get("order") else ():
        name = words(key.this, query)
        parts.append(
            say("by {x} from the highest", x=name)
            if key.args.get("desc")
            else say("by {x} from the lowest", x=name)
        )
    if offset := select.args.get("offset"):
        parts.append(say("skipping {count}", count=words(offset.expression, query)))
    if limit := select.args.get("limit"):
        parts.append(say("the first {count}", count=words(limit.expression, query)))
    return parts
