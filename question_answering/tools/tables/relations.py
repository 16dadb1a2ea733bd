"""The tables of a file as a query sees them: named, typed, and with sheets of one layout put together."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import isclose

import duckdb
import pyarrow as pa
from cachetools import TTLCache
from pyarrow import compute as pc

from question_answering.evidence.words import fold
from question_answering.files.index import File
from question_answering.files.readers import read_tables
from question_answering.files.readers.sheet_layout import Sentence, Table
from question_answering.messages import say
from question_answering.run import current_run
from question_answering.tools.tables.columns import Column, column_of

ROW = "row_no"
_KEPT_BYTES = 400 * 2**20
_KEPT_SECONDS = 600


@dataclass(eq=False)
class Relation:
    id: str
    file: str
    locator: str
    columns: list[Column]
    notes: list[Sentence]
    fault: Sentence | None

    @property
    def size(self) -> int:
        return len(self.columns[0].values)

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.file, self.locator]))

    @cached_property
    def arrow(self) -> pa.Table:
        arrays = {column.id: column.values for column in self.columns}
        arrays |= {column.written_id: column.written for column in self.columns}
        return pa.table(arrays | {ROW: pa.arange(1, self.size + 1)})


_KEPT: TTLCache[tuple[object, ...], list[Relation]] = TTLCache(
    _KEPT_BYTES,
    _KEPT_SECONDS,
    getsizeof=lambda found: 1 + sum(one.arrow.get_total_buffer_size() for one in found),
)
_LOCK = threading.Lock()


def relations_of(file: File, max_mb: int) -> list[Relation]:
    """They are kept in memory for a few minutes, since one question about a table leads to the next."""
    key = (file.location, file.stamp, file.name)
    with _LOCK:
        _KEPT.expire()
        if key in _KEPT:
            return _KEPT[key]
    try:
        found = _relations(file, [table for table in read_tables(file.path, max_mb) if table.rows])
    finally:
        pa.default_memory_pool().release_unused()
    with _LOCK:
        if _KEPT.getsizeof(found) <= _KEPT_BYTES:
            _KEPT[key] = found
    return found


def named_apart(relations: Sequence[Relation]) -> list[Relation]:
    ids = identifiers([relation.id for relation in relations])
    return [one if one.id == id else replace(one, id=id) for one, id in zip(relations, ids, strict=True)]


def identifiers(names: Sequence[str]) -> list[str]:
    """Names that need no quotation marks, which small models forget."""
    ids: list[str] = []
    for name in names:
        spelled = fold(name).replace("%", " pct ").replace("#", " no ")
        stem = "_".join(re.findall(r"[^\W_]+", spelled))[:40].rstrip("_") or "column"
        stem = "_" * stem[0].isdigit() + stem + "_" * (stem in _reserved())
        ids.append(next(id for n in range(1, len(ids) + 2) if (id := stem + f"_{n}" * (n > 1)) not in ids))
    return ids


@cache
def _reserved() -> set[str]:
    with duckdb.connect(config={"threads": 1}) as engine:
        rows = engine.sql("FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')")
        return {row[0] for row in rows.fetchall()} | {ROW, "by", "between", "values", "if", "interval"}


def _relations(file: File, tables: list[Table]) -> list[Relation]:
    stem = file.path.stem
    alike: dict[object, list[Table]] = {}
    for table in tables:
        whole_sheet = table.sheet and table.locator == f"sheet {table.sheet}"
        alike.setdefault(tuple(map(fold, table.header)) if whole_sheet else table.locator, []).append(table)
    groups = [part for group in alike.values() for part in _without_summary(group)]
    several_sheets = len({table.sheet for table in tables}) > 1
    return [
        _relation(group[0].sheet if several_sheets and len(group) == 1 else stem, file.name, group)
        for group in groups
    ]


def _without_summary(sheets: list[Table]) -> list[list[Table]]:
    """A sheet that adds up the others stands alone, or everything would count twice."""
    if len(sheets) < 3:
        return [sheets]
    totals = [
        [pc.sum(column.values).as_py() if column.kind == "number" else 0 for column in one.columns]
        for one in (_relation("", "", [sheet]) for sheet in sheets)
    ]
    for at in (0, len(sheets) - 1):
        if any(column[at] and isclose(2 * column[at], sum(column)) for column in zip(*totals, strict=True)):
            return [sheets[:at] + sheets[at + 1 :], [sheets[at]]]
    return [sheets]


def _relation(name: str, file: str, tables: list[Table]) -> Relation:
    first = tables[0]
    rows = [row for table in tables for row in table.rows]
    whole = replace(first, rows=rows, stored=set().union(*(table.stored for table in tables)))
    ids = identifiers([*first.header, "sheet"])
    columns = []
    for place, heading in enumerate(first.header):
        current_run().check()
        texts = pa.array([row[place] for row in rows], pa.string())
        if first.bulk:
            before, middle = first.bulk
            texts = pa.concat_arrays([texts[:before], *middle.column(place).chunks, texts[before:]])
        columns.append(column_of(heading, ids[place], texts, whole))
    notes = list(first.notes)
    if len(tables) > 1:
        sheets = pa.array([table.sheet for table in tables for _ in table.rows])
        columns.insert(0, Column("sheet", ids[-1], sheets, sheets))
        count, ends = len(tables), f"{first.sheet} … {tables[-1].sheet}"
        notes.append(
            lambda: say(
                "Its {count} sheets of one layout ({names}) are read as one table.", count=count, names=ends
            )
        )
    if totals := sum(len(table.totals) for table in tables):
        notes.append(lambda: say("Left out: {count} row(s) of totals.", count=totals))
    columns += [column.units for column in columns if column.units]
    return Relation(
        identifiers([name])[0], file, first.locator * (len(tables) == 1), columns, notes, first.fault
    )
