"""Word documents and PowerPoint slides."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from question_answering.files.readers.text import (
    Document,
    clean,
    described,
    grid_lines,
    is_title,
    join_lines,
    raised,
)
from question_answering.files.readers.word_styles import Styles, W, value

_GONE = {
    f"{W}del",
    f"{W}moveFrom",
    f"{W}pPr",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_SIGNS = {f"{W}tab": " ", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-", f"{W}p": "\n"}
_ON = ("true", "1", "on")


def read_docx(data: bytes) -> Document:
    """Word works out its pages only when it draws them, so a citation names the file alone."""
    import docx
    from lxml import etree

    file = docx.Document(io.BytesIO(data))
    parser = etree.XMLParser(resolve_entities=False)

    def parts(*kinds: str) -> list[Any]:
        links = (link for link in file.part.rels.values() if link.reltype.endswith(kinds))
        return [etree.fromstring(link.target_part.blob, parser) for link in links]

    styles = Styles(file.styles.element, next(iter(parts("/numbering")), etree.Element("none")))
    lines = list(_word_lines(file.element.body, styles))
    for part in parts("/footnotes", "/endnotes", "/header", "/footer"):
        lines += [
            line.removeprefix("## ") for line in _word_lines(part, styles) if not line.strip().isdigit()
        ]
    return described({"": join_lines(lines)}, file.core_properties.title, file.core_properties.author)


def _word_lines(parent: Any, styles: Styles) -> Iterator[str]:
    for element in parent:
        if element.tag == f"{W}p":
            text = _word_text(element, styles).strip()
            runs = (run for run in element.iter(f"{W}r") if (run.findtext(f"{W}t") or "").strip())
            bold = is_title(text) and all(value(run, "rPr/b") in _ON for run in runs)
            mark = styles.mark(element) or "## " * bold
            is_clause = (
                mark == "## " and text.endswith(".") and text.count(" ") > 5
            )  # as contracts number them
            yield from [mark + text] if mark and not is_clause else text.split("\n")
        elif element.tag == f"{W}tbl":
            yield from grid_lines(_word_grid(element, styles))
        elif element.tag not in _GONE:
            yield from _word_lines(element, styles)


def _word_text(element: Any, styles: Styles) -> str:
    """With tracked changes accepted, and with text boxes and equations, which python-docx passes over."""
    if element.tag in _GONE or not isinstance(element.tag, str):
        return ""
    if element.tag.endswith("}t"):
        return element.text or ""
    counted = element.tag == f"{W}p" and not value(element, "pPr/rPr/del")
    number = styles.number(element) if counted else ""
    text = "".join(_word_text(child, styles) for child in element)
    if element.tag.endswith("}sup") or (
        element.tag == f"{W}r" and value(element, "rPr/vertAlign") == "superscript"
    ):
        return raised(text)
    return _SIGNS.get(element.tag, "") + (f"{number} {text}" if number and text else text)


def _word_grid(table: Any, styles: Styles) -> list[list[str]]:
    grid: list[list[str]] = []
    for row in table.iterfind(f"{W}tr"):
        cells = [""] * min(int(value(row, "trPr/gridBefore") or 0), 63)
        for cell in row.xpath("./*[local-name()='tc']|./*[local-name()='sdt']/*/*[local-name()='tc']"):
            merged = (
                value(cell, "tcPr/vMerge") in ("true", "continue") and grid and len(grid[-1]) > len(cells)
            )
            text = grid[-1][len(cells)] if merged else clean(_word_text(cell, styles))
            cells += [text] * min(int(value(cell, "tcPr/gridSpan") or 1), 63)
        grid.append(cells)
    return grid


def read_pptx(data: bytes) -> Document:
    import pptx

    file = pptx.Presentation(io.BytesIO(data))
    parts = {}
    for number, slide in enumerate(file.slides, 1):
        for run in slide.element.xpath(".//a:r[a:rPr/@baseline > 0]"):
            run.text = raised(run.text)
        title = slide.shapes.title
        lines = list(_shape_lines(shape for shape in slide.shapes if shape != title))
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            lines += notes.text.split("\n")
        if title is not None:  # a slide's title is often its claim, so it can be quoted too
            lines[:0] = [f"## {title.text}", title.text]
        parts[f"slide {number}"] = join_lines(lines)
    return described(parts, file.core_properties.title, file.core_properties.author)


def _shape_lines(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shape_lines(shape.shapes)
        elif shape.has_text_frame:
            yield from shape.text_frame.text.split("\n")
        elif getattr(shape, "has_table", False):
            yield from grid_lines(_slide_grid(shape.table))
        elif getattr(shape, "has_chart", False):
            yield from _chart_lines(shape.chart)


def _slide_grid(table: Any) -> list[list[str]]:
    grid = [[clean(cell.text) for cell in row.cells] for row in table.rows]
    for top, row in enumerate(table.rows):
        for left, cell in enumerate(row.cells):
            if cell.is_merge_origin:
                for cells in grid[top : top + cell.span_height]:
                    cells[left : left + cell.span_width] = [grid[top][left]] * cell.span_width
    return grid


def _chart_lines(chart: Any) -> Iterator[str]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield chart.chart_title.text_frame.text
    try:
        for plot in chart.plots:
            for series in plot.series:
                for category, figure in zip(plot.categories, series.values, strict=False):
                    if figure is not None:
                        yield f"| {category}; {series.name}: {figure:.15g}"
    except (ValueError, NotImplementedError):  # a kind of chart that python-pptx does not know
        return
