"""From a page's words and their places to its rows: lines of prose, or the cells of a table.

Writers nearly always emit text in reading order, column by column and cell by cell, so that order is kept.
Distances are in line heights, and y grows downwards.
"""

import re
from dataclasses import dataclass, field
from itertools import groupby, pairwise, zip_longest

HYPHEN = "\ufffe"  # PDFium's mark for a hyphen at the end of a line
RAISED = "\uffff"  # stands before a raised number until `settle_marks` has seen it
MARKER = re.compile(
    r"[•◦▪■□●○※·*–\-\uf000-\uf0ff①-⑳]|\[\d+\]|\(?(\d{1,2}|[a-z가나다라마바사아])[.)]|\d+(\.\d+)+\."
)
CLAUSE = re.compile(r"\d{1,2}(\.\d{1,2})+")
_CELL_GAP = 0.8
_ITEM_GAP = 3.5  # from a bullet to its text; a dash farther away is a cell
_TALLEST_CELL = 6


@dataclass(slots=True)
class Box:
    text: str
    left: float
    right: float
    top: float
    bottom: float
    bold: bool | None = None  # not looked at for every word
    size: float = field(init=False)  # the height of its first line

    def __post_init__(self) -> None:
        self.size = max(self.bottom - self.top, 1)

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def is_prose(self) -> bool:
        return self.right - self.left > 14 * self.size and self.text.count(" ") >= 4

    @property
    def is_sideways(self) -> bool:
        return len(self.text) > 8 and self.size > 3 * (self.right - self.left)

    def level_with(self, other: "Box") -> bool:
        return min(self.bottom, other.bottom) - max(self.top, other.top) > 0.4 * min(self.size, other.size)

    def add(self, other: "Box", between: str = " ") -> None:
        self.text += between + other.text
        self.bold = self.bold and other.bold is not False
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.top, self.bottom = min(self.top, other.top), max(self.bottom, other.bottom)


class Row(Box):
    __slots__ = ("cells",)

    def __init__(self, cells: list[Box]) -> None:
        super().__init__(
            " ".join(cell.text for cell in cells),
            min(cell.left for cell in cells),
            max(cell.right for cell in cells),
            min(cell.top for cell in cells),
            max(cell.bottom for cell in cells),
        )
        self.cells = cells
        self.size = max(cells, key=lambda cell: len(cell.text)).size


class Grid(Box):
    """A whole table whose cells are known. It passes through the layout as one word, on a row of its own."""

    __slots__ = ("rows",)

    def __init__(self, frame: Box, rows: list[list[str]]) -> None:
        super().__init__("table", frame.left, frame.right, frame.top, frame.bottom)
        self.rows = rows


def rows_of(words: list[Box]) -> list[Row]:
    rows: list[Row] = []
    for is_grid, group in groupby(words, lambda word: isinstance(word, Grid)):
        boxes = list(group)
        rows += [Row([grid]) for grid in boxes] if is_grid else _rows(_with_answers(_runs(boxes)))
    return rows


def _with_answers(runs: list[Box]) -> list[Box]:
    """A form that was filled in and flattened draws its answers last, apart from their labels."""
    while len(runs) > 2:
        answer = runs[-1]
        level = [run for run in runs[:-1] if run.left < answer.left and run.level_with(answer)]
        label = max(level, key=lambda run: run.left, default=None)
        if not label or label is runs[-2] or label.is_prose or not label.text.endswith((":", "_")):
            break
        label.text = f"{label.text.rstrip('_ ')} {runs.pop().text}"
    return runs


def _with_clause_numbers(runs: list[Box]) -> list[Box]:
    """The 3.2 of a clause stands well apart from its sentence, and is still not a cell of a table."""
    joined: list[Box] = []
    for run, after in zip_longest(runs, runs[1:]):
        last = joined[-1] if joined else None
        if last and CLAUSE.fullmatch(last.text) and last.level_with(run) and run.text.count(" ") >= 3:
            others = [*joined[-2:-1], *([after] if after else [])]
            if run.left - last.right < _ITEM_GAP * run.size and not any(map(run.level_with, others)):
                last.add(run)
                continue
        joined.append(run)
    return joined


def _rows(runs: list[Box]) -> list[Row]:
    if _is_scattered(runs):
        return [Row(cells) for cells in _by_position(runs)]
    return [Row(cells) for cells in _untangle_columns(_in_order(_with_clause_numbers(runs)))]


def is_raised(box: Box, beside: Box) -> bool:
    return box.size < 0.85 * beside.size and box.bottom < beside.bottom - 0.2 * beside.size


def _runs(words: list[Box]) -> list[Box]:
    """Words that follow each other closely on one line."""
    runs: list[Box] = []
    for word in words:
        if runs and (last := runs[-1]).level_with(word):
            gap = (word.left - last.right) / last.size
            if is_raised(word, last) and -0.5 < gap < 0.3:
                is_number = re.match(r"[-−]?\d", word.text) and last.text[-2:] not in (
                    f"{RAISED}-",
                    f"{RAISED}−",
                )
                last.text += RAISED + word.text if is_number or word.text in "-−" else word.text
                last.right = word.right
                continue
            if last.text.rstrip(")").isdigit() and is_raised(last, word) and -0.5 < gap < _CELL_GAP:
                last.text, last.size = RAISED + last.text, word.size
            opens_item = MARKER.fullmatch(last.text) and not (len(runs) > 1 and runs[-2].level_with(last))
            if -0.5 < gap < (_ITEM_GAP if opens_item else _CELL_GAP):
                if len(last.text) < 3:
                    last.size = word.size
                last.add(word, "" if gap < 0.1 and word.text[0] in ".,;:)/" else " ")
                continue
        runs.append(
            Box(word.text, word.left, word.right, word.top, word.bottom, word.bold)
        )  # a copy, to add to
    return runs


def _by_position(runs: list[Box]) -> list[list[Box]]:
    rows: list[list[Box]] = []
    for run in sorted(runs, key=lambda run: run.middle):
        if rows and any(run.level_with(cell) for cell in rows[-1]):
            rows[-1].append(run)
        else:
            rows.append([run])
    return [_stack(sorted(row, key=lambda cell: cell.left)) for row in rows]


def _stack(runs: list[Box]) -> list[Box]:
    """Lines that lie one above the other in a row are one cell."""
    stacks: list[list[Box]] = []
    for run in runs:
        if stacks and run.left < stacks[-1][0].right and not run.level_with(stacks[-1][0]):
            stacks[-1].append(run)
        else:
            stacks.append([run])
    cells = []
    for stack in stacks:
        first, *rest = sorted(stack, key=lambda run: run.top)
        cells.append(cell := Box(first.text, first.left, first.right, first.top, first.bottom))
        for run in rest:
            cell.add(run)
    return cells


def _is_scattered(runs: list[Box]) -> bool:
    """Spreadsheets may write a table in any order, such as a column at a time."""
    if sum(run.is_prose for run in runs) > len(runs) / 5:
        return False
    lines = 1 + sum(not a.level_with(b) for a, b in pairwise(runs))
    rows = _by_position(runs)
    climbs = sum(
        b.bottom < a.top - _TALLEST_CELL * a.size or (b.bottom < a.top and b.left < a.left - a.size)
        for a, b in pairwise(runs)
    )
    return climbs >= 2 and lines > 1.3 * len(rows) and sum(len(row) >= 3 for row in rows) > len(rows) / 2


def _in_order(runs: list[Box]) -> list[list[Box]]:
    rows: list[list[Box]] = []
    for run in runs:
        if not rows:
            rows.append([run])
            continue
        row, last = rows[-1], rows[-1][-1]
        beside = run.left > last.right - last.size / 2
        in_reach = (
            last.top - _TALLEST_CELL * last.size < run.top < max(cell.bottom for cell in row) - run.size / 3
        )
        if beside and in_reach:
            while len(row) == 1 and len(rows) > 1 and _is_earlier_line(rows[-2], row[0], run):
                rows.pop()
                rows[-1][0].add(row[0])
                row = rows[-1]
            row.append(run)
        elif len(row) > 1 and run.left > row[-2].right and _is_next_line(last, run):
            last.add(run)
        else:
            rows.append([run])
    return rows


def _is_next_line(cell: Box, run: Box) -> bool:
    return run.left < cell.right and cell.top < run.top < cell.bottom + 0.6 * cell.size


def _is_earlier_line(above: list[Box], cell: Box, neighbour: Box) -> bool:
    """Whether a row's first cell began on the line above."""
    line = above[0]
    return (
        len(above) == 1
        and line.right < neighbour.left
        and line.bottom > neighbour.top + line.size / 4
        and _is_next_line(line, cell)
    )


def _untangle_columns(rows: list[list[Box]]) -> list[list[Box]]:
    """Some writers go across both columns of prose, a line at a time."""
    across = [row for row in rows if len(row) == 2 and row[0].is_prose and row[1].is_prose]
    if len(across) < max(4, len(rows) / 2):
        return rows
    gutter = min(row[1].left for row in across) - across[0][0].size / 2
    start, end = rows.index(across[0]), rows.index(across[-1]) + 1
    cells = sorted((cell for row in rows[start:end] for cell in row), key=lambda cell: cell.left > gutter)
    return [*rows[:start], *([cell] for cell in cells), *rows[end:]]
