"""A column of cells as values of one type."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pyarrow as pa
from pyarrow import compute as pc

from question_answering.evidence.words import fold
from question_answering.files.readers.sheets import Table
from question_answering.files.readers.text import clean
from question_answering.run import current_run
from question_answering.tools.tables import cells

CLOCK = ":"  # the unit of 37:30
_SAMPLE = 500
_MAX_KINDS = 16
_MAX_SPELLINGS = 50_000
_BLANK = ["", "-", "–", "—", "−", ".", "?", "n/a", "N/A", "#N/A", "nan", "NaN", "null", "NULL"]
_PLAIN = r"^-?\d{1,15}(\.\d+)?$"
_CODE = re.compile(r"0\d+|\d{16,}")  # a postcode or a card's number, whose digits a number would lose


@dataclass(eq=False)
class Column:
    name: str
    id: str  # its name in a query
    written: pa.Array  # the cells, with null for a blank
    values: pa.Array
    kind: Literal["text", "number", "date"] = "text"
    unit: str = ""
    units: "Column | None" = None  # of each row, where they differ
    doubt: str = ""  # a cell that can be read in two ways, which leaves the column as text

    @property
    def written_id(self) -> str:
        return self.id if self.kind == "text" else f"{self.id}__written"

    @property
    def is_flag(self) -> bool:
        """It holds only 0 and 1, so its average is a share."""
        return self.values.type == pa.int64() and pc.min_max(self.values).as_py() == {"min": 0, "max": 1}

    @property
    def is_amount(self) -> bool:
        """Its numbers could be added up: they have one unit, and are no years."""
        if self.kind != "number" or self.units:
            return False
        low, high = (end.as_py() for end in pc.min_max(self.values).values())
        return not 1500 < low <= high < 2100

    @property
    def repeats(self) -> bool:
        return len(self.distinct) <= len(self.values) * 2 / 3

    @property
    def is_category(self) -> bool:
        """It sorts the rows into a few named kinds."""
        return self.kind == "text" and 1 < len(self.distinct) <= _MAX_KINDS and self.repeats

    @cached_property
    def distinct(self) -> pa.Array:
        """Its cells, each once and in order."""
        return pc.unique(self.values if self.kind == "text" else self.written).drop_null()


def column_of(name: str, id: str, texts: pa.Array, table: Table) -> Column:
    written = _without(texts, _BLANK)
    filled = _without(written, ["NA", "na"])  # among words it may be North America
    sample = _sample(filled)
    column = Column(name, id, filled, filled)

    def mostly(read: Callable[[str], object]) -> bool:
        return sum(read(text) is not None for text in sample) * 2 > len(sample)

    if mostly(lambda text: cells.moment(text) or cells.moment(text, True)):
        _read_dates(column)
    elif mostly(cells.clock):
        column.kind, column.unit, column.values = "number", CLOCK, _mapped(filled, cells.clock, pa.float64())
    elif mostly(cells.amount) and not any(map(_CODE.fullmatch, sample)):
        _read_amounts(column, table)
    if column.kind == "text":
        column.written = column.values = _in_one_spelling(written)
    return column


def _without(texts: pa.Array, blanks: list[str]) -> pa.Array:
    blank = pc.is_in(texts, pa.array(blanks))
    return pc.if_else(blank, None, texts) if pc.any(blank).as_py() else texts


def _sample(texts: pa.Array) -> list[str]:
    filled = texts.drop_null()
    return filled[:: len(filled) // _SAMPLE + 1].to_pylist()


def _mapped(texts: pa.Array, read: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
    """Each different cell is read once."""
    coded = pc.dictionary_encode(texts)
    parts = [pa.array([], kind)]
    for start in range(0, len(coded.dictionary), 10_000):
        current_run().check()
        parts.append(pa.array(map(read, coded.dictionary[start : start + 10_000].to_pylist()), kind))
    return pa.concat_arrays(parts).take(coded.indices)


def _in_one_spelling(texts: pa.Array) -> pa.Array:
    """Seoul and SEOUL are one value."""
    if pc.count_distinct(texts[: 2 * _MAX_SPELLINGS]).as_py() > _MAX_SPELLINGS:
        return texts
    spellings: dict[str, str] = {}
    return _mapped(
        texts, lambda text: spellings.setdefault(fold(clean(text)).rstrip("."), clean(text)), pa.string()
    )


def _read_dates(column: Column) -> None:
    try:
        values = column.written.cast(pa.timestamp("s"))
    except pa.ArrowInvalid:
        month_first = _mapped(column.written, cells.moment, pa.timestamp("s"))
        day_first = _mapped(column.written, lambda text: cells.moment(text, True), pa.timestamp("s"))
        differing = column.written.filter(pc.not_equal(month_first, day_first))
        dotted = len(differing) and "." in differing[0].as_py()[:3]  # nobody puts the month first with dots
        if len(differing) and month_first.null_count == day_first.null_count and not dotted:
            column.doubt = differing[0].as_py()
            return
        values = min(day_first, month_first, key=lambda read: read.null_count)
    days = values.cast(pa.date32())
    column.kind, column.values = "date", days if days.cast(values.type).equals(values) else values


def _read_amounts(column: Column, table: Table) -> None:
    written = column.written
    plain = pc.match_substring_regex(written, _PLAIN)
    typed = [
        text
        for text in _sample(written) + _sample(written.filter(pc.invert(plain)))
        if text not in table.stored
    ]
    style = cells.likelier_style(map(cells.amount, typed))
    marked = [text for text in typed if re.search(r"\d[.,]\d", text) and cells.amount(text)]
    if not style and marked and table.delimiter != ",":
        others = (cell for row in table.rows[:_SAMPLE] for cell in row if cell not in table.stored)
        style = cells.likelier_style(map(cells.amount, others))
        if not style and table.delimiter == ";":
            column.doubt = marked[0]
            return

    def number(text: str) -> float | None:
        found = cells.amount(text)
        return found.number(cells.POINT if text in table.stored else style or cells.POINT) if found else None

    if style is cells.COMMA:
        plain = pc.match_substring_regex(written, r"^-?\d{1,15}$")
    rest = pc.if_else(plain, None, written)
    values = pc.coalesce(
        pc.if_else(plain, written, None).cast(pa.float64()), _mapped(rest, number, pa.float64())
    )
    if (len(values) - values.null_count) * 2 <= len(written) - written.null_count:
        return
    units = _mapped(
        rest, lambda text: (found.unit or None) if (found := cells.amount(text)) else None, pa.string()
    )
    names = pc.unique(units).drop_null().to_pylist()
    bare = units.null_count > values.null_count  # beside 5k, a bare 300 may not be 300k
    if len(names) > 1 or (names and bare and names[0][-1] not in cells.CURRENCIES):
        if any(name.isalpha() and len(name) == 1 for name in names) and len(names) > 3:
            return  # 1a, 1b and 2c are labels
        units = pc.if_else(pc.is_valid(values), units.fill_null("–"), None)
        column.units = Column(f"{column.name} (unit)", f"{column.id}__unit", units, units)
    column.kind, column.unit = "number", names[0] if names and not column.units else ""
    whole = pc.all(pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 1e15))).as_py()
    column.values = values.cast(pa.int64()) if whole else values
