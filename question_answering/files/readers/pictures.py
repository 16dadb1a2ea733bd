"""Photos and scans that are saved as pictures."""

import io
from collections.abc import Callable

from PIL import Image, ImageOps

from question_answering.errors import Unreadable
from question_answering.files.readers import ocr
from question_answering.files.readers.pdf_text import page_texts
from question_answering.files.readers.text import BY_OCR, Document

_SMALLEST_SIDE = 1200  # Tesseract misses the small letters of a screenshot


def read(data: bytes, *, opening: bool, on_page: Callable[[int, int], None]) -> Document:
    if "eng" not in (installed := ocr.languages()):
        raise Unreadable(ocr.MISSING)
    try:
        file = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "TIFF", "WEBP", "BMP"))
    except Image.DecompressionBombError:
        raise MemoryError from None
    if opening:
        return Document(unread=BY_OCR)
    count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
    pages = []
    for number in range(count):
        on_page(number, count)
        file.seek(number)
        pages.append(ocr.rows_in(_on_white(file), installed))
    if not any(pages):
        raise Unreadable(ocr.nothing_found(installed))
    parts = {f"p. {number}" * (count > 1): text for number, text in enumerate(page_texts(pages), 1)}
    return Document(parts, unread=BY_OCR)


def _on_white(file: Image.Image) -> Image.Image:
    """Upright, grey, and of a size to read."""
    picture = ImageOps.exif_transpose(file)
    if picture.mode.startswith("I;16"):
        picture = picture.point(lambda value: value / 256)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    longest = max(picture.size)
    scale = 2 if longest < _SMALLEST_SIDE else min(1, ocr.LONGEST_SIDE / longest)
    return ImageOps.scale(picture.convert("L"), scale)
