"""The user's files: which there are, and their text in pieces of a size to search."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from question_answering.errors import ToolError
from question_answering.evidence.passages import sentence_ends
from question_answering.files.readers import PICTURES, SUFFIXES
from question_answering.files.readers.text import clean

MAX_FILES = 100_000
MAX_PICTURES = 100  # in a folder; more are an album, and each would take OCR seconds
CHUNK_CHARS = 3000
# Documents that cannot be read are still listed, so that the user hears of them.
_LISTED = (*SUFFIXES, ".doc", ".ppt", ".odp")
_HIDDEN = (".", "~$", "__MACOSX", "node_modules")


def list_files(roots: Sequence[Path]) -> dict[str, str]:
    """Each file's path, with a stamp that changes when the file does."""
    found: dict[str, str] = {}
    for root in roots:
        for file in _documents(root) if root.is_dir() else [root]:
            try:
                status = file.stat()
            except OSError:  # gone since it was listed
                continue
            found[os.fspath(file)] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            if len(found) > MAX_FILES:
                raise ToolError(f"There are more than {MAX_FILES:,} documents. Choose a smaller folder.")
    return found


def _documents(folder: Path) -> Iterator[os.DirEntry[str]]:
    pictures: list[os.DirEntry[str]] = []
    for entry in _walk(str(folder)):
        if not entry.name.lower().endswith(PICTURES):
            yield entry
        elif len(pictures) <= MAX_PICTURES:
            pictures.append(entry)
    yield from pictures if len(pictures) <= MAX_PICTURES else ()


def distinct_names(paths: Sequence[Path], roots: Sequence[Path]) -> dict[Path, str]:
    """For the files that share a name: the name with as many folders as tell them apart, "2024/lease.pdf"."""
    namesakes, alone, names = defaultdict(list), set(roots), dict[Path, str]()
    for path in paths:
        namesakes[clean(path.name)].append(path)
    for group in namesakes.values():
        if len(alone.intersection(group)) == 1:  # as an upload is, whose folder means nothing to the user
            group = [path for path in group if path not in alone]
        elif len(group) == 1:
            continue
        for depth in range(2, max((len(path.parts) for path in group), default=0) + 1):
            names |= {path: clean("/".join(path.parts[1:][-depth:])) for path in group}
            if len({names[path] for path in group}) == len(group):
                break
    return names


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
