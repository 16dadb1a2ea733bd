"""Hancom's HWP 5 and HWPX documents. python-hwpx opens both as the same XML."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from hwpx import HwpxDocument
from hwpx.errors import Hwp5ConversionWarning, Hwp5Error

from question_answering.errors import Unreadable
from question_answering.files.readers.captions import CAPTION
from question_answering.files.readers.numbering import Level, next_label
from question_answering.files.readers.text import (
    ENCRYPTED,
    Document,
    clean,
    described,
    grid_lines,
    is_title,
    join_lines,
    raised,
)

warnings.filterwarnings("ignore", category=Hwp5ConversionWarning)  # about what it could not write back
_NUMERALS = {"HANGUL_SYLLABLE": "ganada", "HANGUL_JAMO": "chosung", "CIRCLED_DIGIT": "circled"}
_NUMERALS |= {"LATIN_SMALL": "letter", "LATIN_CAPITAL": "LETTER", "ROMAN_SMALL": "roman"}
_NUMERALS |= {"ROMAN_CAPITAL": "ROMAN", "CIRCLED_HANGUL_SYLLABLE": "circled ganada"}
_SIGNS = {"tab": " ", "nbSpace": " ", "fwSpace": " ", "lineBreak": "\n", "hyphen": "-"}
_NOTES = {"footNote", "endNote", "header", "footer"}
_UNSEEN = {"hiddenComment", "fieldBegin"}  # the second holds memos
_MAX_CELLS = 1_000_000


def read(data: bytes) -> Document:
    try:
        file = HwpxDocument.open(data)
    except Hwp5Error as error:
        if error.code == "hwp5-distribution":
            raise Unreadable("it is a protected copy for distribution. Print it to PDF") from None
        if error.code in ("hwp5-password", "hwp5-drm"):
            raise Unreadable(ENCRYPTED) from None
        raise
    with file:
        package = file.package
        reader = _Reader(package.get_xml(package.header_paths()[0]))
        lines = [line for path in package.section_paths() for line in reader.lines(package.get_xml(path))]
        about = package.document_metadata()
    notes = [line for line in dict.fromkeys(reader.notes) if not line.strip("- ").isdigit()]
    text = join_lines([*lines, *notes])
    return described({"": text}, (about and about.title) or "", (about and about.creator) or "")


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


class _Reader:
    def __init__(self, header: Any) -> None:
        def by_id(name: str) -> dict[str, Any]:
            return {element.get("id"): element for element in header.iterfind(f".//{{*}}{name}")}

        self.notes: list[str] = []
        self._letters = {key: set(map(_name, look)) for key, look in by_id("charPr").items()}
        self._lists = {key: look.find("{*}heading") for key, look in by_id("paraPr").items()}
        self._levels = {key: _levels(rule) for key, rule in by_id("numbering").items()}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        self._outline = ""
        self._deleting = False

    def lines(self, element: Any) -> Iterator[str]:
        """Of all that lies in an element: paragraphs, tables, text boxes."""
        for child in element:
            match _name(child):
                case "p":
                    yield from self._paragraph(child)
                case "tbl":
                    if (caption := child.find("{*}caption")) is not None:
                        yield CAPTION + self._flat(caption)
                    yield from self._table(child)
                case name if name in _NOTES:
                    self.notes += [line.removeprefix("## ") for line in self.lines(child)]
                case name if name not in _UNSEEN:
                    yield from self.lines(child)

    def _paragraph(self, paragraph: Any) -> Iterator[str]:
        if (section := paragraph.find("{*}run/{*}secPr")) is not None:
            self._outline = section.get("outlineShapeIDRef", "")
        text, bold = "", True
        for run in paragraph.iterfind("{*}run"):
            look = self._letters.get(run.get("charPrIDRef"), set())
            piece = "".join(self._pieces(run))
            text += raised(piece) if "supscript" in look else piece
            bold &= "bold" in look or not piece.strip()
        listed = self._lists.get(paragraph.get("paraPrIDRef"))
        kind = "" if listed is None else listed.get("type")
        if listed is not None and kind in ("OUTLINE", "NUMBER"):
            rule = self._outline if kind == "OUTLINE" else listed.get("idRef")
            label = next_label(self._levels.get(rule, {}), self._counts[rule], int(listed.get("level", 0)))
            text = text and f"{label} {text}"
        # Outline levels number whole clauses too.
        yield from [f"## {text}"] if (bold or kind == "OUTLINE") and is_title(text) else text.split("\n")
        yield from self.lines(paragraph)

    def _pieces(self, run: Any) -> Iterator[str]:
        """With tracked changes accepted."""
        for element in run:
            if _name(element) == "equation":
                yield element.findtext("{*}script") or ""
            elif _name(element) == "t":
                yield "" if self._deleting else element.text or ""
                for mark in element:
                    self._deleting = {"deleteBegin": True, "deleteEnd": False}.get(
                        _name(mark), self._deleting
                    )
                    yield "" if self._deleting else _SIGNS.get(_name(mark), "") + (mark.tail or "")
            elif (number := element.find("{*}autoNum[@numType='TABLE']")) is not None:
                yield number.get("num", "")

    def _flat(self, element: Any) -> str:
        return clean(" ".join(line.removeprefix(CAPTION).lstrip("#| ") for line in self.lines(element)))

    def _table(self, table: Any) -> Iterator[str]:
        cells = table.findall("{*}tr/{*}tc")
        height, width = int(table.get("rowCnt")), int(table.get("colCnt"))
        if width == 1 or table.find(".//{*}tbl") is not None or height * width > _MAX_CELLS:  # only a frame
            yield from (line for cell in cells for line in self.lines(cell))
            return
        grid = [[""] * width for _ in range(height)]
        for cell in cells:
            place, span, text = cell.find("{*}cellAddr"), cell.find("{*}cellSpan"), self._flat(cell)
            top, left = int(place.get("rowAddr")), int(place.get("colAddr"))
            for row in grid[top : top + int(span.get("rowSpan"))]:
                row[left : left + int(span.get("colSpan"))] = [text] * min(
                    int(span.get("colSpan")), width - left
                )
        yield from grid_lines(grid)


def _levels(rule: Any) -> dict[int, Level]:
    return {
        int(level.get("level")) - 1: Level(
            re.sub(r"\^(\d)", r"%\1", level.text or ""),
            _NUMERALS.get(level.get("numFormat"), ""),
            int(level.get("start", 1)),
        )
        for level in rule.iterfind("{*}paraHead")
    }
