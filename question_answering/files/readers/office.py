"""Word documents and PowerPoint slides."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from question_answering.files.readers.captions import CAPTION
from question_answering.files.readers.text import DOI, Document, clean, grid_lines, join_lines

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_GONE = {
    f"{_W}del",
    f"{_W}moveFrom",
    f"{_W}pPr",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_SIGNS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-", f"{_W}p": "\n"}
_MARKS = {"Heading": "## ", "Title": "## ", "Caption": CAPTION}  # by the first word of a style's name
_PLACEHOLDERS = re.compile(
    r"python-\w+|(PowerPoint|Word) (Presentation|Document|프레젠테이션)|user|admin", re.IGNORECASE
)


def read_docx(data: bytes) -> Document:
    """Word works out its pages only when it draws them, so a citation names the file alone."""
    import docx
    from lxml import etree

    file = docx.Document(io.BytesIO(data))
    marks = {style.style_id: _MARKS.get((style.name or "").split(" ")[0], "") for style in file.styles}
    lines = list(_word_lines(file.element.body, marks))
    for link in file.part.rels.values():
        if link.reltype.endswith(("/footnotes", "/endnotes", "/header", "/footer")):
            part = etree.fromstring(link.target_part.blob, etree.XMLParser(resolve_entities=False))
            lines += [line for line in _word_lines(part, {}) if not line.strip().isdigit()]
    return _described({"": join_lines(lines)}, file.core_properties)


def _word_lines(parent: Any, marks: dict[str, str]) -> Iterator[str]:
    for element in parent:
        if element.tag == f"{_W}p":
            style = element.find(f"{_W}pPr/{_W}pStyle")
            text = _word_text(element)
            mark = style is not None and marks.get(style.get(f"{_W}val"))
            yield from [mark + text] if mark else text.split("\n")
        elif element.tag == f"{_W}tbl":
            yield from grid_lines(_word_grid(element))
        elif element.tag not in _GONE:
            yield from _word_lines(element, marks)


def _word_text(element: Any) -> str:
    """With tracked changes accepted, and with text boxes and equations, which python-docx passes over."""
    if element.tag in _GONE or not isinstance(element.tag, str):
        return ""
    if element.tag.endswith("}t"):
        return element.text or ""
    text = "".join(map(_word_text, element))
    raised = element.find(f"{_W}rPr/{_W}vertAlign[@{_W}val='superscript']") is not None and text.isdigit()
    return f"^{text}" if raised else _SIGNS.get(element.tag, "") + text


def _word_grid(table: Any) -> list[list[str]]:
    grid: list[list[str]] = []
    for row in table.iterfind(f"{_W}tr"):
        cells = [""] * row.grid_before
        for cell in row.xpath("./w:tc|./w:sdt/w:sdtContent/w:tc"):
            merged = cell.vMerge == "continue" and grid and len(grid[-1]) > len(cells)
            cells += [grid[-1][len(cells)] if merged else clean(_word_text(cell))] * min(cell.grid_span, 63)
        grid.append(cells)
    return grid


def read_pptx(data: bytes) -> Document:
    import pptx

    file = pptx.Presentation(io.BytesIO(data))
    parts = {}
    for number, slide in enumerate(file.slides, 1):
        title = slide.shapes.title
        lines = list(_shape_lines(shape for shape in slide.shapes if shape != title))
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            lines += notes.text.split("\n")
        if title is not None:  # a slide's title is often its claim, so it can be quoted too
            lines[:0] = [f"## {title.text}", title.text]
        parts[f"slide {number}"] = join_lines(lines)
    return _described(parts, file.core_properties)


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
                for category, value in zip(plot.categories, series.values, strict=False):
                    if value is not None:
                        yield f"| {category}; {series.name}: {value:.15g}"
    except (ValueError, NotImplementedError):  # a kind of chart that python-pptx does not know
        return


def _described(parts: dict[str, str], properties: Any) -> Document:
    opening = next(iter(parts.values()), "")[:3000]
    title, author = (
        "" if _PLACEHOLDERS.fullmatch(v) else clean(v) for v in (properties.title, properties.author)
    )
    heading, doi = re.match("## (.*)", opening), DOI.search(opening)
    authors = tuple(filter(None, re.split("; ?", author)))
    return Document(parts, title or (heading[1] if heading else ""), authors, doi=doi[0] if doi else "")
