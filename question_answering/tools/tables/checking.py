"""Holds a sound query against the question, since a small model often answers one that is slightly different."""

import re

from sqlglot import exp

from question_answering.asking import OneOf
from question_answering.errors import ToolError
from question_answering.evidence.words import mentions, terms
from question_answering.messages import say
from question_answering.prompts.tables import ADDER, ROW, TOTAL
from question_answering.run import current_run
from question_answering.tools.tables.columns import Column
from question_answering.tools.tables.engine import BadQuery
from question_answering.tools.tables.likeness import kinds_meant, likeness
from question_answering.tools.tables.query import Query, aggregates, is_grouped, own

_UNRELATED, _ALIKE = 0.47, 0.85
_FEW_KINDS = 3  # yes, no and maybe are asked about in any words
_LEANING = 1.5  # log odds: of rows that fall into groups, people mostly want the totals, above all of days


class Invented(BadQuery):
    """The table lacks what was asked for, and the model has made a number up."""


def check_terms(query: Query, question: str) -> None:
    """Its values and numbers must come from the question."""
    for test in query.tree.find_all(exp.EQ):
        column = query.column(test.this)
        if column and column.is_category and len(column.distinct) > _FEW_KINDS and test.expression.is_string:
            _check_value(test.expression, column, query, question)
    for number in () if re.search(r"\d", question) else query.tree.find_all(exp.Literal):
        is_odd = number.is_number and float(number.name) % 0.25
        if is_odd and isinstance(number.parent, exp.Mul | exp.Div | exp.Add | exp.Sub):
            raise Invented(f"The question does not give the number {number.name}.")


def _check_value(value: exp.Literal, column: Column, query: Query, question: str) -> None:
    if set(terms(value.name)) & set(terms(question)) or mentions(question, value.name):
        return
    kinds, used = column.distinct.to_pylist(), {other.name for other in query.tree.find_all(exp.Literal)}
    named = [kind for kind in kinds if terms(kind) and len(kind) > 1 and mentions(question, kind)]
    if len(named) == 1 and named[0] not in used:
        value.set("this", named[0])
    if named or value.name.isupper():  # the meaning of a code cannot be judged
        return
    if likeness(query.in_english or question, [value.name]).get(value.name, 1) < _UNRELATED:
        raise ToolError(
            say(
                "Nothing was calculated: I cannot tell which {column} you mean. It has {values}.",
                column=column.name,
                values=", ".join(kind[:40] for kind in kinds),
            )
        )


def overlooked(query: Query) -> list[tuple[Column, str]]:
    """Cells that the question's English means, in columns that the query does not use."""
    used = {query.column(node) for node in query.tree.find_all(exp.Column)}
    unused = [column for relation in query.relations for column in relation.columns if column not in used]
    return kinds_meant(query.in_english, unused) if query.in_english else []


def add_up_if_meant(query: Query, question: str) -> None:
    """The team with the most goals is not that of the best scorer, nor the best day that of the largest sale."""
    select = query.tree
    if not isinstance(select, exp.Select) or select.args.get("distinct"):
        return
    totals = aggregates(select)
    if len(set(totals)) == 1 and isinstance(totals[0], exp.Max):
        _highest_of_each(select, totals, query, question)
    elif is_grouped(select):
        _count_items_too(select, query)
    elif select.args.get("order") and len(query.sources(select)) == 1:
        _ranking_of_rows(select, query, question)
    if len(query.sources(select)) == 1:
        query.by_day = _days_total(select, query, question)


def _highest_of_each(select: exp.Select, totals: list[exp.Expr], query: Query, question: str) -> None:
    groups = select.args["group"].expressions if select.args.get("group") else []
    group = query.column(groups[0].find(exp.Column)) if groups else None
    if not groups and [part.unalias() for part in select.expressions] == totals:
        group = _day_meant(query, question)
    figure = totals[0].copy()
    if group and _means_total(query.column(totals[0].this), group, question):
        figure = exp.Sum(this=figure.this)
        for total in totals:
            total.replace(figure.copy())
        if not groups:
            select.group_by(exp.column(group.id), copy=False).limit(1, copy=False)
    if select.args.get("group") and not select.args.get("order"):
        select.order_by(figure.desc(), copy=False)


def _ranking_of_rows(select: exp.Select, query: Query, question: str) -> None:
    key = select.args["order"].expressions[0]
    labels = [query.column(part.unalias()) for part in select.expressions if part.unalias() != key.this]
    if len(labels) == 1 and labels[0] and _means_total(query.column(key.this), labels[0], question):
        key.set("this", exp.Sum(this=key.this.copy()))
        select.select(exp.column(labels[0].id), key.this.copy(), append=False, copy=False)
        select.group_by(exp.column(labels[0].id), copy=False)
        select.order_by(key.copy(), append=False, copy=False)


def _days_total(select: exp.Select, query: Query, question: str) -> exp.Select | None:
    order = select.args["order"].expressions[0] if select.args.get("order") else None
    best = order.this if order and order.args.get("desc") else select.find(exp.Max)
    amount = query.column(best.this if isinstance(best, exp.Max) else best)
    day = _day_meant(query, question)
    if not (day and day.repeats and amount and amount.is_amount) or select.args.get("group"):
        return None
    total = exp.Sum(this=exp.column(amount.id))
    days = select.select(exp.column(day.id), total, append=False).group_by(exp.column(day.id))
    return days.order_by(total.copy().desc(), append=False).limit(1)


def _means_total(amount: Column | None, group: Column, question: str) -> bool:
    if not amount or not amount.is_amount or not group.repeats:
        return False
    shape = OneOf((TOTAL, ROW), (_LEANING * (2.5 if group.kind == "date" else 1), 0))
    return current_run().model.ask(ADDER, f"{amount.name} by {group.name}: {question}", shape).text == TOTAL


def _day_meant(query: Query, question: str) -> Column | None:
    days = [column for column in query.relations[0].columns if column.kind == "date"]
    if days and likeness(query.in_english or question, ["day"]).get("day", 0) >= _ALIKE:
        return days[0]
    return None


def _count_items_too(select: exp.Select, query: Query) -> None:
    """A count of some rows may have been meant for the things in them, so both are shown."""
    where, first = select.args.get("where"), select.expressions[0].unalias()
    if len(select.expressions) > 1 or select.args.get("group") or not isinstance(first, exp.Count):
        return
    tested = {query.column(node) for node in own(where, exp.Column)} if where else set()
    if isinstance(first.this, exp.Distinct) or not any(c and c.kind == "text" for c in tested):
        return
    names = {c.name: c for c in query.relations[0].columns if c.is_amount and not c.unit and c not in tested}
    alike = likeness("quantity qty units", list(names))
    if alike and alike[name := max(alike, key=alike.__getitem__)] >= _ALIKE:
        select.select(exp.Sum(this=exp.column(names[name].id)), copy=False)
