"""Telling a footnote's mark from a power: "48¹ volunteers" are 48, and 10⁵ is 10^5."""

import re
from statistics import median

from question_answering.files.readers.pdf_layout import RAISED, Grid, Row

_MARK = re.compile(rf"{RAISED}([-−]?\d+(?:,\d+)*)(\)?)")
_NOTE = re.compile(rf"({RAISED}?)(\d{{1,3}})[.)]? \S")
_BASE = re.compile(
    r"(?:(?<![\d.,])10|(?<![^\W\d])[^\W\d가-힣]|(?<![^\W\d])[kcm]m)$"
)  # ten, a variable, a length


def settle_marks(rows: list[Row]) -> None:
    """A raised number is dropped if a note lower on the page has it, and is otherwise written with "^"."""
    marks = [mark for row in rows for mark in _MARK.finditer(_all_text(row)) if mark.start()]
    if not marks and not any(RAISED in _all_text(row) for row in rows):
        return
    prose = [row for row in rows if not isinstance(row.cells[0], Grid)] or rows
    usual = median(row.size for row in prose for _ in range(0, len(row.text), 10))
    starts = ((row, _NOTE.match(row.text)) for row in rows)
    notes = {start[2]: row.top for row, start in starts if start and (start[1] or row.size < 0.95 * usual)}
    claimed = {number for mark in marks if not _may_be_power(mark) for number in mark[1].split(",")}

    def settled(text: str, top: float) -> str:
        def written(mark: re.Match[str]) -> str:
            before = text[: mark.start()]
            noted = all(notes.get(number, top) > top for number in mark[1].split(","))
            if not noted or (_may_be_power(mark) and (mark[1] in claimed or before[-1].isalpha())):
                return "^" * bool(before) + mark[1] + mark[2]
            return mark[2] * (before.count("(") > before.count(")"))  # a mark may be written "1)"

        return _MARK.sub(written, text).replace(RAISED, "")

    for row in rows:
        for box in (row, *row.cells):
            box.text = settled(box.text, row.top)
            if isinstance(box, Grid):
                box.rows = [[settled(cell, row.top) for cell in cells] for cells in box.rows]


def _all_text(row: Row) -> str:
    first = row.cells[0]
    return " ".join(cell for cells in first.rows for cell in cells) if isinstance(first, Grid) else row.text


def _may_be_power(mark: re.Match[str]) -> bool:
    return bool(_BASE.search(mark.string[max(mark.start() - 4, 0) : mark.start()]))
