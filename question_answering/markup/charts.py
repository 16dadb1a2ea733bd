"""A table's figures as a chart, in HTML and inline styles: the page's sanitiser drops SVG, and exports run no script."""

import re
from collections.abc import Sequence
from datetime import date
from html import escape
from itertools import accumulate, pairwise
from typing import NamedTuple

KINDS = ("bar", "line", "pie", "scatter")
_COLOURS = ("#3b82c4", "#e08a2e", "#3fa372", "#c8504f", "#8b6bc0", "#4fb3bf", "#c9a227", "#8a8f98")
_FIGURE = re.compile(r"(-?)[^\d\s-]{0,3}(\d[\d,]*(?:\.\d+)?)(?::(\d\d)(?::\d\d)?)?\D{0,8}")


class _Point(NamedTuple):
    label: str
    text: str
    value: float


def figure_in(cell: str) -> float | None:
    if not (found := _FIGURE.fullmatch(cell)) or len(cell) > 40:
        return None
    return (float(found[2].replace(",", "")) + int(found[3] or 0) / 60) * (-1 if found[1] else 1)


def chart_html(kind: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The last column, labelled by the first, and by the second if the first repeats or holds words too."""
    points = [
        _Point(_label(row, rows), row[-1], value) for row in rows if (value := figure_in(row[-1])) is not None
    ]
    if len(header) < 2 or len(points) < 2:
        return ""
    values = [point.value for point in points]
    across = [figure_in(row[-2]) for row in rows if figure_in(row[-1]) is not None]
    if kind == "pie" and min(values) >= 0 < sum(values) and len(points) <= len(_COLOURS):
        drawing = _pie(points)
    elif kind == "scatter" and None not in across:
        drawing = _plot(points, [x or 0 for x in across], header[-2])
    elif kind == "line":
        drawing = _plot(points, _times(points))
    else:
        drawing = _bars(points)
    return (
        f'<figure class="qa-chart" role="img" aria-label="{escape(f"{header[-1]} / {header[0]}")}" '
        'style="margin:1rem 0;max-width:40rem;font-size:.85rem;line-height:1.3;print-color-adjust:exact">'
        f"{_box('font-weight:600;margin-bottom:.6rem', escape(header[-1]))}{drawing}</figure>"
    )


def _label(row: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    repeats = len({other[0] for other in rows}) < len(rows)
    return " · ".join(row[:2]) if len(row) > 2 and repeats else row[0]


def _box(style: str, inner: str = "", title: str = "") -> str:
    return f'<div style="{style}"' + f' title="{escape(title)}"' * bool(title) + f">{inner}</div>"


def _bars(points: list[_Point]) -> str:
    low, high = min(0, *(point.value for point in points)), max(0, *(point.value for point in points))
    scale = 100 / (high - low or 1)
    cells = []
    for label, text, value in points:
        place = f"margin-left:{(min(value, 0) - low) * scale:.2f}%;width:{abs(value) * scale:.2f}%"
        cells += [
            _box("overflow:hidden;text-overflow:ellipsis;white-space:nowrap", escape(label), label),
            _box("", _box(f"{place};min-width:1px;height:1.1rem;border-radius:2px;background:{_COLOURS[0]}")),
            _box("text-align:right;white-space:nowrap", escape(text)),
        ]
    grid = "display:grid;grid-template-columns:fit-content(40%) 1fr auto;gap:.35rem .7rem;align-items:center"
    return _box(grid, "".join(cells))


def _pie(points: list[_Point]) -> str:
    total = sum(point.value for point in points)
    ends = pairwise(accumulate((100 * point.value / total for point in points), initial=0.0))
    slices = ",".join(f"{colour} {a:.2f}% {b:.2f}%" for colour, (a, b) in zip(_COLOURS, ends, strict=False))
    legend = "".join(
        _box("margin:.3rem 0", f'<span style="color:{colour}">●</span> {escape(label)}: {value / total:.1%}')
        for colour, (label, _, value) in zip(_COLOURS, points, strict=False)
    )
    disc = _box(f"flex:none;width:10rem;height:10rem;border-radius:50%;background:conic-gradient({slices})")
    return _box("display:flex;flex-wrap:wrap;gap:1.5rem;align-items:center", disc + _box("", legend))


def _times(points: list[_Point]) -> list[float]:
    """Days, months and numbers keep their distances, so that a gap shows."""
    try:
        return [date.fromisoformat(f"{point.label}-01"[:10]).toordinal() for point in points]
    except ValueError:
        numbers = [figure_in(point.label) for point in points]
        return [at if None in numbers else number or 0 for at, number in enumerate(numbers)]


def _plot(points: list[_Point], across: list[float], axis: str = "") -> str:
    """Dots along a named axis, or else a line over its area, which starts at zero."""
    placed = sorted(zip(across, points, strict=True), key=lambda pair: pair[0])
    lowest, highest = (pick(points, key=lambda point: point.value) for pick in (min, max))
    low, high = (lowest.value, highest.value) if axis else (min(lowest.value, 0), max(highest.value, 0))
    left, right = placed[0][0], placed[-1][0]
    spots = [
        (100 * (x - left) / (right - left or 1), 100 * (high - point.value) / (high - low or 1), point)
        for x, point in placed
    ]
    marks = []
    if not axis:
        zero = 100 * high / (high - low or 1)
        area = [f"0 {zero:.2f}%", *(f"{x:.2f}% {y:.2f}%" for x, y, _ in spots), f"100% {zero:.2f}%"]
        line = [f"{x:.2f}% calc({y:.2f}% + {dy}px)" for dy in (-1, 2) for x, y, _ in spots[:: -dy // abs(dy)]]
        for shape, colour in ((area, f"{_COLOURS[0]}33"), (line, _COLOURS[0])):
            marks.append(
                _box(f"position:absolute;inset:0;background:{colour};clip-path:polygon({','.join(shape)})")
            )
    dot = f"position:absolute;width:7px;height:7px;margin:-3px;border-radius:50%;background:{_COLOURS[0]}"
    marks += [_box(f"{dot};left:{x:.2f}%;top:{y:.2f}%", title=f"{at.label}: {at.text}") for x, y, at in spots]
    apart = "display:flex;justify-content:space-between"
    levels = (highest.text if high == highest.value else "0", lowest.text if low == lowest.value else "0")
    ends = (f"{left:g}", axis, f"{right:g}") if axis else (placed[0][1].label, placed[-1][1].label)
    parts = [
        _box(f"{apart};flex-direction:column;text-align:right", "".join(_box("", escape(t)) for t in levels)),
        _box("position:relative;height:11rem;border:solid #8888;border-width:0 0 1px 1px", "".join(marks)),
        _box(""),
        _box(apart, "".join(_box("", escape(text)) for text in ends)),
    ]
    return _box(
        "display:grid;grid-template-columns:auto 1fr;gap:.4rem .6rem;padding-right:4px", "".join(parts)
    )
