"""What every reader shares: the clean line, the table row, and the document that it fills."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise, zip_longest

from question_answering.errors import Unreadable
from question_answering.events import Extent
from question_answering.files.readers.captions import CAPTION

_INVISIBLE = re.compile(
    "\x1b\\[[\\d;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060-\u2064\ufeff\ud800-\udfff]"
)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# With more to choose from, a short Korean text is taken for Chinese or Thai.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp949", "cp932", "cp1252"]
NO_UNIT = ("", "-", "–", "—", "(-)", "[-]")
FIGURE = re.compile(r"\W*\d[\d\W]*")
DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"<>]*[^\s\"<>.,;)]")


@dataclass(slots=True)
class Document:
    """A file's parts by their locator ("" if it has only one), and what it says about itself."""

    parts: dict[str, str] = field(default_factory=dict)
    title: str = ""
    authors: tuple[str, ...] = ()
    published: str = ""
    doi: str = ""
    extent: Extent = "full"
    unread: str = ""  # the parts that were left out, and why
    columns: tuple[str, ...] = ()  # of a CSV file or a workbook

    @property
    def year(self) -> str:
        return self.published[:4]


def decode(data: bytes, encodings: list[str] | None = _ENCODINGS) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=encodings, prefer_superset=True)
    try:
        return data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise Unreadable("it is not text in a known encoding. Save it as UTF-8") from None


def clean(text: str) -> str:
    """One line, with Hangul and accents composed, and nothing invisible in it."""
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _INVISIBLE.sub("", text))
    return " ".join(unicodedata.normalize("NFC", text).split())


def join_lines(lines: Iterable[str]) -> str:
    return "\n".join(line for line in map(clean, lines) if line not in ("", "##", "|", CAPTION.strip()))


def row_line(header: Sequence[str], cells: Sequence[str]) -> str:
    names = [*header, *[""] * (len(cells) - len(header))]
    pairs = (f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell)
    return "| " + "; ".join(dict.fromkeys(pairs))


def grid_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines for a table that does not mark its header: the first row is one, unless it holds data."""
    rows = [row for row in rows if any(row)]
    if not rows:
        return []
    first = rows[0]
    if len(rows) > 1 and len(first) > 1 and set(first) - {""} == {first[0]}:  # a title across the top
        return [CAPTION + first[0], *grid_lines(rows[1:])]
    if len(rows) == 1 or len(first) == 1 or (len(first) == 2 and re.search(r"\d", first[1])):
        return ["| " + ": ".join(cell.rstrip(":") for cell in row if cell) for row in rows]
    if len(rows) > 2 and _is_second_header(*rows[:3]):
        above: Iterable[str] = accumulate(first, lambda left, name: name or left)
        first = [" ".join(dict.fromkeys(pair)).strip() for pair in zip(above, rows[1], strict=False)]
        rows = rows[1:]
    elif len(rows) > 2 and is_units(*rows[1:3]):
        first, rows = with_units(first, rows[1]), rows[1:]
    return [row_line(first, row) for row in rows[1:]]


def is_units(row: Sequence[str], below: Sequence[str]) -> bool:
    """A row such as "-, kg, %" between the header and the figures."""
    units = [(cell, figure) for cell, figure in zip_longest(row, below, fillvalue="") if cell not in NO_UNIT]
    over_figures = all(FIGURE.fullmatch(figure) and not FIGURE.fullmatch(cell) for cell, figure in units)
    return bool(units) and row[0] in NO_UNIT and over_figures


def with_units(header: Sequence[str], units: Sequence[str]) -> list[str]:
    pairs = zip_longest(header, units, fillvalue="")
    return [name if unit in NO_UNIT else f"{name} ({unit.strip('()[]')})" for name, unit in pairs]


def _is_second_header(first: Sequence[str], second: Sequence[str], third: Sequence[str]) -> bool:
    """Names or years that stand under wider names, and over figures."""
    spans = any(name in ("", left) for left, name in pairwise(first))
    figures = [any(re.fullmatch(r"(?!(19|20)\d\d$)\W*\d[\d\W]*", c) for c in row) for row in (second, third)]
    return spans and all(second[1:]) and figures == [False, True]
