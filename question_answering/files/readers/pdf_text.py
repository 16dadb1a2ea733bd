"""From the rows of a PDF's pages to paragraphs, headings and table rows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from question_answering.files.readers.pdf_layout import CLAUSE, HYPHEN, MARKER, Grid, Row
from question_answering.files.readers.pdf_tables import TableReader, blocks
from question_answering.files.readers.text import SECTION, is_title, join_lines

_SENTENCE_END = re.compile(r"[.!?:。][\"'”’)\]]?$")
_HANGUL_ENDING = re.compile(
    r"(은|는|을|를|의|에|에서|으로|로|와|과|다|니다|습니다|며|고|여|된다|었다|였다)[.,]?"
)
_BROKEN = re.compile(rf"(\w*){HYPHEN}\s*(\w*)")
_WRAPPED = re.compile(r"(\S*)\r(\S*)")


def page_texts(pages: list[list[Row]]) -> Iterator[str]:
    words = {word for page in pages for row in page for word in re.findall(r"[\w-]+", row.text.lower())}
    sizes = [row.size for page in pages for row in page if row.is_prose]
    body_size = median(sizes) if sizes else float("inf")
    tables = TableReader()
    for rows in _without_margins(pages):
        lines: list[str] = []
        for is_table, block in blocks(rows):
            lines += (
                tables.lines(block, at_top=len(lines) <= 1) if is_table else _paragraphs(block, body_size)
            )
        yield join_lines(_mend(line, words) for line in lines)


def _without_margins(pages: list[list[Row]]) -> Iterator[list[Row]]:
    """Page numbers go, and a running head stays only where it first appears."""

    def edges(rows: list[Row]) -> list[Row]:
        ordered = sorted(rows, key=lambda row: row.top)
        ends = [row for row in ordered[:1] + ordered[1:][-1:] if not isinstance(row.cells[0], Grid)]
        return [row for row in ends if len(row.cells) < 3 and len(rows) > 3]

    def shape(row: Row) -> str:
        return re.sub(r"^\d+\b|\b\d+( ?(/|of) ?\d+)?$", "0", row.text)

    counts = Counter(shape(row) for rows in pages for row in edges(rows))
    seen: set[str] = set()
    for number, rows in enumerate(pages, 1):
        running = [row for row in edges(rows) if counts[shape(row)] >= max(3, len(pages) / 3)]
        dropped = {id(row) for row in running if shape(row) in seen}
        dropped |= {id(row) for row in edges(rows) if row.text.strip("-– ") == str(number)}
        seen.update(map(shape, running))
        yield [row for row in rows if id(row) not in dropped]


def _paragraphs(rows: list[Row], body_size: float) -> Iterator[str]:
    steps = [b.bottom - a.bottom for a, b in pairwise(rows) if a.is_prose and b.top > a.top]
    leading = median(steps) if steps else 0
    paragraphs: list[list[Row]] = []
    for index, row in enumerate(rows):
        if index and _runs_on(rows[index - 1], row, rows[max(index - 6, 0) : index + 5], leading):
            paragraphs[-1].append(row)
        else:
            paragraphs.append([row])
    for lines in paragraphs:
        text = "\r".join(line.text for line in lines)
        large = lines[0].size > 1.15 * body_size and len(text) < 150 and re.search(r"[^\W\d]{2}", text)
        bold = len(lines) == 1 and _is_bold_title(lines[0])
        is_heading = (
            (large or bold or SECTION.fullmatch(text)) and not _SENTENCE_END.search(text) and "=" not in text
        )
        yield f"## {text}" if is_heading else text


def _is_bold_title(row: Row) -> bool:
    return (
        len(row.cells) == 1 and bool(row.cells[0].bold) and is_title(row.text) and not row.text[0].islower()
    )


def _runs_on(above: Row, row: Row, nearby: list[Row], leading: float) -> bool:
    if above.text.endswith(HYPHEN):
        return True
    first_word = row.text.split(" ")[0]
    ended = _SENTENCE_END.search(above.text)
    if MARKER.fullmatch(first_word) and (ended or not first_word.startswith("[")):
        # "다." may also be the end of a Korean sentence that wrapped.
        return first_word == "다." and not ended and above.is_prose and row.left <= above.left + 1
    if (ended and CLAUSE.fullmatch(first_word)) or _is_bold_title(above) != _is_bold_title(row):
        return not ended and row.text[0].islower()
    step = row.bottom - above.bottom
    if step < 0:  # the top of the next column
        return not ended and above.is_prose and row.text[0].islower()
    if step > max(1.3 * leading, 1.5 * above.size) + row.bottom - row.top - row.size:
        return False
    if not ended and row.text[0].islower():
        return True
    if not 0.85 < row.size / above.size < 1.18 or (ended and row.left > above.left + 0.7 * row.size):
        return False
    # A line that had room for the next word was ended on purpose.
    margin = max(other.right for other in nearby if abs(other.left - above.left) < 4 * above.size)
    needed = (len(first_word) + 2) * (row.right - row.left) / len(row.text)
    return above.right - above.left > 10 * above.size and above.right + needed > margin


def _mend(line: str, words: set[str]) -> str:
    """Join what a line break split, the way the document spells it elsewhere."""

    def hyphenated(found: re.Match[str]) -> str:
        start, end = found.groups()
        is_word = (start + end).lower() in words
        is_compound = f"{start}-{end}".lower() in words or not (end[:1].islower() and start[-1:].isalpha())
        return f"{start}-{end}" if is_compound and not is_word else start + end

    def wrapped(found: re.Match[str]) -> str:
        start, end = found.groups()
        across = start[-1:] + end[:1]
        korean = re.fullmatch("[가-힣]{2}", across) and (
            _HANGUL_ENDING.fullmatch(end) or (start + end).strip(".,") in words
        )
        return start + ("" if korean or re.fullmatch("[\u3001-\u9fff]{2}", across) else " ") + end

    if HYPHEN in line:
        line = _BROKEN.sub(hyphenated, line)
    return line.replace("\r", " ") if line.isascii() else _WRAPPED.sub(wrapped, line)
