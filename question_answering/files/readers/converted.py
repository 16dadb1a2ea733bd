"""ODT, RTF and EPUB, through anydoc's model of a document.

That model has no raised text, so 10⁵ would become 105: powers are marked in the file before anydoc reads it.
"""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import anydoc
from lxml import etree

from question_answering.errors import Unreadable
from question_answering.files.readers.captions import CAPTION
from question_answering.files.readers.numbering import numeral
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

_NUMERALS = {"lower_alpha": "letter", "upper_alpha": "LETTER", "lower_roman": "roman", "upper_roman": "ROMAN"}
_RTF_WORDS = rb"(?:\\(?!nosupersub|plain)[a-z]+-?\d*+ ?|[\r\n{])*+"
_RTF_POWER = re.compile(rb"(\\(?:super|up[1-9]\d*)\b ?" + _RTF_WORDS + rb")(?=-?\d)")
_RTF_UNSEEN = re.compile(rb"\{(?=" + _RTF_WORDS.replace(b"{", b"")[:-1] + rb"?\\(?:deleted|v)(?![a-z\d]))")
_CSS_RAISED = re.compile(rb"\.([\w-]+)\s*\{[^{}]*(?:vertical-align:\s*(?:super|[1-9])|(?<!-)top:\s*-)")
_BEFORE_NUMBER = r"(?=(?:<(?!a\b)\w[^<>]*>)*(?:-|−|&minus;|&#8722;)?\d)".encode()
_HTML_NOTE = re.compile(rb"<sup\b[^<>]*><a\b[^<>]*>\d+</a></sup>|<a\b[^<>]*><sup\b[^<>]*>\d+</sup></a>")


def read(data: bytes, kind: Any) -> Document:
    data, about = _rtf(data) if kind == "rtf" else _repacked(data)
    try:
        file = anydoc.to_document(data, kind)
    except anydoc.EncryptedError:
        raise Unreadable(ENCRYPTED) from None
    except anydoc.ResourceLimitError:
        raise MemoryError from None
    lines = _lines([*file.blocks, *(block for note in file.notes for block in note.blocks)])
    document = described({"": join_lines(lines)}, about.get("title", ""), about.get("author", ""))
    document.published = about.get("date", "")
    return document


def _rtf(data: bytes) -> tuple[bytes, dict[str, str]]:
    page = re.search(rb"\\ansicpg\d+", data[:1000])
    about = {}
    for found in re.finditer(rb"\{\\(title|author) ([^{}]{1,3000})\}", data):
        piece = anydoc.to_document(rb"{\rtf1\ansi%b %b}" % (page[0] if page else b"", found[2]), "rtf")
        about[found[1].decode()] = " ".join(_lines(piece.blocks))
    return _RTF_POWER.sub(rb"\1^", _RTF_UNSEEN.sub(rb"{\\*\\unseen", data)), about


def _repacked(data: bytes) -> tuple[bytes, dict[str, str]]:
    about = {}
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        names = old.namelist()
        locks = b"".join(
            old.read(n) for n in names if n in ("META-INF/manifest.xml", "META-INF/encryption.xml")
        )
        if re.search(rb"encryption-data|CipherReference[^>]*html?[\"']", locks):
            raise Unreadable(ENCRYPTED)
        power = _html_power(b"".join(old.read(name) for name in names if name.endswith(".css")))
        for name in names:
            content = old.read(name)
            if name == "content.xml":
                content = _odt_powers(
                    content, old.read("styles.xml") if "styles.xml" in names else b"<none/>"
                )
            elif name.lower().endswith(("html", ".htm")):
                content = power.sub(rb"\g<0>^", _HTML_NOTE.sub(b"", content))
            elif name == "meta.xml" or name.endswith(".opf"):
                about = _about(_xml(content), is_book=name != "meta.xml")
            new.writestr(name, content)
    return packed.getvalue(), about


def _html_power(css: bytes) -> re.Pattern[bytes]:
    classes = b"".join(rb"|[\"' ]%b[\"' ]" % name for name in _CSS_RAISED.findall(css))
    styled = rb"<span\b(?=[^<>]*(?:vertical-align:\s*super%b))" % classes
    return re.compile(rb"(?:<sup\b|%b)[^<>]*>%b" % (styled, _BEFORE_NUMBER))


def _xml(data: bytes) -> Any:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False))


def _about(tree: Any, *, is_book: bool) -> dict[str, str]:
    """An ODT file's date is when it was saved, and its "creator" is who saved it."""
    authors = tree.iterfind(".//{*}creator" if is_book else ".//{*}initial-creator")
    date = re.match(r"[12]\d{3}(-\d\d){0,2}", tree.findtext(".//{*}date") or "") if is_book else None
    return {
        "title": tree.findtext(".//{*}title") or "",
        "author": "; ".join(author.text or "" for author in authors),
        "date": date[0] if date else "",
    }


def _odt_powers(content: bytes, styles: bytes) -> bytes:
    tree = _xml(content)
    lifted = {
        name
        for part in (tree, _xml(styles))
        for look in part.iterfind(".//{*}style/{*}text-properties")
        if re.match("super|[1-9]", look.xpath("string(@*[local-name()='text-position'])"))
        for name in look.xpath("../@*[local-name()='name']")
    }
    for span in tree.iterfind(".//{*}span"):
        if span.text and lifted.intersection(span.values()):
            span.text = raised(span.text)
    return etree.tostring(tree)


def _text(inlines: Iterable[Any]) -> str:
    signs = {"line_break": "\n"}
    return "".join(
        _text(one.content) if one.content else one.text or signs.get(one.kind, "") for one in inlines
    )


def _lines(blocks: Iterable[Any]) -> Iterator[str]:
    for block in blocks:
        if block.content is not None:
            text = _text(block.content)
            bold = all(one.style.bold for one in block.content if one.style and one.text.strip())
            yield from (
                [f"## {text}"] if block.kind == "heading" or (bold and is_title(text)) else text.split("\n")
            )
        elif block.list:
            yield from _items(block.list)
        elif block.table:
            yield from _table(block.table)
        else:
            yield from _lines(block.blocks) if block.blocks else (block.text or "").split("\n")


def _items(items: Any) -> Iterator[str]:
    for number, item in enumerate(items.items, items.start):
        label = item.marker_label or f"{numeral(number, _NUMERALS.get(items.marker, ''))}."
        lines = list(_lines(item.blocks))
        if lines and item.blocks[0].content and items.marker != "bullet":
            mark = "## " * lines[0].startswith("## ")
            lines[0] = f"{mark}{label} {lines[0].removeprefix(mark)}"
        yield from lines


def _table(table: Any) -> Iterable[str]:
    slots = table.grid
    lines = [[list(_lines(slot.cell.blocks)) if slot.cell else [] for slot in row] for row in slots]
    if table.kind == "layout":
        return [line for row in lines for cell in row for line in cell]

    def text(top: int, left: int) -> str:
        if not (slot := slots[top][left]).cell:
            top, left = slot.origin_row, slot.origin_col
        return clean(" ".join(line.removeprefix(CAPTION).lstrip("#| ") for line in lines[top][left]))

    return grid_lines([[text(top, left) for left in range(len(row))] for top, row in enumerate(slots)])
