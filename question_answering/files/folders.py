"""The user's files: which there are, and their text in pieces of a size to search."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from question_answering.errors import ToolError
from question_answering.evidence.passages import sentence_ends
from question_answering.files.readers import SUFFIXES

MAX_FILES = 100_000
CHUNK_CHARS = 3000
# Documents that cannot be read are still listed, so that the user hears of them.
_LISTED = (*SUFFIXES, ".hwp", ".hwpx", ".doc", ".xls", ".ppt", ".odt", ".ods", ".odp", ".rtf", ".epub")
_HIDDEN = (".", "~$", "__MACOSX", "node_modules")


def list_files(roots: Sequence[Path]) -> dict[str, str]:
    """Each file's path, with a stamp that changes when the file does."""
    found: dict[str, str] = {}
    for root in roots:
        for file in _walk(str(root)) if root.is_dir() else [root]:
            try:
                status = file.stat()
            except OSError:  # gone since it was listed
                continue
            found[os.fspath(file)] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            if len(found) > MAX_FILES:
                raise ToolError(f"There are more than {MAX_FILES:,} documents. Choose a smaller folder.")
    return found


def _walk(folder: str) -> Iterator[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if entry.name.startswith(_HIDDEN):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path)
        elif entry.name.lower().endswith(_LISTED) and entry.is_file():
            yield entry


def chunks(text: str) -> Iterator[str]:
    """Whole lines where possible, each piece under the heading that it belongs to."""
    start, heading = 0, ""
    while start < len(text):
        window = text[start : start + CHUNK_CHARS]
        if len(text) - start <= CHUNK_CHARS * 1.5:
            window = text[start:]
        else:
            ends = (
                window.rfind("\n## "),
                window.rfind("\n"),
                max(sentence_ends(window), default=0),
                window.rfind(" "),
            )
            window = window[: next((end for end in ends if end > CHUNK_CHARS / 3), CHUNK_CHARS)]
        piece = window.strip()
        yield piece if piece.startswith("## ") else heading + piece
        heading = next(reversed(re.findall(r"^## .{1,200}\n", piece + "\n", re.MULTILINE)), heading)
        start += len(window)
