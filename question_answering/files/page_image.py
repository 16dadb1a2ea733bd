"""A PDF's page as a picture, and where on it a quoted passage stands."""

import ctypes
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from question_answering.errors import Unreadable
from question_answering.files.readers.pdf import _PDFIUM, _quarter_turns

LONGEST_SIDE = 1800  # pixels
_SHORTEST_RUN = 8  # letters; shorter ones match anywhere
_MOST_LETTERS = 20_000  # of a page, for the slow search
_GRID = 10_000


class Mark(NamedTuple):
    """In fractions of the picture's size."""

    left: float
    top: float
    width: float
    height: float


class PageImage(NamedTuple):
    jpeg: bytes
    shape: tuple[int, int]  # width and height
    marks: list[Mark]  # none if the passage is not there, or the page is a scan


def page_image(path: Path, number: int, quote: str) -> PageImage:
    """The first page is number 1."""
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(path)) as pdf:
            if not 1 <= number <= len(pdf):
                raise Unreadable(f"{path.name} has no page {number}.")
            pdf.init_forms()
            with closing(pdf[number - 1]) as page:
                _turn_upright(page)
                marks = list(_marks(page, quote))
                with closing(page.render(scale=LONGEST_SIDE / max(page.get_size()))) as bitmap:
                    picture = bitmap.to_pil().convert("RGB")
    except (pdfium.PdfiumError, OSError):
        raise Unreadable(f"{path.name} cannot be shown: it is damaged or encrypted.") from None
    saved = io.BytesIO()
    picture.save(saved, "JPEG", quality=80)
    return PageImage(saved.getvalue(), picture.size, marks)


def _turn_upright(page: pdfium.PdfPage) -> None:
    """As the reader does, since PDFium orders the text as it is shown."""
    with closing(page.get_textpage()) as layer:
        if count := layer.count_chars():
            page.set_rotation(-90 * _quarter_turns(layer.raw, count) % 360)


def _marks(page: pdfium.PdfPage, quote: str) -> Iterator[Mark]:
    with closing(page.get_textpage()) as layer:
        codes = (raw.FPDFText_GetUnicode(layer.raw, index) for index in range(layer.count_chars()))
        letters = [
            (index, letter)
            for index, code in enumerate(codes)
            for letter in _letters(chr(min(code, 0x10FFFF)))
        ]
        for start, size in _runs("".join(letter for _, letter in letters), _letters(_as_printed(quote))):
            first, last = letters[start][0], letters[start + size - 1][0]
            for rectangle in range(layer.count_rects(first, last - first + 1)):
                left, bottom, right, top = layer.get_rect(rectangle)
                xs, ys = zip(_on_picture(page, left, top), _on_picture(page, right, bottom), strict=True)
                yield Mark(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def _as_printed(quote: str) -> str:
    """The reader writes a table's row as "| column: cell; column: cell", and the page has only the cells."""
    return (
        re.sub(r"(?:^\| |; )[^:;\n]*: ", " ", quote, flags=re.MULTILINE) if quote.startswith("| ") else quote
    )


def _letters(text: str) -> str:
    """The reader mends spaces, hyphens and ligatures, so only letters and digits can be compared."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _runs(page: str, quote: str) -> list[tuple[int, int]]:
    """Where the quote starts and how long it is. A table's row, or text around a footnote, comes in pieces."""
    if quote and (start := page.find(quote)) >= 0:
        return [(start, len(quote))]
    blocks = SequenceMatcher(None, page[:_MOST_LETTERS], quote[:1000], autojunk=False).get_matching_blocks()
    runs = [(block.a, block.size) for block in blocks if block.size >= _SHORTEST_RUN]
    return runs if 2 * sum(size for _, size in runs) > len(quote[:1000]) else []


def _on_picture(page: pdfium.PdfPage, x: float, y: float) -> tuple[float, float]:
    """A page may be turned or cropped."""
    across, down = ctypes.c_int(), ctypes.c_int()
    raw.FPDF_PageToDevice(page.raw, 0, 0, _GRID, _GRID, 0, x, y, across, down)
    return across.value / _GRID, down.value / _GRID
