"""The cells of XLSX, XLS and ODS workbooks, with what their formats mean: a currency, a percentage, a code."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import lru_cache
from itertools import islice
from typing import Any

from question_answering.files.readers.sheet_layout import Grid, Table, check_size, grid_of, tables_in
from question_answering.files.readers.text import clean
from question_answering.messages import say

Cell = tuple[Any, str]  # a value and its number format
Span = tuple[int, int, int, int]  # left, top, right and bottom, counted from 1
_CURRENCY = re.compile(r"\[\$([^\]-]+)[\]-]|([$€£₩￦¥₹₽원元円]|(?<=\")[A-Z]{3}(?= ?\"))")
_ODF = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}"
_TABLE, _OFFICE, _STYLE, _TEXT = map(_ODF.format, ("table", "office", "style", "text"))


@dataclass(frozen=True, slots=True)
class _Sheet:
    name: str
    hidden: bool
    rows: Iterable[Iterable[Cell]]
    merged: list[Span]


def tables(data: bytes, kind: str, max_rows: int | None) -> list[Table]:
    found: list[Table] = []
    hidden = []
    for sheet in {"xlsx": _xlsx, "xls": _xls, "ods": _ods}[kind](data):
        if sheet.hidden:
            hidden.append(clean(sheet.name))
            continue
        stored: set[str] = set()
        grid = grid_of([_shown(*cell, stored) for cell in row] for row in islice(sheet.rows, max_rows))
        _fill_merged(grid, sheet.merged)
        for table in tables_in(grid, clean(sheet.name)):
            table.stored = stored
            found.append(table)
    for table in found if hidden else ():
        table.notes.append(lambda: say("Left out: hidden sheets ({names}).", names=", ".join(hidden)))
    return found


def _shown(value: Any, shape: str, stored: set[str]) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            scale, before, after, zeros = _meaning(shape)
            if zeros and value == int(value) and value >= 0:
                digits = iter(f"{int(value):0{zeros.count('0')}}")
                return re.sub("0", lambda _: next(digits), zeros) + "".join(digits)
            text = f"{before}{value * scale:.15g}{after}"
            if "." in text:
                stored.add(text)
            return text
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * bool(
                seconds
            )
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)


@lru_cache(500)
def _meaning(shape: str) -> tuple[int, str, str, str]:
    """A format's scale, what it puts before and after a number, and its pattern if it pads with zeros."""
    shape = shape.split(";")[0]
    if "%" in shape:  # a quoted sign is only a label
        return 100 if "%" in re.sub(r'"[^"]*"|\\.', "", shape) else 1, "", "%", ""
    if currency := _CURRENCY.search(re.sub(r"\[\$-[^\]]*\]|_.", "", shape)):
        sign = currency[1] or currency[2]
        return (1, "", f" {sign}", "") if sign.isalpha() else (1, sign, "", "")
    zeros = re.sub(r'["\\]', "", shape)
    return 1, "", "", zeros if re.fullmatch("00[0-]*", zeros) else ""


def _xlsx(data: bytes) -> Iterator[_Sheet]:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it drops
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        merged = {name: _survey(archive, name) for name in archive.namelist() if "sheets/" in name}
    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size
            rows = (
                [(cell.value, cell.number_format if cell.data_type == "n" else "") for cell in row]
                for row in sheet.iter_rows()
            )
            yield _Sheet(
                sheet.title, sheet.sheet_state != "visible", rows, merged.get(sheet._worksheet_path, [])
            )


def _survey(archive: zipfile.ZipFile, name: str) -> list[Span]:
    """Checks the size before the slow parse, and finds the merged ranges, which streaming leaves out."""
    from openpyxl.utils import range_boundaries

    ranges: set[bytes] = set()
    count, tail = 0, b""
    with archive.open(name) as source:
        while block := source.read(2**20):
            check_size(count := count + block.count(b"</c>"))
            ranges.update(re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', tail + block))
            tail = block[-50:]
    return [range_boundaries(text.decode()) for text in ranges]


def _xls(data: bytes) -> Iterator[_Sheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())

    def read(cell: Any) -> Cell:
        shape = book.format_map[book.xf_list[cell.xf_index].format_key].format_str or ""
        match cell.ctype:
            case xlrd.XL_CELL_DATE if "[h" in shape.lower() or cell.value < 1:
                return timedelta(days=cell.value), ""
            case xlrd.XL_CELL_DATE:
                return xlrd.xldate_as_datetime(cell.value, book.datemode), ""
            case xlrd.XL_CELL_BOOLEAN:
                return bool(cell.value), ""
            case xlrd.XL_CELL_ERROR:
                return xlrd.error_text_from_code.get(cell.value), ""
        return cell.value, shape

    for sheet in book.sheets():
        merged = [(left + 1, top + 1, right, bottom) for top, bottom, left, right in sheet.merged_cells]
        yield _Sheet(sheet.name, bool(sheet.visibility), (map(read, row) for row in sheet.get_rows()), merged)


def _ods(data: bytes) -> Iterator[_Sheet]:
    """Read with lxml, since the fast libraries drop the currency and the others expand repeated blanks."""
    from lxml import etree

    with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("content.xml") as content:
        root = etree.parse(content, etree.XMLParser(resolve_entities=False))
    unseen = root.iterfind(f".//{_STYLE}table-properties[@{_TABLE}display='false']")
    hidden = {properties.getparent().get(f"{_STYLE}name") for properties in unseen}
    for sheet in root.iter(f"{_TABLE}table"):
        merged: list[Span] = []
        is_hidden = sheet.get(f"{_TABLE}style-name") in hidden
        yield _Sheet(sheet.get(f"{_TABLE}name", ""), is_hidden, _ods_rows(sheet, merged), merged)


def _ods_rows(sheet: Any, merged: list[Span]) -> Iterator[list[Cell]]:
    def number(element: Any, name: str) -> int:
        return int(element.get(f"{_TABLE}number-{name}", 1))

    top = 1
    for row in sheet.iter(f"{_TABLE}table-row"):
        cells: list[Cell] = []
        left = 1
        for element in row:
            repeats, cell = number(element, "columns-repeated"), _ods_cell(element)
            if cell[0] != "":
                check_size(left + repeats)
                cells += [("", "")] * (left - 1 - len(cells)) + [cell] * repeats
                across, down = number(element, "columns-spanned"), number(element, "rows-spanned")
                merged += [(left, top, left + across - 1, top + down - 1)] * (across * down > 1)
            left += repeats
        # A sheet ends in a million blank rows, and a gap means the same however long it is.
        for _ in range(number(row, "rows-repeated") if cells else 1):
            top += 1
            yield cells


def _ods_cell(element: Any) -> Cell:
    text = " ".join(
        "".join(
            (" " if part.tag == f"{_TEXT}s" else part.text or "") + (part.tail or "") for part in line.iter()
        )
        for line in element.iterfind(f"{_TEXT}p")
    ).strip()
    match element.get(f"{_OFFICE}value-type"):
        case "float" if not re.fullmatch(r"0\d[\d-]*", text):
            return float(element.get(f"{_OFFICE}value")), ""
        case "percentage":
            return float(element.get(f"{_OFFICE}value")), "0%"
        case "currency":
            sign = element.get(f"{_OFFICE}currency") or re.sub(r"[-\d.,()\s]", "", text)
            return float(element.get(f"{_OFFICE}value")), f"[${sign}]"
        case "date":
            return datetime.fromisoformat(element.get(f"{_OFFICE}date-value")), ""
        case "time" if span := re.fullmatch(
            r"PT(\d+)H(\d+)M([\d.]+)S", element.get(f"{_OFFICE}time-value", "")
        ):
            return timedelta(hours=int(span[1]), minutes=int(span[2]), seconds=float(span[3])), ""
    return text, ""


def _fill_merged(grid: Grid, spans: list[Span]) -> None:
    width = max(map(len, grid), default=0)
    for left, top, right, bottom in spans:
        value = "".join(grid[top - 1][left - 1 : left]) if top <= len(grid) else ""
        # A figure that spans several rows still counts once.
        if value and not re.fullmatch(r"(?!(19|20)\d\d$)\W?-?[\d.]+(%| [A-Z]{3}| 원)?", value):
            end = min(right, width)
            check_size(end * (min(bottom, len(grid)) - top + 1))
            for row in grid[top - 1 : bottom]:
                row += [""] * (end - len(row))
                row[left - 1 : end] = [value] * (end - left + 1)
