"""An HTML tree as lines of text: paragraphs, headings, and table rows that carry their headers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import lxml.html
from lxml.html import HtmlElement

from question_answering.files.readers.captions import CAPTION
from question_answering.files.readers.numbering import numeral
from question_answering.files.readers.text import clean, grid_lines, row_line

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "head"}
_BLOCKS = {
    *("p", "div", "li", "dd", "dt", "ul", "ol", "dl", "blockquote", "pre", "section", "article", "figure"),
    *("figcaption", "caption", "tr", "td", "th", "hr", "br", "header", "footer", "main", "summary"),
    *("list", "item", "quote", "row", "cell", "lb"),  # trafilatura's names
}
_SILENT = {"script", "style", "noscript", "template", "svg", "rt", "rp"}
_NUMERALS = {"a": "letter", "A": "LETTER", "i": "roman", "I": "ROMAN"}
_WIDEST_SPAN = 200


class _Cell(NamedTuple):
    text: str
    is_header: bool


def parse(html: str) -> HtmlElement:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True)
    tree = lxml.html.document_fromstring(html.encode(errors="replace").strip() or b"<p>", parser=parser)
    for caption in tree.xpath("//figure[count(.//table)=1]/figcaption"):  # the other way to caption a table
        figure = caption.getparent()
        figure.tag, caption.tag = "div", "caption"
        if not caption.xpath(".//table"):
            figure.find(".//table").append(caption)
    return tree


def number_items(tree: HtmlElement) -> HtmlElement:
    """Writes out the numbers that a browser would draw, so that "step 3" can be found."""
    for items in tree.xpath("//ol[not(ancestor::nav)]"):
        number, style = _integer(items.get("start"), 1) - 1, _NUMERALS.get(items.get("type"), "")
        for item in items.iterfind("li"):
            number = _integer(item.get("value"), number + 1)
            first = item[0] if len(item) and item[0].tag == "p" and not (item.text or "").strip() else item
            first.text = f"{numeral(number, style)}. {first.text or ''}"
    return tree


def _integer(text: str | None, default: int) -> int:
    digits = re.match(r"[0-9]{1,6}", text or "")
    return int(digits[0]) if digits else default


def is_note_mark(element: HtmlElement) -> bool:
    """A raised number that links to a place in the page."""
    return element.tag == "sup" and bool(element.xpath("(.//a|parent::a)[contains(@href,'#')]"))


def lines_of(element: HtmlElement) -> list[str]:
    return [line for line in map(clean, "".join(_pieces(element)).split("\n")) if line not in ("", "##")]


def _pieces(element: HtmlElement) -> Iterator[str]:
    yield (element.text or "").replace("\n", " ")
    for child in element:
        if child.tag in _HEADINGS:
            yield f"\n## {' '.join(lines_of(child))}\n"
        elif child.tag == "table" and holds_data(child):
            yield "\n" + "\n".join(table_lines(child)) + "\n"
        elif child.tag in _BLOCKS:
            yield "\n"
            yield from _pieces(child)
            yield "\n"
        elif child.tag in ("sup", "sub"):
            yield _script(child)
        elif isinstance(child.tag, str) and child.tag not in _SILENT:
            yield from _pieces(child)
        yield (child.tail or "").replace("\n", " ")


def _script(element: HtmlElement) -> str:
    """Keeps 10<sup>6</sup> from reading as 106."""
    text = "".join(_pieces(element))
    if text.isdigit() and is_note_mark(element):
        return ""
    return f"^{text}" if element.tag == "sup" and re.fullmatch(r"[-−]?[\d.]+|\w", text) else text


def holds_data(table: HtmlElement) -> bool:
    """Older pages lay themselves out with tables."""
    if "infobox" in table.get("class", ""):
        return True
    return table.get("role") != "presentation" and not table.xpath(".//table|.//h1|.//h2|.//td[count(p)>2]")


def table_lines(table: HtmlElement) -> list[str]:
    caption = [line for element in table.findall("caption") for line in lines_of(element)]
    grid = _grid(table)
    if "infobox" in table.get("class", ""):
        return [*caption, *_infobox_lines(grid)]
    caption = [CAPTION + " ".join(caption)] if caption else []
    if not any(cell.is_header for row in grid for cell in row):
        return [*caption, *grid_lines([[cell.text for cell in row] for row in grid])]
    lines = caption
    header: list[list[str]] = []  # for each column, its headers from the top down
    in_header = False
    for row in grid:
        texts = [cell.text for cell in row]
        if len(set(texts)) == 1:
            is_title = len(texts) > 1 and not lines and not header
            lines.append((CAPTION if is_title else "| ") + texts[0] if len(texts) > 1 else texts[0])
        elif all(cell.is_header or not cell.text for cell in row) and (in_header or not header or all(texts)):
            above = header if in_header else []
            header = [[*(above[i] if i < len(above) else ()), text] for i, text in enumerate(texts)]
            in_header = True
        elif header:
            lines.append(row_line([" ".join(dict.fromkeys(names)).strip() for names in header], texts))
            in_header = False
        else:
            lines.append(row_line([texts[0]], ["; ".join(dict.fromkeys(texts[1:]))]))
    return lines


def _infobox_lines(grid: list[list[_Cell]]) -> Iterator[str]:
    """A bulleted label means little without the one above it: "Population" and "• Total"."""
    group = ""
    for row in grid:
        label, *values = dict.fromkeys(cell.text for cell in row)
        value = "; ".join(filter(None, values))
        if label.startswith("•"):
            label = f"{group} {label.lstrip('• ')}"
        elif row[0].is_header:
            group = label
        if value:
            yield row_line([label.rstrip(":")], [value])
        elif label and not row[0].is_header:
            yield f"| {label}"


def _grid(table: HtmlElement) -> list[list[_Cell]]:
    """Every row, with a cell repeated in each place that it spans."""
    rows = table.xpath("./tr|./*/tr")
    places: list[dict[int, _Cell]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for element in row.xpath("./td|./th"):
            while left in places[top]:
                left += 1
            lines = (line.removeprefix(CAPTION).lstrip("|# ") for line in lines_of(element))
            text = re.sub(r"([,;:]),", r"\1", ", ".join(lines))
            cell = _Cell(text, element.tag == "th" or row.getparent().tag == "thead")
            width = _span(element, "colspan")
            for place in places[top : top + _span(element, "rowspan")]:
                place.update(dict.fromkeys(range(left, left + width), cell))
            left += width
    return [[row.get(i, _Cell("", False)) for i in range(max(row) + 1)] for row in places if row]


def _span(cell: HtmlElement, name: str) -> int:
    return min(max(_integer(cell.get(name), 1), 1), _WIDEST_SPAN)
