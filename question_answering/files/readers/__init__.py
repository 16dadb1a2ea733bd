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
from question_answering.files.readers.text import Document, clean

if TYPE_CHECKING:
    from question_answering.files.readers.sheets import Table

__all__ = ["SUFFIXES", "Document", "describe", "read_bytes", "read_file", "read_tables"]

_KINDS = {".pdf": "pdf", ".docx": "docx", ".pptx": "pptx", ".xlsx": "xlsx", ".csv": "csv", ".tsv": "csv"}
_KINDS |= {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown", ".txt": "text"}
_MEDIA_TYPES = {"text/html": "html", "application/xhtml+xml": "html", "text/csv": "csv"}
_MEDIA_TYPES |= {"text/markdown": "markdown", "text/plain": "text", "application/json": "text"}
_OFFICE_FOLDERS = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_FORMATS = "Save it as PDF, DOCX, PPTX, XLSX, CSV, HTML, Markdown or text"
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
        raise Unreadable("it is empty")
    if data.lstrip().startswith(b"%PDF-") or (named == "pdf" and b"%PDF-" in data[:1024]):
        return "pdf"
    if data.startswith(b"PK\x03\x04"):
        return _office_kind(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable("it is encrypted. Save a copy without the password")
        raise Unreadable(f"it is in HWP or an older Office format. {_FORMATS}")
    served = _MEDIA_TYPES.get(content_type.split(";")[0].strip().lower())
    if served and not (served == "text" and named in ("csv", "markdown")):
        return served
    if named in ("pdf", *_OFFICE_FOLDERS.values()):
        raise Unreadable(f"it is damaged, or not really a {named.upper()} file. Save or download it again")
    if named:
        return named
    if re.search(rb"<(!doctype html|html|body)\b", data[:1024], re.IGNORECASE):
        return "html"
    raise Unreadable(f"its format is not one that can be read. {_FORMATS}")


def _office_kind(data: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_MB * 2**20:
            raise Unreadable(f"it unpacks to more than {MAX_UNPACKED_MB} MB. Split it")
        if "_rels/.rels" in archive.namelist() and b"purl.oclc.org/ooxml" in archive.open("_rels/.rels").read(
            9999
        ):
            raise Unreadable("it is in Strict Open XML. Save it as an ordinary DOCX, PPTX or XLSX file")
    for member in members:
        if kind := _OFFICE_FOLDERS.get(member.filename.split("/")[0]):
            return kind
    raise Unreadable(f"its format is not one that can be read. {_FORMATS}")


def _read(
    data: bytes,
    name: str,
    content_type: str = "",
    *,
    from_web: bool = False,
    opening: bool = False,
    on_page: Callable[[int, int], None] | None = None,
) -> Document:
    match kind := kind_of(data, name, content_type):
        case "pdf":
            from question_answering.files.readers import pdf

            document = pdf.read(data, opening=opening, on_page=on_page or (lambda done, count: None))
        case "html":
            from question_answering.files.readers import html

            document = html.read(data, from_web=from_web)
        case "docx" | "pptx":
            from question_answering.files.readers import office

            document = office.read_docx(data) if kind == "docx" else office.read_pptx(data)
        case "csv" | "xlsx":
            from question_answering.files.readers import sheets

            document = sheets.read(data, kind, opening=opening)
        case _:
            from question_answering.files.readers import plain

            document = plain.read_markdown(data) if kind == "markdown" else plain.read_text(data)
    document.parts = {locator: with_captions(text) for locator, text in document.parts.items() if text}
    if not document.parts:
        raise Unreadable("it has no text in it")
    return document
