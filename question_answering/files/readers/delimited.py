"""CSV files, also those that were typed by hand or written by a program that does not quote."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

from question_answering.errors import Unreadable
from question_answering.files.readers.sheet_layout import (
    SAMPLE,
    SUBTOTAL,
    TOTAL,
    Sentence,
    Table,
    check_size,
    grid_of,
    tables_in,
)
from question_answering.files.readers.text import FIGURE, decode
from question_answering.messages import say

LONG_CHARS = 1_000_000
_ENDS_CHARS = 100_000
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_SPLIT_FIGURE = re.compile(r"(?:^|(?<=\0))[^\w\0]{0,2}[1-9]\d{0,2}(?:\0\d{3})+(?:\.\d+)?(?=[^\d\0]?(?:\0|$))")
csv.field_size_limit(2**30)


def tables(data: bytes, max_rows: int | None) -> list[Table]:
    text = decode(data)
    if opening := re.match(r'\ufeff?"?sep=."?\s*\n|```\w*\s*\n', text):
        text = text[opening.end() :].rstrip().removesuffix("\n```")
    delimiter = _delimiter(text[:200_000])
    check_size(text.count(delimiter) + text.count("\n"))
    if max_rows is None and len(text) > LONG_CHARS and (table := _long_table(text, delimiter)):
        return [table]
    return _Reading(text, delimiter, max_rows).tables()


def _lines(text: str, count: int | None = None) -> list[str]:
    return [line[0] for line in islice(_LINE.finditer(text), count)]


def _delimiter(text: str) -> str:
    """csv.Sniffer is misled by a title line and by decimal commas."""
    lines = _lines(text, 5 * SAMPLE)

    def evenness(delimiter: str) -> int:
        rows = islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), SAMPLE)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    best = max("\t;,|", key=evenness)
    return best if evenness(best) else ","


class _Reading:
    def __init__(self, text: str, delimiter: str, max_rows: int | None = None) -> None:
        self.text, self.delimiter, self.max_rows = text, delimiter, max_rows
        self.notes: dict[str, Sentence] = {}
        self.fault: Sentence | None = None

    def tables(self) -> list[Table]:
        records = list(islice(self._records(), self.max_rows))
        for _, block in groupby(records, lambda record: any(record[1])):
            self._mend_wide_rows(list(block))
        found = tables_in(grid_of(row for _, row in records), delimiter=self.delimiter)
        for table in found:
            table.notes += self.notes.values()
            table.fault = self.fault
        return found

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Rows with their line numbers. A stray quotation mark must not swallow the rows after it."""
        source = (line[0] for line in _LINE.finditer(self.text))
        again: list[str] = []  # lines to read once more, last first
        taken: list[str] = []

        def lines() -> Iterator[str]:
            while line := again.pop() if again else next(source, ""):
                taken.append(line)
                yield line

        number, previous = 1, [""]
        reader = self._reader(lines())
        while True:
            try:
                row = next(reader, None)
                if row is None:
                    return
                broken = len(taken) > 1 and all(self._is_row(line, previous, row) for line in taken)
            except csv.Error:
                broken = True
            if broken or row is None:
                row = self._alone(taken, number, len(previous))
                again += reversed(taken[1:])
                del taken[1:]
                reader = self._reader(lines())
            yield number, row
            if number % 1000 == 0:
                check_size(0)
            number, previous = number + len(taken), row or previous
            taken.clear()

    def _reader(self, lines: Iterator[str], strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict)

    def _is_row(self, line: str, previous: list[str], joined: list[str]) -> bool:
        """Whether a line within a quoted cell is a whole row, with its figures in their places."""
        cells = line.rstrip("\r\n").split(self.delimiter)
        figures = _figure_places(joined if len(joined) == len(previous) else previous)
        return len(cells) == len(previous) and bool(figures) and figures <= _figure_places(cells)

    def _alone(self, lines: list[str], number: int, width: int) -> list[str]:
        line = lines[0].rstrip("\r\n")
        if line.count('"') % 2 == 0:  # "Big" desk
            return next(self._reader(iter([line]), strict=False))
        cells = line.split(self.delimiter)
        cut_off = cells[-1].startswith('"') and not any('"' in other for other in lines[1:])
        if len(cells) != width or cut_off:
            raise Unreadable(
                f"a quotation mark on line {number} is never closed. Mend it, or export it again"
            )
        self.notes.setdefault(
            "quote", lambda: say("A stray quotation mark, as on line {line}, is read as text.", line=number)
        )
        return cells

    def _mend_wide_rows(self, block: list[tuple[int, list[str]]]) -> None:
        """An unquoted comma, as in 1,200, moves the cells after it into the wrong columns."""
        header = next((row for _, row in block if len(row) > 1), block[0][1])
        width = len(header)
        wide = [(number, row) for number, row in block if len(row) > width and any(row[width:])]
        whole = [row for _, row in block if len(row) == width and row is not header]
        joined = [_joined(row, width) if self.delimiter == "," else None for _, row in wide]
        if not whole and not all(joined):
            return  # the first line is a title, or does not name every column
        figures = _figure_places(whole[0]) if whole else set()
        for (number, row), mended in zip(wide, joined, strict=True):
            if mended and figures <= _figure_places(mended):
                self.notes.setdefault("comma", _comma_note(number, next(c for c in mended if c not in row)))
                row[:] = mended
            elif len(whole) >= len(wide) and _figure_places(row) - figures and not self.fault:
                self.fault = _width_fault(number, len(row), width)


def _comma_note(line: int, figure: str) -> Sentence:
    return lambda: say(
        "{figure} on line {line} is read as one figure, as are others like it.", figure=figure, line=line
    )


def _width_fault(line: int, cells: int, width: int) -> Sentence:
    return lambda: say(
        "Line {line} has {cells} cells under {width} headings. Put quotation marks around the cell that was split.",
        line=line,
        cells=cells,
        width=width,
    )


def _figure_places(row: list[str]) -> set[int]:
    return {place for place, cell in enumerate(row) if FIGURE.fullmatch(cell)}


def _joined(row: list[str], width: int) -> list[str] | None:
    cells = _SPLIT_FIGURE.sub(lambda figure: figure[0].replace("\0", ","), "\0".join(row)).split("\0")
    return cells if len(cells) == width else None


def _long_table(text: str, delimiter: str) -> Table | None:
    """Titles and totals stand at a file's ends, so a middle of plain rows can go to a much faster parser."""
    import pyarrow as pa
    from pyarrow import compute as pc
    from pyarrow import csv as arrow_csv

    start, end = text.find("\n", _ENDS_CHARS) + 1, text.rfind("\n", 0, -_ENDS_CHARS) + 1
    if not 0 < start < end or text.count('"', 0, start) % 2 or text.count('"', end) % 2:
        return None
    head = _Reading(text[:start], delimiter).tables()
    ends = _Reading(text[:start] + text[end:], delimiter).tables()
    if len(head) != 1 or len(ends) != 1 or head[0].totals:
        return None
    names = [str(place) for place in range(len(ends[0].header))]
    try:
        middle = arrow_csv.read_csv(
            pa.py_buffer(text[start:end].encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    columns = [pc.utf8_trim_whitespace(column) for column in middle.columns]
    label = f"(?i)^(?:{TOTAL.pattern}|{SUBTOTAL.pattern}|)$"
    odd = [pc.match_substring_regex(columns[0], label), pc.equal(columns[0], ends[0].header[0])]
    if middle.num_rows != text.count("\n", start, end) or any(pc.any(rows).as_py() for rows in odd):
        return None
    ends[0].bulk = len(head[0].rows), pa.table(columns, names)
    return ends[0]
