"""A table's caption in front of each of its rows, which often lack the words that say what they hold.

As a heading it would help the ranking, but the model reads only the rows, and would mix up tables of one shape.
"""

import re
from itertools import groupby
from textwrap import shorten

from question_answering.evidence.passages import sentences

CAPTION = "|+ "  # starts a line that the file itself marks as a caption, until `with_captions` has seen it
_LABEL_CHARS = 80  # the model reads it with every row
_NUMBERED = re.compile(
    r"[<\[]?(?:Table|TABLE|Tab\.|표|表) ?[\dIVX]+(?:[.-]\d+)*(?:[.:>\]]| (?=[A-Z가-힣–—-])|$)"
)
_FIGURE = re.compile(r"[<\[]?(?:fig|그림|図)", re.IGNORECASE)


def with_captions(text: str) -> str:
    lines = text.split("\n")
    for place, rows in _captions(lines).items():
        lines[place] = _bare(lines[place])
        if label := _label(lines[place]):
            for row in rows:
                lines[row] = f"| {label}; {lines[row][2:].removeprefix(f'{label}; ')}"
    return "\n".join(line.removeprefix(CAPTION) for line in lines)


def _label(caption: str) -> str:
    """Its number and first sentence. Two tables may have nearly one caption, and differ only in the number."""
    number = _NUMBERED.match(caption)
    first = sentences(caption[number.end() if number else 0 :].lstrip(" –—-"))[:1]
    words = shorten("".join(first), _LABEL_CHARS, placeholder="…").rstrip(".")
    return ", ".join(filter(None, [number and number[0].strip("<>[].: "), words]))


def _captions(lines: list[str]) -> dict[int, range]:
    """The place of each caption, with its rows. One between two tables goes the way that the others do."""
    runs = groupby(range(len(lines)), lambda number: lines[number].startswith("| "))
    tables = [range(run[0], run[-1] + 1) for run in (list(run) for is_table, run in runs if is_table)]
    sides = [{rows.start - 1: rows for rows in tables}, {rows.stop: rows for rows in tables}]
    sides = [
        {place: rows for place, rows in side.items() if 0 <= place < len(lines) and is_caption(lines[place])}
        for side in sides
    ]
    usual, other = sorted(sides, key=len, reverse=True)
    taken = set(usual.values())
    return {place: rows for place, rows in other.items() if rows not in taken} | usual


def is_caption(line: str) -> bool:
    return bool(_NUMBERED.match(_bare(line)) or (line.startswith(CAPTION) and not _FIGURE.match(_bare(line))))


def _bare(line: str) -> str:
    return line.removeprefix(CAPTION).removeprefix("## ")
