"""The place that a request names by its number: "slide 4", "page 7", "Table 2", "clause 3.2", "제3조"."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from question_answering.evidence.passages import excerpts_of, passages_of
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import asked_terms, fold, terms, without_particle
from question_answering.files.index import File, Index
from question_answering.request import ON_FILES, Request
from question_answering.run import current_run
from question_answering.tools.reports import as_written

_NUMBERED = re.compile(r"([^\W\d_]+)\.? ?(\d{1,4}(?:\.\d{1,3}){0,3})(?![\d,]?\d|[a-z%])")
_COUNTED = re.compile(r"(\d{1,4}) ?([가-힣]+)")  # Korean puts the word last
_OWN_NUMBER = re.compile(r"(?:## )?(\d{1,3}(?:\.\d{1,3})*)\.?\s")
_KINDS_OF_SECTION = ("section", "clause", "chapter")
_ALIKE = 0.75
_MOST_PIECES, _FIRST_EXCERPTS, _QUOTED_CHARS = 8, 4, 900


class Place(NamedTuple):
    sources: tuple[Source, ...] = ()
    other_terms: int = 99  # of the question; with many, the number may mean something else

    def as_quotation(self) -> Findings:
        lines, room = [], _QUOTED_CHARS
        for number, source in enumerate(self.sources, 1):
            parts = (re.sub(r"^(## |\| )", "", line) for line in source.text.split("\n"))
            text = as_written(" · ".join(part for part, _ in groupby(parts)))  # a slide repeats its title
            lines.append(f"“{textwrap.shorten(text, room, placeholder=' …')}” [{number}]")
            if (room := room - len(text)) < 100:
                break
        return Findings(self.sources[: len(lines)], report="\n\n".join(lines))


def place_named(request: Request, files: Sequence[File], index: Index) -> Place:
    wording = fold(request.question)
    for file in files:
        wording = wording.replace(fold(file.name), "")
    named = _NUMBERED.findall(wording) + [
        (without_particle(word), n) for n, word in _COUNTED.findall(wording)
    ]
    if request.task not in ON_FILES or not named:
        return Place()
    contents = [index.contents(file) for file in files if not file.columns]
    found = [
        source
        for label, number in dict.fromkeys(named)
        for pieces in contents
        for source in _pages(label, number, pieces)
        or _captioned(label, number, pieces)
        or _section(label, number, pieces)
    ]
    sources = [
        replace(source, nearest=tuple(e.text for e in excerpts_of(passages_of(source))[:_FIRST_EXCERPTS]))
        for source in list(dict.fromkeys(found))[:_MOST_PIECES]
    ]
    rest = asked_terms(wording) - set(terms(" ".join(word for pair in named for word in pair)))
    return Place(tuple(sources), len(rest)) if sources else Place()


def _means(label: str, kinds: Sequence[str]) -> bool:
    embed = current_run().judges.embedder()
    return label in kinds or bool(embed and max(embed(label) @ embed(kind) for kind in kinds) >= _ALIKE)


def _pages(label: str, number: str, pieces: Sequence[Source]) -> list[Source]:
    found = [piece for piece in pieces if piece.locator in (f"p. {number}", f"slide {number}")]
    return found if found and (label == "p" or _means(label, ("page", "slide"))) else []


def _captioned(label: str, number: str, pieces: Sequence[Source]) -> list[Source]:
    """Lines that start with these very words, as a caption and its rows do, and the text under such a heading."""
    start = re.compile(rf"(?:## |\| )?{re.escape(label)}\w*\.? ?{re.escape(number)}(?!\.?\d)(?! [a-z])")

    def lines_of(piece: Source) -> Iterator[str]:
        is_under = False
        for line in piece.text.split("\n"):
            starts = bool(start.match(fold(line[:60]) if line.startswith("## ") else _as_label(line)))
            is_under = starts if line.startswith("## ") else is_under
            if starts or is_under:
                yield line

    return [replace(piece, text=text) for piece in pieces if (text := "\n".join(lines_of(piece)))]


def _as_label(line: str) -> str:
    """Only its first word is folded, so that "Table 4 shows" can be told from "Table 4 Results"."""
    return re.sub(r"[^\W\d_]+", lambda word: fold(word[0]), line[:60], count=1)


def _section(label: str, number: str, pieces: Sequence[Source]) -> list[Source]:
    """From the heading or clause with this number up to the next that is not part of it."""
    found, is_inside = [], False
    for piece in pieces:
        lines = []
        for line in piece.text.split("\n"):
            own, is_heading = _OWN_NUMBER.match(line), line.startswith("## ")
            if own and (is_heading or "." in own[1]):
                is_inside = f"{own[1]}.".startswith(f"{number}.")
            elif is_heading:
                is_inside = False
            lines += [line] * is_inside
        if lines:
            found.append(replace(piece, text="\n".join(lines)))
    return found if found and _means(label, _KINDS_OF_SECTION) else []
