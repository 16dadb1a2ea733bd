"""Markdown and plain text."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from question_answering.files.readers.markup import lines_of, number_items, parse
from question_answering.files.readers.text import SECTION, Document, clean, decode, is_title, join_lines

_FRONT_MATTER = re.compile(r"\A---\n((?:[\w-]+:.*\n(?:[ -].*\n)*)+)---\n")
_ITEM = re.compile(r"([-*•|#]|\d+[.)]|[\w ]{1,25}:)\s")


def read_markdown(data: bytes) -> Document:
    text = "\n".join(decode(data).replace("\0", "").splitlines()) + "\n"
    front = _FRONT_MATTER.match(text)
    # With HTML off, "List<String>" and "<script>" stay the text that the author typed.
    html = (
        MarkdownIt("commonmark", {"html": False}).enable("table").render(text[front.end() if front else 0 :])
    )
    lines = lines_of(number_items(parse(html)).body)
    fields = front[1].splitlines() if front else []
    titles = [line[6:].strip(" \"'") for line in fields if line.startswith("title:")]
    titles += [line[3:] for line in lines[:1] if line.startswith("## ")]
    return Document({"": join_lines([*fields, *lines])}, title=clean(titles[0]) if titles else "")


def read_text(data: bytes) -> Document:
    return Document(
        {"": join_lines(_unwrap(_with_headings([clean(line) for line in decode(data).splitlines()])))}
    )


def _with_headings(lines: list[str]) -> list[str]:
    """A heading is underlined, or is numbered or in capitals and stands apart above prose."""
    padded = ["", *lines, "", ""]
    for place, line in enumerate(lines):
        above, _, below, later = padded[place : place + 4]
        if line and not above and is_title(line):
            if re.fullmatch("={3,}|-{3,}", below):
                lines[place : place + 2] = f"## {line}", ""
            elif (
                (line.isupper() or SECTION.fullmatch(line))
                and len(below or later) > 50
                and not below[:1].islower()
            ):
                lines[place] = f"## {line}"
    return lines


def _unwrap(lines: list[str]) -> Iterator[str]:
    """A long line that stops in mid-sentence goes on in the next."""
    paragraph: list[str] = []
    for line in lines:
        last = paragraph[-1] if paragraph else ""
        wrapped = len(last.encode()) > 40 and (line[:1].islower() or 55 < len(last.encode()) < 130)
        if not (
            wrapped and line and last[-1] not in ".!?:。" and not _ITEM.match(line) and last[:3] != "## "
        ):
            yield " ".join(paragraph)
            paragraph = []
        paragraph.append(line)
    yield " ".join(paragraph)
