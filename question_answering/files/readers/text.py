"""What every reader shares: the clean line, the table row, and the document that it fills."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise, zip_longest

from question_answering.events import Extent
from question_answering.files.readers.captions import CAPTION, is_caption
from question_answering.files.readers.decoding import decode as decode

_POWER_END = "\ufdd0"  # no character; by it `clean` joins a power that was typed in two pieces
_INVISIBLE = re.compile(
    f"{_POWER_END}\\^?|"
    "\x1b\\[[\\d;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060-\u2064\ufeff\ud800-\udfff]"
)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_PLACEHOLDER = re.compile(
    r"python-\w+|(PowerPoint|Word) (Presentation|Document|프레젠테이션)|user|admin(istrator)?|anonymous|unknown",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"(?:제 ?\d+ ?\w|\w+ \d+[.:]?|\d+(?:\.\d+)*[.)]?|\w{1,4}[.)])? ?(?:[^\d:=\n]|(?:19|20)\d\d){2,80}"
)
ENCRYPTED = "it is encrypted. Save a copy without the password"
BY_OCR = "scanned text was read by OCR, which makes mistakes. Check figures against the page"
SECTION = re.compile(
    r"(\d+(\.\d+)*\.?|[IVX]+\.) [A-Z가-힣][^.,:]{1,60}|제 ?\d+ ?[장절관] [^.]{1,40}|제 ?\d+ ?조 ?\([^()]{1,40}\)"
    r"|(?i:abstract|references|introduction|conclusions?|acknowledge?ments?)|초록|요약|참고 ?문헌"
)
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
    unread: str = ""  # what was left out or may be misread, and why
    columns: tuple[str, ...] = ()  # of a CSV file or a workbook

    @property
    def year(self) -> str:
        return self.published[:4]


def described(parts: dict[str, str], title: str, author: str) -> Document:
    """With the title and authors of a file's properties, unless they are what a program filled in."""
    opening = next(iter(parts.values()), "")[:3000]
    heading, doi = re.match("## (.*)", opening), DOI.search(opening)
    authors = tuple(filter(None, map(given, author.split(";"))))
    return Document(
        parts, given(title) or (heading[1] if heading else ""), authors, doi=doi[0] if doi else ""
    )


def given(name: str) -> str:
    return "" if _PLACEHOLDER.fullmatch(clean(name)) else clean(name)


def is_title(text: str) -> bool:
    """Whether a line that stands out can be a heading: short, and neither a sentence nor a figure."""
    text = text.strip()
    return bool(_TITLE.fullmatch(text)) and text[-1] not in ".!,;。" and not is_caption(text)


def raised(text: str) -> str:
    """Keeps 10⁶ from reading as 106."""
    return f"^{text}{_POWER_END}" if re.match(r"[-−–]?\d|[-−–]$", text) else text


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
    header, body = header_and_rows(rows)
    return [row_line(header, row) for row in body]


def header_and_rows(rows: Sequence[Sequence[str]]) -> tuple[list[str], Sequence[Sequence[str]]]:
    if len(rows) > 2 and _is_second_header(*rows[:3]):
        above: Iterable[str] = accumulate(rows[0], lambda left, name: name or left)
        return [" ".join(dict.fromkeys(pair)).strip() for pair in zip(above, rows[1], strict=False)], rows[2:]
    if len(rows) > 2 and is_units(*rows[1:3]):
        return with_units(rows[0], rows[1]), rows[2:]
    return list(rows[0]), rows[1:]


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
    merged_down = first[0] == second[0] != "" and any(name == left != "" for left, name in pairwise(first))
    return spans and all(second[1:]) and not figures[0] and (figures[1] or merged_down)
