"""A table's caption as the heading of its rows, which often lack the words that say what they hold."""

import re
from collections.abc import Iterator
from itertools import groupby

CAPTION = "|+ "  # starts a line that the file itself marks as a caption, until `with_captions` has seen it
MAX_HEADING_CHARS = 400
_WITHIN = "›"
_NUMBERED = re.compile(r"[<\[]?(?:Table|TABLE|Tab\.|표|表) ?[\dIVX]+(?:[.-]\d+)*(?:[.:>\]]| [A-Z가-힣–—-]|$)")
_FIGURE = re.compile(r"[<\[]?(?:fig|그림|図)", re.IGNORECASE)


def with_captions(text: str) -> str:
    """The rows stand under "## Section › Caption", and the prose after them under "## Section" again."""
    return "\n".join(_lines(text.split("\n")))


def section_of(heading: str) -> str:
    return heading.partition(_WITHIN)[0].strip()


def _lines(lines: list[str]) -> Iterator[str]:
    places = _captions(lines)
    starts = {rows.start: place for place, rows in places.items()}
    ends = {rows.stop for rows in places.values()}
    section = ""
    for number, line in enumerate(lines):
        line = _bare(line) if number in places else line.removeprefix(CAPTION)
        if line.startswith("## "):
            section = line[3:]
        elif number in ends:
            yield f"## {section}"
        if number in starts:
            yield "## " + f"{section} {_WITHIN} {_bare(lines[starts[number]])}".strip()[:MAX_HEADING_CHARS]
        yield line


def _captions(lines: list[str]) -> dict[int, range]:
    """The place of each caption, with its rows. One between two tables goes the way that the others do."""
    runs = groupby(range(len(lines)), lambda number: lines[number].startswith("| "))
    tables = [range(run[0], run[-1] + 1) for run in (list(run) for is_table, run in runs if is_table)]
    sides = [{rows.start - 1: rows for rows in tables}, {rows.stop: rows for rows in tables}]
    sides = [
        {place: rows for place, rows in side.items() if 0 <= place < len(lines) and _is_caption(lines[place])}
        for side in sides
    ]
    usual, other = sorted(sides, key=len, reverse=True)
    taken = set(usual.values())
    return {place: rows for place, rows in other.items() if rows not in taken} | usual


def _is_caption(line: str) -> bool:
    return bool(_NUMBERED.match(_bare(line)) or (line.startswith(CAPTION) and not _FIGURE.match(_bare(line))))


def _bare(line: str) -> str:
    return line.removeprefix(CAPTION).removeprefix("## ")
