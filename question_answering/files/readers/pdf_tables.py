"""Finding the tables among a PDF page's rows, and giving each cell its header."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from question_answering.files.readers.pdf_layout import Box, Grid, Row
from question_answering.files.readers.text import (
    FIGURE,
    grid_lines,
    header_and_rows,
    is_units,
    row_line,
    with_units,
)


def blocks(rows: list[Row]) -> Iterator[tuple[bool, list[Row]]]:
    """Stretches of rows, each marked as a table or not."""
    groups: list[list[Row]] = []
    for row in rows:
        if groups and _follows(groups[-1][-1], row):
            groups[-1].append(row)
        else:
            groups.append([row])
    for is_table, run in groupby(groups, _is_table):
        if is_table:
            yield from ((True, group) for group in run)
        else:
            yield False, [row for group in run for row in group]


def _follows(above: Row, row: Row) -> bool:
    new_header = len(row.cells) != len(above.cells) and _figures(above) and not _figures(row)
    near = row.top > above.top and row.top - above.bottom < (1.5 if new_header else 3) * row.size
    return near and min(len(above.cells), len(row.cells)) > 1


def _figures(row: Row) -> int:
    return sum(bool(re.fullmatch(r"[\d\W]+", cell.text)) for cell in row.cells)


def _is_table(rows: list[Row]) -> bool:
    """Justified prose has wide gaps too, but they are modest and do not line up."""
    if isinstance(rows[0].cells[0], Grid):
        return True
    if len(rows) < 2 or (len(rows) < 4 and all(map(_is_loose_prose, rows))):
        return False
    if all(re.fullmatch(r"\(\d+\)", row.cells[-1].text) and "=" in row.text for row in rows):
        return False  # numbered equations
    gutters = [(a.right + b.left) / 2 for row in rows[:3] for a, b in pairwise(row.cells)]
    return any(
        sum(any(a.right < gutter < b.left for a, b in pairwise(row.cells)) for row in rows) > 0.75 * len(rows)
        for gutter in gutters
    )


def _is_loose_prose(row: Row) -> bool:
    modest = all(b.left - a.right < 2.5 * row.size for a, b in pairwise(row.cells))
    return modest and row.is_prose and not _figures(row)


def _column(cell: Box, columns: list[Box]) -> int:
    overlaps = [min(cell.right, column.right) - max(cell.left, column.left) for column in columns]
    return overlaps.index(max(overlaps))


def _spread(row: Row, columns: list[Box]) -> list[str]:
    if len(row.cells) == len(columns):
        return [cell.text for cell in row.cells]
    texts = [""] * len(columns)
    for cell in row.cells:
        index = _column(cell, columns)
        texts[index] = f"{texts[index]} {cell.text}".strip()
    return texts


class TableReader:
    """Remembers the last header, for a table that goes on over the page without repeating it."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.columns: list[Box] = []

    def lines(self, rows: list[Row], *, at_top: bool) -> list[str]:
        if isinstance(grid := rows[0].cells[0], Grid):
            return self._ruled(grid.rows, at_top=at_top)
        columns = max((row.cells for row in reversed(rows)), key=len)
        places = [_column(cell, self.columns or columns) for cell in columns]
        same_columns = places == list(range(len(self.names)))
        if not (at_top and same_columns and _figures(rows[0]) and _spread(rows[0], columns) != self.names):
            self.names, rows = _header(rows, columns)
            if len(columns) == 2:
                self.columns = columns
                return grid_lines([self.names, *(_spread(row, columns) for row in rows)])
        self.columns = columns
        return [row_line(self.names, row) for row in _with_groups([_spread(row, columns) for row in rows])]

    def _ruled(self, rows: list[list[str]], *, at_top: bool) -> list[str]:
        has_figures = any(FIGURE.fullmatch(cell) for cell in rows[0])
        if at_top and has_figures and len(rows[0]) == len(self.names) and rows[0] != self.names:
            return [row_line(self.names, row) for row in rows]
        self.names, self.columns = header_and_rows(rows)[0] if len(rows) > 2 else rows[0], []
        return grid_lines(rows)


def _with_groups(rows: list[list[str]]) -> list[list[str]]:
    """A name that is written once, beside several rows with names of their own, belongs to each of them."""
    for above, row in pairwise(rows):
        if not row[0] and all(row[1:]) and not any(FIGURE.fullmatch(cell) for cell in (above[0], row[1])):
            row[0] = above[0]
    return rows


def _header(rows: list[Row], columns: list[Box]) -> tuple[list[str], list[Row]]:
    """The columns' names, from one row or two, and the rows below them."""
    first, second = (_spread(row, columns) for row in rows[:2])
    if len(rows) > 2 and (second[0] or _figures(rows[1])) and is_units(second, _spread(rows[2], columns)):
        return with_units(first, second), rows[2:]
    if len(rows) > 2 and _figures(rows[2]) > len(columns) / 2:
        if not second[0] and len(rows[1].cells) > len(rows[0].cells) - bool(first[0]):  # each spans several
            above = [min(rows[0].cells, key=lambda cell: _distance(cell, column)) for column in columns]
            return [f"{cell.text} {name}".strip() for cell, name in zip(above, second, strict=True)], rows[2:]
        if not _figures(rows[1]):  # the names wrap
            return [" ".join(pair).strip() for pair in zip(first, second, strict=True)], rows[2:]
    for cell in rows[0].cells:  # names that stand close together have been read as one
        under = [
            i for i, column in enumerate(columns) if column.left < cell.right and cell.left < column.right
        ]
        if len(under) == len(words := cell.text.split()) and {first[i] for i in under} == {"", cell.text}:
            first[under[0] : under[-1] + 1] = words
    return first, rows[1:]


def _distance(one: Box, other: Box) -> float:
    return abs(one.left + one.right - other.left - other.right)
