"""Ruled tables with merged cells. Only the rules tell which rows and columns such a cell belongs to."""

import ctypes
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, product
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from question_answering.files.readers.pdf_layout import Box, Grid, rows_of
from question_answering.files.readers.text import FIGURE

_NEAR = 2.5  # points
_MAX_RULES = 3000  # more make a drawing
Place = tuple[int, int]


class Rule(NamedTuple):
    at: float
    start: float
    end: float

    def reaches(self, point: float) -> bool:
        return self.start - _NEAR <= point <= self.end + _NEAR


def rules_of(page: pdfium.PdfPage) -> tuple[list[Rule], list[Rule]]:
    """The level lines and the upright ones, whether drawn as strokes or as thin bars."""
    level, upright = [], []
    for count, ((x0, y0), (x1, y1)) in enumerate(_strokes(page)):
        if count > 4 * _MAX_RULES:
            return [], []
        if abs(y0 - y1) < 1 and abs(x0 - x1) > _NEAR:
            level.append(Rule(-y0, *sorted((x0, x1))))
        elif abs(x0 - x1) < 1 and abs(y0 - y1) > _NEAR:
            upright.append(Rule(x0, *sorted((-y0, -y1))))
    return level, upright


def _strokes(page: pdfium.PdfPage) -> Iterator[tuple[tuple[float, float], tuple[float, float]]]:
    x, y, fill, stroked = ctypes.c_float(), ctypes.c_float(), ctypes.c_int(), ctypes.c_int()
    for index in range(raw.FPDFPage_CountObjects(page)):
        path, matrix = raw.FPDFPage_GetObject(page, index), raw.FS_MATRIX()
        if not raw.FPDFPath_GetDrawMode(path, fill, stroked):
            continue
        raw.FPDFPageObj_GetMatrix(path, matrix)
        place, last, lines = pdfium.PdfMatrix.from_raw(matrix), (0.0, 0.0), []
        for number in range(min(raw.FPDFPath_CountSegments(path), _MAX_RULES)):
            raw.FPDFPathSegment_GetPoint(segment := raw.FPDFPath_GetPathSegment(path, number), x, y)
            point = place.on_point(x.value, y.value)
            if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
                lines.append((last, point))
            last = point
        if stroked.value or any(abs(a[0] - b[0]) + abs(a[1] - b[1]) < _NEAR for a, b in lines):  # not shading
            yield from lines


def _places(values: Iterable[float]) -> list[float]:
    ordered = sorted(values)
    return [
        value
        for before, value in zip([float("-inf"), *ordered], ordered, strict=False)
        if value - before > _NEAR
    ]


def _joined(rules: list[Rule]) -> list[Rule]:
    places, whole = _places(rule.at for rule in rules), list[Rule]()
    for rule in sorted(rule._replace(at=places[bisect(places, rule.at) - 1]) for rule in rules):
        if whole and whole[-1].at == rule.at and whole[-1].reaches(rule.start):
            whole[-1] = whole[-1]._replace(end=max(whole[-1].end, rule.end))
        else:
            whole.append(rule)
    return whole


def with_grids(
    words: list[Box], level: list[Rule], upright: list[Rule], *, merged_only: bool = True
) -> list[Box]:
    """The words, with a `Grid` in place of those of each such table."""
    level, upright = _joined(level), _joined(upright)
    tables: list[tuple[set[Rule], list[Rule]]] = []
    for post in upright if len(level) * len(upright) < 20 * _MAX_RULES else ():
        bars, posts = {bar for bar in level if bar.reaches(post.at) and post.reaches(bar.at)}, [post]
        for table in [table for table in tables if table[0] & bars]:
            tables.remove(table)
            bars, posts = bars | table[0], posts + table[1]
        tables.append((bars, posts))
    for bars, posts in tables:
        if len(bars) > 2 and (grid := _grid(words, bars, posts, merged_only)):
            first = next(index for index, word in enumerate(words) if _holds(grid, word))
            words = [*words[:first], grid, *(word for word in words[first:] if not _holds(grid, word))]
    return words


def _holds(frame: Box, word: Box) -> bool:
    inside = (
        frame.left < (word.left + word.right) / 2 < frame.right and frame.top < word.middle < frame.bottom
    )
    return inside and not isinstance(word, Grid)


def _grid(words: list[Box], bars: set[Rule], posts: list[Rule], merged_only: bool) -> Grid | None:
    # A table may be open at its sides.
    xs = _places([*(post.at for post in posts), min(bar.start for bar in bars), max(bar.end for bar in bars)])
    ys = _places(bar.at for bar in bars)
    if len(xs) < 3 or len(ys) < 3 or len(xs) * len(ys) > _MAX_RULES:
        return None
    origins: dict[Place, Place] = {}
    for (row, (top, bottom)), (column, (left, right)) in product(
        enumerate(pairwise(ys)), enumerate(pairwise(xs))
    ):
        if column and not any(abs(p.at - left) <= _NEAR and p.reaches((top + bottom) / 2) for p in posts):
            origins[row, column] = origins[row, column - 1]
        elif row and not any(bar.at == top and bar.reaches((left + right) / 2) for bar in bars):
            origins[row, column] = origins[row - 1, column]
        else:
            origins[row, column] = row, column
    frame, held = Box("", xs[0], xs[-1], ys[0], ys[-1]), defaultdict(list)
    for word in words:
        if _holds(frame, word):
            place = bisect(ys, word.middle) - 1, bisect(xs, (word.left + word.right) / 2) - 1
            held[origins[place]].append(word)
    count = len(set(origins.values()))
    if (merged_only and count == len(origins)) or len(held) < max(4, count / 3):
        return None
    cells = {place: rows_of(inside) for place, inside in held.items()}
    for lines in cells.values():  # rules that only group rows or columns do not show the cells
        figures = [cell for line in lines for cell in line.cells if FIGURE.fullmatch(cell.text)]
        if len(figures) > 1 or len(lines) > 12:
            return None
    texts = {place: "\r".join(line.text for line in lines) for place, lines in cells.items()}
    rows = [
        [texts.get(origins[row, column], "") for column in range(len(xs) - 1)] for row in range(len(ys) - 1)
    ]
    return Grid(frame, rows)
