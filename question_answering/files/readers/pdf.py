"""PDF pages as text, and what the first page says about the document."""

import ctypes
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import datetime

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from question_answering.errors import Unreadable
from question_answering.files.readers.pdf_layout import HYPHEN, Box, Row, rows_of
from question_answering.files.readers.pdf_text import page_texts
from question_answering.files.readers.text import DOI, Document, clean

MAX_PAGES = 10_000
_OPENING_PAGES = 3
_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_ARXIV_STAMP = r"arXiv:\S+\s+\[\S+\]\s+(\d{1,2}\s+[A-Z][a-z]{2}\s+\d{4})"
_WORD = re.compile(rf"{_ARXIV_STAMP}|[^\s{HYPHEN}]+{HYPHEN}?")
_NO_TITLE = re.compile(r"^(untitled|microsoft |slide \d)|\.\w{3,4}$|^\S*_\S*$", re.IGNORECASE)


def read(data: bytes, *, opening: bool, on_page: Callable[[int, int], None]) -> Document:
    with _PDFIUM:
        pdf = _open(data)
        count, details = len(pdf), pdf.get_metadata_dict()
    try:
        if count > MAX_PAGES:
            raise Unreadable(f"it has {count:,} pages, and the limit is {MAX_PAGES:,}. Split it")
        pages: list[list[Row]] = []
        pictures = []
        for number in range(count):
            if opening and number >= _OPENING_PAGES and any(pages):
                break
            on_page(number, count)
            with _PDFIUM, closing(pdf[number]) as page:
                words = list(_words(page))
                if not words and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                    pictures.append(str(number + 1))
            pages.append(rows_of(words))
    finally:
        with _PDFIUM:
            pdf.close()
    if pictures and not any(pages):
        raise Unreadable("it is a scan, with no text in it. Run it through OCR first")
    document = _details(details, next(filter(None, pages), []))
    pages = [[row for row in rows if not row.is_sideways] for rows in pages]
    document.parts = {f"p. {number}": text for number, text in enumerate(page_texts(pages), 1)}
    if pictures:
        listed = ", ".join(pictures[:10]) + (f" and {len(pictures) - 10} more" if pictures[10:] else "")
        document.unread = f"p. {listed} not read (scanned, no text)"
    return document


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("it is encrypted. Save a copy without the password") from None
        raise


def _words(page: pdfium.PdfPage) -> Iterator[Box]:
    with ExitStack() as layers:
        layer = layers.enter_context(closing(page.get_textpage()))
        turned = _quarter_turns(layer.raw, layer.count_chars())
        if page.get_rotation() != (upright := -90 * turned % 360):  # PDFium orders the text as it is shown
            page.set_rotation(upright)
            layer = layers.enter_context(closing(page.get_textpage()))
        handle, count = layer.raw, layer.count_chars()
        text = layer.get_text_range(errors="surrogatepass")
        if len(text) != count:  # then positions in the text are not those of the characters
            text = "".join(chr(min(raw.FPDFText_GetUnicode(handle, i), 0x10FFFF)) for i in range(count))
            text = text.replace("\x02", HYPHEN)
        first, last = raw.FS_RECTF(), raw.FS_RECTF()
        for word in _WORD.finditer(text):
            raw.FPDFText_GetLooseCharBox(handle, word.start(), ctypes.byref(first))
            raw.FPDFText_GetLooseCharBox(handle, word.end() - 1, ctypes.byref(last))
            left, right = min(first.left, last.left), max(first.right, last.right)
            top, bottom = -max(first.top, last.top), -min(first.bottom, last.bottom)
            for _ in range(turned):
                left, right, top, bottom = top, bottom, -right, -left
            letters = word[0].encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
            yield Box(letters, left, right, top, bottom)


def _quarter_turns(handle: object, count: int) -> int:
    """How the page's text is turned, as in a landscape table."""
    angles = sorted(raw.FPDFText_GetCharAngle(handle, count * i // 7) for i in range(7))
    return round(max(angles[3], 0) / 1.5708) % 4


def _details(details: dict[str, str], rows: list[Row]) -> Document:
    title = clean(details.get("Title", ""))
    if not title or _NO_TITLE.search(title):
        lines = [row for row in rows[:8] if len(row.text) > 3 and not row.is_sideways]
        largest = max((row.size for row in lines), default=0)
        heading = [row.text for row in lines if row.size > 0.95 * largest]
        title = clean(" ".join(heading)) if len(heading) <= 3 else ""
    text = "\n".join(row.text for row in rows)
    doi = DOI.search(f"{details.get('Subject', '')} {text}")
    # The file's own dates tell when it was saved, which may be years after it was published.
    stamp = re.search(_ARXIV_STAMP, text)
    year = re.search(r"(?:©|Copyright|Published)\D{0,20}(?:\d{1,2}\D{1,12})?((?:19|20)\d\d)\b", text)
    published = (
        datetime.strptime(stamp[1], "%d %b %Y").date().isoformat() if stamp else year[1] if year else ""
    )
    author = clean(details.get("Author", ""))
    authors = re.split(r"; ?| and |, " if author.count(",") > 1 else r"; ?| and ", author)
    return Document({}, title, tuple(filter(None, authors)), published, doi[0] if doi else "")
