"""Files and pages as text. Each format's library is imported only when such a file is met."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from question_answering.errors import OutOfBudget, Stopped, Unreadable
from question_answering.evidence.source import Source
from question_answering.files.readers.captions import with_captions
from question_answering.files.readers.decoding import decode_and_tell
from question_answering.files.readers.text import ENCRYPTED, Document, clean

if TYPE_CHECKING:
    from question_answering.files.readers.sheets import Table

__all__ = ["PICTURES", "SUFFIXES", "Document", "describe", "read_bytes", "read_file", "read_tables"]

_KINDS = {".pdf": "pdf", ".docx": "docx", ".pptx": "pptx", ".xlsx": "xlsx", ".csv": "csv", ".tsv": "csv"}
_KINDS |= {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown", ".txt": "text"}
_KINDS |= {".hwp": "hwp", ".hwpx": "hwp", ".odt": "odt", ".rtf": "rtf", ".epub": "epub"}
_KINDS |= {".xls": "xls", ".ods": "ods"}
PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp")
_KINDS |= dict.fromkeys(PICTURES, "picture")
_TEXT_KINDS = ("csv", "html", "markdown", "text")
_PICTURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|RIFF.{4}WEBP|BM.{4}\0{4}", re.DOTALL)
_PACKAGES = {b"application/hwp+zip": "hwp", b"application/epub+zip": "epub"}
_PACKAGES |= {b"application/vnd.oasis.opendocument.text": "odt"}
_PACKAGES |= {b"application/vnd.oasis.opendocument.spreadsheet": "ods"}
_MEDIA_TYPES = {"text/html": "html", "application/xhtml+xml": "html", "text/csv": "csv"}
_MEDIA_TYPES |= {"text/markdown": "markdown", "text/plain": "text", "application/json": "text"}
_OFFICE_FOLDERS = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_UNKNOWN = "its format is not one that can be read. Save it as PDF, DOCX, PPTX, XLSX, CSV, JPEG or text"
SUFFIXES = tuple(_KINDS)
MAX_FILE_MB = 200
MAX_UNPACKED_MB = 500


def read_bytes(data: bytes, *, name: str, url: str, content_type: str = "") -> list[Source]:
    """One source for each page, slide or sheet that has text, or `Unreadable` with the cause."""
    with explaining(name):
        found = _read(data, name, content_type, from_web=url.startswith("http"))
    return [
        Source(
            found.title or name,
            url,
            text,
            locator,
            published=found.published,
            extent=found.extent,
            authors=found.authors,
            doi=found.doi,
        )
        for locator, text in found.parts.items()
    ]


def read_file(
    path: Path, *, max_mb: int = MAX_FILE_MB, on_page: Callable[[int, int], None] | None = None
) -> Document:
    with explaining(path.name):
        return _read(load(path, max_mb), path.name, on_page=on_page)


def describe(path: Path, *, max_mb: int = MAX_FILE_MB) -> Document:
    """A quick look, for `title`, `authors`, `year` and `doi`: empty where the file does not give them."""
    with explaining(path.name):
        return _read(load(path, max_mb), path.name, opening=True)


def read_tables(path: Path, max_mb: int = MAX_FILE_MB) -> list["Table"]:
    """Every row of a CSV file, or of each sheet of a workbook."""
    from question_answering.files.readers.sheets import tables

    with explaining(path.name):
        data = load(path, max_mb)
        return tables(data, kind_of(data, path.name))


def load(path: Path, max_mb: int) -> bytes:
    if (size := path.stat().st_size) > max_mb * 2**20:
        raise Unreadable(f"it is {size / 2**20:,.1f} MB, and the limit is {max_mb} MB. Split it")
    return path.read_bytes()


@contextmanager
def explaining(name: str) -> Iterator[None]:
    """Readers give only the cause; this names the file, and never its folder."""
    start = f"{clean(name)} was not read:"
    try:
        yield
    except Unreadable as error:
        raise Unreadable(f"{start} {error}.") from None
    except (Stopped, OutOfBudget):
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise Unreadable(f"{start} it cannot be opened ({error.strerror}).") from None
    except MemoryError:
        raise Unreadable(f"{start} there is not enough memory for it. Split it.") from None
    except Exception as error:  # each parser has errors of its own for a broken file, and leaks others
        raise Unreadable(f"{start} it is damaged. Save or download it again.") from error


def kind_of(data: bytes, name: str, content_type: str = "") -> str:
    """The content decides; the label only tells apart the kinds of text."""
    named = _KINDS.get(PurePath(name).suffix.lower())
    if not data.strip():
        raise Unreadable("it is an empty file")
    if data.lstrip().startswith(b"%PDF-") or (named == "pdf" and b"%PDF-" in data[:1024]):
        return "pdf"
    if data.startswith(b"PK\x03\x04"):
        return _office_kind(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return _compound_kind(data, named)
    if data.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        return "rtf"
    if _PICTURE.match(data):
        return "picture"
    if data.startswith(b"HWP Document File V") or data[4:11] == b"ftyphei":  # HWP 3, and an iPhone's photo
        raise Unreadable(_UNKNOWN)
    served = _MEDIA_TYPES.get(content_type.split(";")[0].strip().lower())
    if served and not (served == "text" and named in ("csv", "markdown")):
        return served
    if named in _TEXT_KINDS:
        return named
    if named in (None, "xls") and re.search(rb"<(!doctype html|html|body)\b", data[:1024], re.IGNORECASE):
        return "html"  # which web sites also hand out as .xls
    if named:
        ending = PurePath(name).suffix[1:].upper()
        raise Unreadable(f"it is damaged, or not really in {ending} format. Save or download it again")
    raise Unreadable(_UNKNOWN)


def _compound_kind(data: bytes, named: str | None) -> str:
    """One may hold another, as a Word file holds a chart's workbook."""

    def has(stream: str) -> bool:
        return f"{stream}\0".encode("utf-16-le") in data

    if "EncryptedPackage".encode("utf-16-le") in data:
        raise Unreadable(ENCRYPTED)
    if b"HWP Document File" in data or named == "hwp":
        return "hwp"
    if named == "xls" or (has("Workbook") and not has("WordDocument") and not has("PowerPoint Document")):
        return "xls"
    raise Unreadable(_UNKNOWN)


def _office_kind(data: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_MB * 2**20:
            raise Unreadable(f"it unpacks to more than {MAX_UNPACKED_MB} MB. Split it")
        if "_rels/.rels" in archive.namelist() and b"purl.oclc.org/ooxml" in archive.open("_rels/.rels").read(
            9999
        ):
            raise Unreadable("it is in Strict Open XML. Save it as an ordinary DOCX, PPTX or XLSX file")
        if "mimetype" in archive.namelist() and (
            kind := _PACKAGES.get(archive.open("mimetype").read(99).strip())
        ):
            if kind == "hwp" and any(
                b"encryption-data" in archive.read(m) for m in members if "manifest.xml" in m.filename
            ):
                raise Unreadable(ENCRYPTED)
            return kind
    for member in members:
        if kind := _OFFICE_FOLDERS.get(member.filename.split("/")[0]):
            return kind
    raise Unreadable(_UNKNOWN)


def _read(
    data: bytes,
    name: str,
    content_type: str = "",
    *,
    from_web: bool = False,
    opening: bool = False,
    on_page: Callable[[int, int], None] | None = None,
) -> Document:
    kind, guess = kind_of(data, name, content_type), ""
    on_page = on_page or (lambda done, count: None)
    if kind in _TEXT_KINDS and not (kind == "html" and (from_web or b"charset" in data[:4096].lower())):
        text, guess = decode_and_tell(data)
        data = text.encode(errors="replace") if guess or kind == "html" else data
    match kind:
        case "pdf":
            from question_answering.files.readers import pdf

            document = pdf.read(data, opening=opening, on_page=on_page, use_ocr=not from_web)
        case "picture" if from_web:
            raise Unreadable("it is a picture")
        case "picture":
            from question_answering.files.readers import pictures

            document = pictures.read(data, opening=opening, on_page=on_page)
        case "hwp":
            from question_answering.files.readers import hwp

            document = hwp.read(data)
        case "odt" | "rtf" | "epub":
            from question_answering.files.readers import converted

            document = converted.read(data, kind)
        case "html":
            from question_answering.files.readers import html

            document = html.read(data, from_web=from_web)
        case "docx" | "pptx":
            from question_answering.files.readers import office

            document = office.read_docx(data) if kind == "docx" else office.read_pptx(data)
        case "csv" | "xlsx" | "xls" | "ods":
            from question_answering.files.readers import sheets

            document = sheets.read(data, kind, opening=opening)
        case _:
            from question_answering.files.readers import plain

            document = plain.read_markdown(data) if kind == "markdown" else plain.read_text(data)
    document.parts = {locator: with_captions(text) for locator, text in document.parts.items() if text}
    if not document.parts and not (opening and document.unread):  # a quick look leaves OCR for later
        raise Unreadable("it has no text in it")
    if guess:
        note = f"it was read as {guess}. If the text looks wrong, ask again and name its encoding, such as CP949 or GBK"
        document.unread = f"{document.unread}\n{note}".strip()
    return document
