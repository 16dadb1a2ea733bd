"""Finding the tables in a grid of cells: their headers, their rows, and the totals and notes around them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise, zip_longest
from statistics import fmean
from typing import TYPE_CHECKING

from question_answering.errors import Stopped, Unreadable
from question_answering.files.readers.text import FIGURE, clean, is_units, with_units
from question_answering.messages import say
from question_answering.run import current_run

if TYPE_CHECKING:
    import pyarrow

MAX_CELLS = 10_000_000
SAMPLE = 200
TOTAL = re.compile(r"((grand|sub) ?-?)?totals?:?|sum|합 ?계|총 ?계|소 ?계|총 ?합계?|계|合計", re.IGNORECASE)
SUBTOTAL = re.compile(r"(.+) (?:(?:sub)?total|요약|소계|합계)", re.IGNORECASE)  # as Excel labels them
_AVERAGE = re.compile(r"average|mean|(?:\w+ ?)?평 ?균", re.IGNORECASE)
_NOTE = re.compile(r"$|[*#※]|(source|note|출처|자료|주)s?\b|(\S+ ){3}", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")

Grid = list[list[str]]
Sentence = Callable[[], str]  # worded when it is shown, since a table is kept for readers of any language


@dataclass(slots=True)
class Table:
    locator: str
    header: list[str]
    rows: Grid  # each as long as the header
    totals: Grid  # rows that add up others
    remarks: list[str]  # a title above it, notes below it
    delimiter: str = ""
    sheet: str = ""
    stored: set[str] = field(default_factory=set)  # fractions that a workbook holds as numbers, not as text
    notes: list[Sentence] = field(default_factory=list)  # what was mended or left out in reading it
    fault: Sentence | None = None  # why no figure from it can be trusted
    bulk: "tuple[int, pyarrow.Table] | None" = None  # a long file's middle, and how many of `rows` precede it


def check_size(cells: int) -> None:
    if current_run().options.stop.is_set():
        raise Stopped
    if cells > MAX_CELLS:
        raise Unreadable(f"it has more than {MAX_CELLS:,} cells in one table. Split it")


def grid_of(rows: Iterable[Iterable[str]]) -> Grid:
    grid, count = [], 0
    for row in rows:
        cells = [
            cell.strip() if cell.isascii() and cell.isprintable() and "  " not in cell else clean(cell)
            for cell in row
        ]
        while cells and not cells[-1]:
            cells.pop()
        grid.append(cells)
        count += len(cells)
        if len(grid) % 100 == 0:
            check_size(count)
    check_size(count)
    return grid


def tables_in(grid: Grid, sheet: str = "", delimiter: str = "") -> list[Table]:
    blocks = [block for tier in _stacked(grid) for block in _side_by_side(tier) if any(block)]
    tables = [_table(block, delimiter) for block in blocks]
    for number, table in enumerate(tables, 1):
        places = [f"sheet {sheet}"] * bool(sheet) + [f"table {number}"] * (len(tables) > 1)
        table.sheet, table.locator = sheet, ", ".join(places)
    return tables


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def _heads(row: list[str], below: list[str]) -> bool:
    """Names alone, of which one stands over a figure."""
    names = set(_filled(row))
    return (
        len(names) > 1
        and not any(FIGURE.fullmatch(name) and not _YEAR.fullmatch(name) for name in names)
        and len(_filled(row)) >= len(_filled(below))
        and not next(filter(None, row)).endswith(":")
        and any(
            FIGURE.fullmatch(cell) and not FIGURE.fullmatch(name) and len(name.strip("-–?")) > 0
            for name, cell in zip(row, below, strict=False)
        )
    )


def _stacked(grid: Grid) -> Iterator[Grid]:
    """A new table starts where a gap is followed by a new header, perhaps under a title."""
    start = 0
    first = next((at for at, pair in enumerate(pairwise(grid[:SAMPLE])) if _heads(*pair)), None)
    if first is None:
        yield grid
        return
    gap = None
    for at in range(first + 2, len(grid) - 1):
        row = grid[at]
        if not row:
            gap = at if gap is None else gap
        elif gap is not None and len(set(_filled(row))) > 1:
            header = grid[first]
            # A row of the same table has other words than its header, and "n/a" may stand for its figure.
            shorter = len(row) < len(header) and gap - first < 3
            is_row = any(cell.lower() in ("n/a", "na", "tbd") for cell in row) or shorter
            if row != header and not is_row and _heads(row, grid[at + 1]):
                is_preamble = gap - first < 3 and len(header) < len(row)
                if not is_preamble:
                    yield grid[start:gap]
                    start = gap
                first = at
            gap = None
    yield grid[start:]


def _side_by_side(grid: Grid) -> list[Grid]:
    """An empty column parts two tables if they differ in length or repeat a name; otherwise it is a spacer."""
    used = {place for row in grid[:SAMPLE] for place, cell in enumerate(row) if cell}
    runs = [
        list(run) for filled, run in groupby(range(max(used, default=0) + 1), used.__contains__) if filled
    ]
    if len(runs) < 2 or min(map(len, runs)) < 2:
        return [grid]
    starts = [0, *(run[0] for run in runs[1:]), None]
    blocks = [grid_of(row[left:right] for row in grid) for left, right in pairwise(starts)]
    rows = [[row for row in block if len(_filled(row)) > 1] for block in blocks]
    if not all(len(part) > 1 and _heads(*part[:2]) for part in rows):
        return [grid]
    names = [name for part in rows for name in _filled(part[0])]
    return blocks if len(set(map(len, rows))) > 1 or len(set(names)) < len(names) else [grid]


def _header_row(grid: Grid) -> int:
    widths = Counter(len(_filled(row)) for row in grid[:SAMPLE] if row)
    usual = max(widths, key=lambda width: width * widths[width])
    for index, row in enumerate(grid[:SAMPLE]):
        cells = _filled(row)
        if not cells or (
            len(set(cells)) == 1 and (usual > 1 or (index + 1 < len(grid) and not grid[index + 1]))
        ):
            continue
        words_only = not any(map(FIGURE.fullmatch, cells)) and not cells[0].endswith(":")
        corner = index + 1 < len(grid) and len(cells) == usual - 1 and len(row) == len(grid[index + 1])
        if len(cells) >= usual or (
            len(cells) > usual / 2 and (words_only or corner) and any(grid[index + 1 : index + 2])
        ):
            return index
    return 0


def _form(cell: str) -> str:
    if not FIGURE.fullmatch(cell):
        return "words"
    return "year" if _YEAR.fullmatch(cell) else "date" if re.search(r"\d[-/:]\d", cell) else "number"


def _is_data(first: list[str], body: Grid) -> bool:
    """A first row is no header if each cell has the form of those below it, and some are figures."""
    figures = [cell for cell in first if _form(cell) != "words"]
    numbered = len(figures) > 1 and all(
        a.isdigit() and b.isdigit() and abs(int(b[:9]) - int(a[:9])) == 1 for a, b in pairwise(figures)
    )
    return (
        bool(figures and all(first) and not numbered)
        and not (first[0] not in figures and all(map(_YEAR.fullmatch, figures)) and len(figures) > 1)
        and all(
            _form(cell) in Counter(_form(row[place]) for row in body[:SAMPLE] if any(row[place : place + 1]))
            for place, cell in enumerate(first)
        )
        and not any(
            _form(cell) == "words" and any(row[place : place + 1]) and _form(row[place]) != "words"
            for place, cell in enumerate(first)
            for row in body[:1]
        )
    )


def _table(grid: Grid, delimiter: str) -> Table:
    while not grid[-1]:
        grid.pop()
    grid = grid[next(index for index, row in enumerate(grid) if row) :]
    start = _header_row(grid)
    remarks, header, body = grid[:start], grid[start], grid[start + 1 :]
    notes: list[Sentence] = []
    if _is_data(header, body):
        header, body = [f"column {n}" for n in range(1, len(header) + 1)], grid[start:]
        notes.append(lambda: say("The table has no header, so its first line counts as a row."))
    header = _with_second_row(header, body, merged=not delimiter)
    end = _end_of_rows(body) if len(_filled(header)) > 1 else len(body)
    remarks += body[end:]
    body = [row for row in body[:end] if row and row != header]
    used = {place for place, name in enumerate(header) if name}
    for row in body if len(used) < max(map(len, body), default=0) else ():
        used.update(place for place, cell in enumerate(row) if cell)
    check_size(len(used) * len(body))
    places = sorted(used)
    for row in [header, *body]:
        if not len(row) == len(places) == places[-1] + 1:
            row[:] = [row[place] if place < len(row) else "" for place in places]
    totals = _totals(body)
    return Table(
        "",
        _distinct(header),
        [row for at, row in enumerate(body) if at not in totals],
        [body[at] for at in sorted(totals)],
        [" ".join(dict.fromkeys(_filled(row))) for row in remarks],
        delimiter,
        notes=notes,
    )


def _totals(body: Grid) -> set[int]:
    """The rows that sum up others. The figures must bear out a label that may be a name, as Total is a firm's."""
    sure, labelled = set(), []
    for at, row in enumerate(body):
        label = next(filter(None, row))
        if TOTAL.fullmatch(label):
            labelled.append(at)
            if label.lower() not in ("total", "sum"):
                sure.add(at)
        elif " " in label and (part := SUBTOTAL.fullmatch(label)):
            if at and part[1] in body[at - 1]:
                sure.add(at)
        elif at >= len(body) - 3 and _AVERAGE.fullmatch(label):
            above = [other for n, other in enumerate(body[:at]) if n not in sure and n not in labelled]
            if _averages(row, above):
                sure.add(at)
    skipped = sure.union(labelled)
    if not labelled or len(skipped) > len(body) / 2:  # then "Total" is just one of its categories
        return sure if len(sure) <= len(body) / 2 or not labelled else set()
    plain = [row for at, row in enumerate(body) if at not in skipped]
    last = max(set(range(len(body))) - skipped)
    adding = {
        at
        for before, at in pairwise([-1, *labelled])
        if at - before > 2 and _adds_up(body[at], body[before + 1 : at])
    }
    if len(adding) * 2 >= len(labelled):
        return skipped
    outer = [at for at in labelled if at == 0 or at > last][:5]
    return sure | {at for at in outer if _could_total(body[at], plain)}


def _figures(row: list[str], others: Grid) -> Iterator[tuple[str, float, list[float]]]:
    """Each figure of the row, with those of the other rows in its column."""

    def number(cell: str) -> list[float]:
        found = re.fullmatch(r"[^\w(-]*(-?\d+(?:\.\d+)?)\D*", cell.replace(",", ""))
        return [float(found[1])] if found else []

    for place, cell in enumerate(row):
        for value in number(cell):
            yield cell, value, [figure for other in others for figure in number(other[place])]


def _adds_up(row: list[str], above: Grid) -> bool:
    return any(abs(value - sum(others)) <= abs(value) * 0.005 for _, value, others in _figures(row, above))


def _could_total(row: list[str], rows: Grid) -> bool:
    """A total may be stale, rounded or left blank, but it is not less than one of its parts."""
    figures = list(_figures(row, rows))
    return not figures or any(value >= max(rest, default=0) or min(rest) < 0 for _, value, rest in figures)


def _averages(row: list[str], above: Grid) -> bool:
    for cell, value, others in _figures(row, above):
        if others[1:]:
            return abs(value - fmean(others)) <= 0.5001 * 0.1 ** len(cell.partition(".")[2][:6])
    return False


def _with_second_row(header: list[str], body: Grid, *, merged: bool) -> list[str]:
    """Takes from the body a row of units, or of names under merged ones."""
    if len(body) < 2 or not body[0] or any(map(FIGURE.fullmatch, body[0])):
        return header
    pairs = list(zip_longest(header, body[0], fillvalue=""))
    if merged and len(body[0]) == len(header) and any(a and a == b for a, b in pairwise(header)):
        body.pop(0)
        return [" ".join(dict.fromkeys(_filled(list(pair)))) for pair in pairs]
    return with_units(header, body.pop(0)) if is_units(*body[:2]) else header


def _end_of_rows(body: Grid) -> int:
    """Notes under a table are lone cells, after a gap or plainly remarks."""
    end = len(body)
    while end and len(set(_filled(body[end - 1]))) <= 1:
        end -= 1
    return next((i for i in range(end, len(body)) if _NOTE.match("".join(_filled(body[i])[:1]))), len(body))


def _distinct(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        while not name or name in names:
            name = f"{name} (column {number})".strip()
        names[name] = None
    return list(names)
