"""CSV files and Excel sheets as tables, however they were saved."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import accumulate, islice, pairwise, zip_longest
from statistics import fmean
from typing import Any

from question_answering.errors import Unreadable
from question_answering.files.readers.text import (
    FIGURE,
    Document,
    clean,
    decode,
    is_units,
    join_lines,
    row_line,
    with_units,
)

MAX_CELLS = 10_000_000
SEARCHED_ROWS = 50_000  # of each table; calculations use every row
_SAMPLE = 200
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_TOTAL = re.compile(r"((grand|sub) ?-?)?totals?:?|sum|합 ?계|총 ?계|소 ?계|총 ?합계?|계|合計", re.IGNORECASE)
_SUBTOTAL = re.compile(r"(.+) (?:(?:sub)?total|요약|소계|합계)", re.IGNORECASE)  # as Excel labels them
_AVERAGE = re.compile(r"average|mean|(?:\w+ ?)?평 ?균", re.IGNORECASE)
_NOTE = re.compile(r"$|[*#※]|(source|note|출처|자료|주)s?\b|(\S+ ){3}", re.IGNORECASE)
csv.field_size_limit(2**30)


@dataclass(slots=True)
class Table:
    locator: str
    header: list[str]
    rows: list[list[str]]  # each as long as the header
    totals: list[list[str]]  # rows that add up others
    remarks: list[str]  # a title above it, notes below it
    delimiter: str = ""
    stored: set[str] = field(default_factory=set)  # fractions that a workbook holds as numbers, not as text


def read(data: bytes, kind: str, *, opening: bool) -> Document:
    document = Document()
    for table in tables(data, kind, _SAMPLE if opening else SEARCHED_ROWS + _SAMPLE):
        rows = [row_line(table.header, row) for row in table.rows[:SEARCHED_ROWS] + table.totals]
        document.parts[table.locator] = join_lines([*table.remarks, *(rows or ["; ".join(table.header)])])
        document.columns += tuple(table.header)
        if len(table.rows) > SEARCHED_ROWS:
            document.unread = f"only the first {SEARCHED_ROWS:,} rows are searched; calculations use them all"
    return document


def tables(data: bytes, kind: str, max_rows: int | None = None) -> list[Table]:
    found = _sheets(data, max_rows) if kind == "xlsx" else [_csv(data, max_rows)]
    return [table for table in found if table]


def _csv(data: bytes, max_rows: int | None) -> Table | None:
    text = decode(data)
    if opening := re.match(r'\ufeff?"?sep=."?\s*\n|```\w*\s*\n', text):
        text = text[opening.end() :].rstrip().removesuffix("\n```")

    def rows(source: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
        lines = (line[0] for line in _LINE.finditer(source))  # StringIO would take four bytes a character
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def evenness(delimiter: str) -> int:
        widths = Counter(len(row) for row in islice(rows(text[:200_000], delimiter), _SAMPLE) if len(row) > 1)
        return max(widths.values(), default=0)

    # csv.Sniffer is misled by a title line and by decimal commas.
    delimiter = max("\t;,|", key=evenness)
    strict = text.count('"') % 2 == 1  # an open quote would swallow the rows after it without a word
    try:
        for count in accumulate(map(len, rows(text, delimiter, strict))):
            _check_size(count)
    except csv.Error:
        raise Unreadable("a quotation mark in it is never closed. Mend it, or export it again") from None
    grid = _grid(islice(rows(text, delimiter), max_rows))
    return _table("", grid, delimiter if evenness(delimiter) else ",")


def _sheets(data: bytes, max_rows: int | None) -> Iterator[Table]:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it drops
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        merged = {name: _survey(archive, name) for name in archive.namelist() if "sheets/" in name}
    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size
            stored: set[str] = set()
            grid = _grid(
                [_shown(cell, stored) for cell in row] for row in islice(sheet.iter_rows(), max_rows)
            )
            _fill_merged(grid, merged.get(sheet._worksheet_path, set()))
            if table := _table(f"sheet {clean(sheet.title)}", grid):
                table.stored = stored
                yield table


def _shown(cell: Any, stored: set[str]) -> str:
    match cell.value:
        case None:
            return ""
        case bool():
            return str(cell.value).upper()
        case int() | float():
            shape = cell.number_format
            # A quoted sign is only a label.
            scaled = "%" in shape and "%" in re.sub(r'"[^"]*"|\\.', "", shape)
            text = f"{cell.value * 100 if scaled else cell.value:.15g}" + "%" * ("%" in shape)
            if "." in text:
                stored.add(text)
            return text
        case datetime() if cell.value.time() == time():
            return cell.value.date().isoformat()
    return str(cell.value)


def _survey(archive: zipfile.ZipFile, name: str) -> set[bytes]:
    """Checks the size before the slow parse, and finds the merged ranges, which streaming leaves out."""
    ranges: set[bytes] = set()
    count, tail = 0, b""
    with archive.open(name) as source:
        while block := source.read(2**20):
            _check_size(count := count + block.count(b"</c>"))
            ranges.update(re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', tail + block))
            tail = block[-50:]
    return ranges


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise Unreadable(f"it has more than {MAX_CELLS:,} cells in one table. Split it")


def _fill_merged(grid: list[list[str]], ranges: set[bytes]) -> None:
    from openpyxl.utils import range_boundaries

    width = max(map(len, grid), default=0)
    for left, top, right, bottom in (range_boundaries(text.decode()) for text in ranges):
        value = "".join(grid[top - 1][left - 1 : left]) if top <= len(grid) else ""
        # A figure that spans several rows still counts once.
        if value and not re.fullmatch(r"(?!(19|20)\d\d$)-?[\d.]+%?", value):
            end = min(right, width)
            _check_size(end * (min(bottom, len(grid)) - top + 1))
            for row in grid[top - 1 : bottom]:
                row += [""] * (end - len(row))
                row[left - 1 : end] = [value] * (end - left + 1)


def _grid(rows: Iterable[Iterable[str]]) -> list[list[str]]:
    grid, count = [], 0
    for row in rows:
        cells = [cell if cell.isalnum() and cell.isascii() else clean(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        grid.append(cells)
        _check_size(count := count + len(cells))
    return grid


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def _header_row(grid: list[list[str]]) -> int:
    widths = Counter(len(_filled(row)) for row in grid[:_SAMPLE] if row)
    usual = max(widths, key=lambda width: width * widths[width])
    for index, row in enumerate(grid[:_SAMPLE]):
        cells = _filled(row)
        if not cells or (
            len(set(cells)) == 1 and (usual > 1 or (index + 1 < len(grid) and not grid[index + 1]))
        ):
            continue
        words_only = not any(map(FIGURE.fullmatch, cells)) and not cells[0].endswith(":")
        if len(cells) >= usual or (
            len(cells) > usual / 2 and words_only and any(grid[index + 1 : index + 2])
        ):
            return index
    return next(index for index, row in enumerate(grid) if row)


def _table(locator: str, grid: list[list[str]], delimiter: str = "") -> Table | None:
    while grid and not grid[-1]:
        grid.pop()
    first = next((index for index, row in enumerate(grid) if row), None)
    if first is None:
        return None
    grid = grid[first:]
    start = _header_row(grid)
    remarks, header, body = grid[:start], grid[start], grid[start + 1 :]
    header = _with_second_row(header, body, merged=not delimiter)
    end = _end_of_rows(body) if len(_filled(header)) > 1 else len(body)
    remarks += body[end:]
    body = [row for row in body[:end] if row and row != header]
    used = sorted({i for row in [header, *body] for i, cell in enumerate(row) if cell})
    _check_size(len(used) * len(body))
    for row in [header, *body]:
        row[:] = [row[i] if i < len(row) else "" for i in used]
    table = Table(
        locator, _distinct(header), [], [], [" ".join(dict.fromkeys(_filled(r))) for r in remarks], delimiter
    )
    for number, row in enumerate(body):
        label = next(filter(None, row))
        part = _SUBTOTAL.fullmatch(label)
        sums_up = _TOTAL.fullmatch(label) or (part and table.rows and part[1] in table.rows[-1])
        averages = number >= len(body) - 3 and _AVERAGE.fullmatch(label) and _averages(row, table.rows)
        (table.totals if sums_up or averages else table.rows).append(row)
    if len(table.totals) > len(table.rows):  # so "Total" is just one of its categories
        table.rows, table.totals = body, []
    return table


def _averages(row: list[str], above: list[list[str]]) -> bool:
    """The figures must bear it out, since "Average" may be a rating like "Good"."""
    for place, cell in enumerate(row):
        texts = (text.replace(",", "") for text in [cell, *(other[place] for other in above)])
        numbers = [float(text) for text in texts if re.fullmatch(r"-?\d+(?:\.\d+)?", text)]
        if FIGURE.fullmatch(cell) and numbers[2:]:
            return abs(numbers[0] - fmean(numbers[1:])) <= 0.5001 * 0.1 ** len(cell.partition(".")[2][:6])
    return False


def _with_second_row(header: list[str], body: list[list[str]], *, merged: bool) -> list[str]:
    """Takes from the body a row of units, or of names under merged ones."""
    if len(body) < 2 or not body[0] or any(map(FIGURE.fullmatch, body[0])):
        return header
    pairs = list(zip_longest(header, body[0], fillvalue=""))
    if merged and len(body[0]) == len(header) and any(a and a == b for a, b in pairwise(header)):
        body.pop(0)
        return [" ".join(dict.fromkeys(_filled(list(pair)))) for pair in pairs]
    return with_units(header, body.pop(0)) if is_units(*body[:2]) else header


def _end_of_rows(body: list[list[str]]) -> int:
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
