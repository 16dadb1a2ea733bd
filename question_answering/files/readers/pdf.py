"""PDF pages as text, and what the first page says about the document."""

import ctypes
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import datetime
from functools import cache
from itertools import pairwise

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from question_answering.errors import Unreadable
from question_answering.files.readers import ocr
from question_answering.files.readers.pdf_forms import entries, fill_in
from question_answering.files.readers.pdf_grids import rules_of, with_grids
from question_answering.files.readers.pdf_layout import HYPHEN, RAISED, Box, Row, is_raised, rows_of
from question_answering.files.readers.pdf_notes import settle_marks
from question_answering.files.readers.pdf_text import page_texts
from question_answering.files.readers.text import BY_OCR, DOI, ENCRYPTED, Document, clean, given, join_lines

MAX_PAGES = 10_000
_OPENING_PAGES = 3
_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_ARXIV_STAMP = r"arXiv:\S+\s+\[\S+\]\s+(\d{1,2}\s+[A-Z][a-z]{2}\s+\d{4})"
_WORD = re.compile(rf"{_ARXIV_STAMP}|[^\s{HYPHEN}]+{HYPHEN}?")
_DIGITS = re.compile(r"\d+")
_SUPERSCRIPTS = re.compile("(?<=\\d)[⁰¹²³⁴-⁹⁻]+")
_AS_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_STAMP_WORDS = 15  # a scanner's name or a page number may be all the text on a scan
_NAME = re.compile(r"(?:[A-ZÀ-Þ][\w.'’-]* ){1,3}[A-ZÀ-Þ][\w'’-]+|[가-힣]{2,4}")
_NO_TITLE = re.compile(r"^(untitled|microsoft |slide \d)|\.\w{3,4}$|^\S*_\S*$", re.IGNORECASE)


def read(data: bytes, *, opening: bool, on_page: Callable[[int, int], None], use_ocr: bool) -> Document:
    with _PDFIUM:
        pdf = _open(data)
        count, details, form = len(pdf), pdf.get_metadata_dict(), pdf.get_formtype()
        if form in (raw.FORMTYPE_ACRO_FORM, raw.FORMTYPE_XFA_FOREGROUND):
            pdf.init_forms()
    installed = cache(lambda: ocr.languages() if use_ocr else [])
    pages: list[list[Row]] = []
    answers: list[list[str]] = []
    scans: dict[int, bool] = {}  # whether each was read
    try:
        if count > MAX_PAGES:
            raise Unreadable(f"it has {count:,} pages, and the limit is {MAX_PAGES:,}. Split it")
        if form == raw.FORMTYPE_XFA_FULL:
            raise Unreadable("it is a form that only Adobe Reader shows. Print it to PDF from there")
        for number in range(count):
            if opening and number >= _OPENING_PAGES and any(pages):
                break
            on_page(number, count)
            picture = None
            with _PDFIUM, closing(pdf[number]) as page:
                shown = page.get_rotation()
                words = list(_words(page))
                if _is_scan(page, words):
                    scans[number + 1] = False
                    if "eng" in installed() and not opening:
                        page.set_rotation(shown)
                        scale = ocr.LONGEST_SIDE / max(page.get_size())
                        picture = page.render(scale=scale, grayscale=True).to_pil().convert("L")
                answers.append(fill_in(words, list(entries(page, pdf.formenv))))
                rows = _rows(page, words)
            if picture and (seen := ocr.rows_in(picture, installed())):
                rows, scans[number + 1] = seen, True
            settle_marks(rows)
            pages.append(rows)
    finally:
        with _PDFIUM:
            pdf.close()
    if scans and not any(pages) and not any(answers):
        if "eng" not in installed():
            raise Unreadable(ocr.MISSING if use_ocr else "it is a scan, with no text in it")
        if not opening:
            raise Unreadable(ocr.nothing_found(installed()))
    document = _details(details, next(filter(None, pages), []))
    texts = page_texts([[row for row in rows if not row.is_sideways] for rows in pages])
    for number, (text, lines) in enumerate(zip(texts, answers, strict=True), 1):
        document.parts[f"p. {number}"] = join_lines([*text.split("\n"), *lines]) if lines else text
    if scans:
        document.unread = _note(scans, has_ocr="eng" in installed())
    return document


def _note(scans: dict[int, bool], *, has_ocr: bool) -> str:
    unread = [str(number) for number, was_read in scans.items() if not was_read]
    listed = ", ".join(unread[:10]) + ", …" * (len(unread) > 10)
    if not has_ocr:
        return f"p. {listed} not read (scanned). Install Tesseract with its English and Korean data"
    notes = [f"p. {listed} not read (OCR found no text)"] * bool(unread) + [BY_OCR] * any(scans.values())
    return "\n".join(notes)


def _is_scan(page: pdfium.PdfPage, words: list[Box]) -> bool:
    if len(words) > _STAMP_WORDS:
        return False
    bounds = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(bounds) and (not words or covered > 0.7 * page.get_width() * page.get_height())


def _rows(page: pdfium.PdfPage, words: list[Box]) -> list[Row]:
    rows = rows_of(words)
    # Looking for rules is slow, and a merged cell always leaves rows of unlike lengths.
    lengths = [len(row.cells) for row in rows if len(row.cells) > 1]
    if page.get_rotation() or len(lengths) < 2 or (len(set(lengths)) == 1 and len(lengths) == len(rows)):
        return rows
    ruled = with_grids(words, *rules_of(page))
    return rows if ruled is words else rows_of(ruled)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable(ENCRYPTED) from None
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

        def box(start: int, end: int) -> Box:
            raw.FPDFText_GetLooseCharBox(handle, start, ctypes.byref(first))
            raw.FPDFText_GetLooseCharBox(handle, end - 1, ctypes.byref(last))
            left, right = min(first.left, last.left), max(first.right, last.right)
            top, bottom = -max(first.top, last.top), -min(first.bottom, last.bottom)
            for _ in range(turned):
                left, right, top, bottom = top, bottom, -right, -left
            letters = text[start:end]
            if not letters.isascii():
                letters = letters.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
                letters = _SUPERSCRIPTS.sub(lambda found: RAISED + found[0].translate(_AS_DIGITS), letters)
            return Box(letters, left, right, top, bottom)

        for word in _WORD.finditer(text):
            start, end = word.span()
            if end - start > 1 and not word[1] and _DIGITS.search(word[0]):
                for cut in _level_changes(text, start, end, box):
                    yield box(start, cut)
                    start = cut
            whole = box(start, end)
            if not start or text[start - 1] == "\n" or text[end : end + 1] in "\r":  # a line's two ends tell
                whole.bold = _is_bold(handle, end - 1)
            yield whole


def _is_bold(handle: object, index: int) -> bool:
    name = ctypes.create_string_buffer(200)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    return bool(re.search(rb"(?i:bold|black|heavy)|-Medi$|CMBX", name.value))


def _level_changes(text: str, start: int, end: int, box: Callable[[int, int], Box]) -> list[int]:
    """Where a raised number begins or ends inside a word. Few characters are measured, as that is slow."""
    places = [
        place for digits in _DIGITS.finditer(text, start, end) for place in (digits.end() - 1, digits.end())
    ]
    first, others = box(start, start + 1), (box(at, at + 1) for at in places if start < at < end)
    if not any(is_raised(other, first) or is_raised(first, other) for other in others):
        return []
    letters = [box(at, at + 1) for at in range(start, end)]
    pairs = enumerate(pairwise(letters), start + 1)
    return [at for at, (one, other) in pairs if is_raised(one, other) or is_raised(other, one)]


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
    author = given(details.get("Author", ""))
    authors = re.split(r"; ?| and |, " if author.count(",") > 1 else r"; ?| and ", author)
    if stamp or doi or re.search(r"^(abstract|초록)\b", text, re.IGNORECASE | re.MULTILINE):
        authors = _byline(rows, title) or authors
    return Document({}, title, tuple(filter(None, authors)), published, doi[0] if doi else "")


def _byline(rows: list[Row], title: str) -> list[str]:
    """The names on the line under a paper's title. Its properties seldom have them all."""
    pairs = pairwise(row for row in rows[:10] if not row.is_sideways)
    line = next(
        (row for above, row in pairs if len(above.text) > 3 and title.endswith(clean(above.text))), None
    )
    text = ", ".join(cell.text for cell in line.cells) if line else ""
    names = [
        clean(name) for name in re.split(r"[,;·&]| and ", re.sub(r"[\d^*∗†‡§¶]", "", text)) if name.strip()
    ]
    return names if all(map(_NAME.fullmatch, names)) else []
