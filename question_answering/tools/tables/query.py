"""A model's query, parsed and tied to the real tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlglot
from sqlglot import exp

from question_answering.markup.charts import KINDS
from question_answering.tools.tables.columns import Column
from question_answering.tools.tables.engine import BadQuery
from question_answering.tools.tables.relations import Relation


@dataclass(slots=True)
class Query:
    tree: exp.Query
    relations: Sequence[Relation]  # those that it reads
    chart: str  # the kind that was asked for
    groups: str  # what the model said that it would compare
    in_english: str  # the question, where the model has translated it
    by_day: exp.Select | None = None  # the best day's total, where the best row may have been taken for it

    def column(self, node: exp.Expr | None) -> Column | None:
        """The column that this node names, looked for from its own SELECT outwards."""
        if not isinstance(node, exp.Column):
            return None
        name, select = node.name.lower().removesuffix("__written"), node.find_ancestor(exp.Select)
        near = [
            relation
            for alias, relation in (self.sources(select) if select else {}).items()
            if node.table.lower() in ("", alias)
        ]
        return next((c for one in (*near, *self.relations) for c in one.columns if c.id == name), None)

    def relation(self, column: Column) -> Relation:
        return next(relation for relation in self.relations if column in relation.columns)

    def sources(self, select: exp.Select) -> dict[str, Relation]:
        """The tables in its own FROM and JOIN, by their aliases."""
        by_id = {relation.id: relation for relation in self.relations}
        return {table.alias_or_name.lower(): by_id[table.name.lower()] for table in own(select, exp.Table)}


def parse(reply: str, relations: Sequence[Relation]) -> Query:
    plan, sql = re.split(r"(?:^|[.?] )(?=SELECT\b)", reply.removesuffix(";"), maxsplit=1)
    try:
        tree = sqlglot.parse_one(sql, read="duckdb")
    except sqlglot.errors.SqlglotError:
        raise BadQuery("That is not valid SQL.") from None
    names = {table.name.lower() for table in tree.find_all(exp.Table)}
    used = [relation for relation in relations if relation.id in names]
    if not isinstance(tree, exp.Query) or not used or len(used) < len(names):
        raise BadQuery(f"Select FROM {' or '.join(relation.id for relation in relations)}.")
    query = Query(
        tree,
        used,
        next((kind for kind in KINDS if re.search(rf"(^|\? ){kind} chart", plan)), ""),
        plan.partition("Groups: ")[2],
        plan.rpartition("? ")[0],
    )
    aliases = {table.alias_or_name.lower() for table in tree.find_all(exp.Table)}
    for node in tree.find_all(exp.Column):
        if node.table.lower() not in aliases:
            node.set("table", None)
    for select in list(tree.find_all(exp.Select)):
        _join_lookups(select, query, relations)
    return query


def _join_lookups(select: exp.Select, query: Query, relations: Sequence[Relation]) -> None:
    """Joins a table whose column the query uses, if one shared column picks a single row of it."""
    if len(sources := list(query.sources(select).values())) != 1:
        return
    present = {column.id for column in sources[0].columns}
    missing = {node.name for node in own(select, exp.Column) if not node.table} - present
    missing -= {part.alias for part in select.expressions}
    for other in relations:
        keys = [
            column for column in other.columns if column.id in present and len(column.distinct) == other.size
        ]
        if len(keys) == 1 and missing & (ids := {column.id for column in other.columns}):
            select.join(exp.table_(other.id), using=[keys[0].id], join_type="left", copy=False)
            query.relations = list(dict.fromkeys([*query.relations, other]))
            missing -= ids


def own(node: exp.Expr, *kinds: type[exp.Expr]) -> list[Any]:
    """Nodes of these kinds, outside any inner query."""
    nodes = node.walk(bfs=False, prune=lambda inner: inner is not node and isinstance(inner, exp.Select))
    return [inner for inner in nodes if isinstance(inner, kinds)]


def aggregates(node: exp.Expr) -> list[exp.Expr]:
    return [found for found in own(node, exp.AggFunc) if not isinstance(found.parent, exp.Window)]


def is_grouped(select: exp.Select) -> bool:
    return bool(select.args.get("group") or aggregates(select))


def resolved(key: exp.Expr, select: exp.Select) -> exp.Expr:
    """What a sort key or a group stands for, if it is an alias or a position."""
    for place, selected in enumerate(select.expressions, 1):
        by_alias = isinstance(key, exp.Column) and not key.table and key.name == selected.alias
        if by_alias or (key.is_int and int(key.name) == place):
            return selected.unalias()
    return key
