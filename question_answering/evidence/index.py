"""The full-text index of the user's files: one SQLite file, which can always be built again."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from question_answering.errors import ToolError, Unreadable
from question_answering.evidence.folders import chunks, list_files
from question_answering.evidence.readers import MAX_FILE_MB, Document, read_file
from question_answering.evidence.readers.text import clean
from question_answering.evidence.source import Source
from question_answering.evidence.words import plain, terms

_FILE = "documents-1.sqlite"  # change the number when the schema changes
_READING = 2  # change it when the readers or `terms` do, and every file is read again
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE,
    stamp, name, subject, parts, columns, problem, about);
CREATE TABLE IF NOT EXISTS chunks (id INTEGER PRIMARY KEY, file INTEGER, locator, text);
CREATE INDEX IF NOT EXISTS chunks_by_file ON chunks (file);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (title, body, tokenize = ascii);
"""
_NOT_DAMAGE = ("BUSY", "LOCKED", "FULL", "READONLY", "CANTOPEN", "IOERR", "PERM", "NOMEM")
_SAVE_EVERY = 1.0  # seconds
_MAX_TERMS = 60


class File(NamedTuple):
    id: int
    location: bytes
    stamp: str
    name: str
    subject: str  # the name as plain words
    parts: int  # pages, slides or sheets with text; none if it could not be read
    columns: str  # one a line, if it is a table
    problem: str

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.location))


class Damaged(ToolError):
    """The index has been thrown away, and the next update builds it again."""


class Index:
    def __init__(self, folder: Path) -> None:
        self.file = folder / _FILE

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.file, timeout=60)) as db:
                db.executescript(f"PRAGMA secure_delete = ON; {_SCHEMA}")
                yield db
        except OSError as error:
            raise ToolError(f"The index of your files cannot be written: {error.strerror}.") from error
        except sqlite3.DatabaseError as error:
            if any(cause in getattr(error, "sqlite_errorname", "") for cause in _NOT_DAMAGE):
                raise ToolError(f"The index of your files cannot be used: {error}.") from error
            self.file.unlink(missing_ok=True)
            raise Damaged("The index of your files was damaged. Ask again, and it is rebuilt.") from error

    def update(
        self,
        roots: Sequence[Path],
        max_mb: int = MAX_FILE_MB,
        on_progress: Callable[[str, float], None] = lambda name, fraction: None,
    ) -> list[File]:
        """Read what is new or changed, drop what is gone, and return the files under `roots`."""
        roots = [root.expanduser().absolute() for root in roots]
        listed = list_files(roots)
        stamps = {os.fsencode(path): f"{stamp} {max_mb} {_READING}" for path, stamp in listed.items()}
        with self._open() as db:
            known = _files(db)
            gone = [path for path in known if path not in stamps and not os.path.exists(path)]  # noqa: PTH110
            _erase(db, gone)
            stale = [
                path for path, stamp in stamps.items() if path not in known or known[path].stamp != stamp
            ]
            read: list[tuple[bytes, str, Document]] = []
            saved = time.monotonic()
            try:
                for done, location in enumerate(stale):
                    path = Path(os.fsdecode(location))

                    def report(page: int, pages: int, done: int = done, name: str = clean(path.name)) -> None:
                        on_progress(name, (done + page / pages) / len(stale))

                    report(0, 1)
                    read.append((location, stamps[location], _read(path, max_mb, report)))
                    if time.monotonic() - saved > _SAVE_EVERY:
                        _save(db, read)
                        saved = time.monotonic()
            finally:  # what was read before Stop is kept
                _save(db, read)
            known = _files(db) if stale else known
        return [known[path] for path in stamps if path in known]

    def search(self, query: str, files: Sequence[File], limit: int) -> list[Source]:
        """The pieces of these files that match best, by BM25."""
        wanted = " OR ".join(f'"{term}"' for term in list(dict.fromkeys(terms(query)))[:_MAX_TERMS])
        if not wanted:
            return []
        with self._open() as db:
            best = db.execute(
                "SELECT chunks.id FROM words CROSS JOIN chunks ON chunks.id = words.rowid WHERE words MATCH ?"
                " AND file IN (SELECT value FROM json_each(?)) ORDER BY bm25(words, 4, 1) LIMIT ?",
                (wanted, json.dumps([file.id for file in files]), limit),
            ).fetchall()
            return [source for (chunk,) in best for source in _sources(db, "chunks.id", chunk, 1)]

    def contents(self, file: File, limit: int = -1) -> list[Source]:
        with self._open() as db:
            return _sources(db, "file", file.id, limit)


def forget(index_dir: Path, path: Path) -> None:
    """Take a file, or all the files of a folder, out of the index, so that none of its text stays on disk."""
    index, target = Index(index_dir), path.expanduser().absolute()
    if index.file.exists():
        try:
            with index._open() as db:
                _erase(
                    db, [file.location for file in _files(db).values() if file.path.is_relative_to(target)]
                )
        except Damaged:
            return  # it went with the rest of the index


def _files(db: sqlite3.Connection) -> dict[bytes, File]:
    rows = db.execute("SELECT id, path, stamp, name, subject, parts, columns, problem FROM files")
    files = {row[1]: File._make(row) for row in rows}
    kinds = tuple(File.__annotations__.values())
    if any(tuple(map(type, file)) != kinds for file in files.values()):
        raise sqlite3.DatabaseError("a row is garbled")  # SQLite reads zeroed bytes as NULL
    return files


def _sources(db: sqlite3.Connection, key: str, value: int, limit: int) -> list[Source]:
    rows = db.execute(
        "SELECT name, text, locator, about FROM chunks JOIN files ON files.id = file"
        f" WHERE {key} = ? ORDER BY chunks.id LIMIT ?",
        (value, limit),
    )
    found = []
    for name, text, locator, about in rows:
        title, published, doi, *authors = about.split("\n")
        links = (title,) if title else ()
        found.append(
            Source(
                name, "", text, locator, published, authors=tuple(authors), doi=doi, links=links, private=True
            )
        )
    return found


def _read(path: Path, max_mb: int, on_page: Callable[[int, int], None]) -> Document:
    try:
        document = read_file(path, max_mb=max_mb, on_page=on_page)
    except Unreadable as error:
        return Document(unread=str(error))
    document.unread = document.unread and f"{clean(path.name)}: {document.unread}."
    return document


def _save(db: sqlite3.Connection, read: list[tuple[bytes, str, Document]]) -> None:
    batch, read[:] = read[:], []
    with db:
        # This takes the write lock, so `forget` comes wholly before or after. Deletions between the
        # insertions would make FTS5 write a segment for each file.
        for location, _, _ in batch:
            _delete(db, location)
        for location, stamp, document in batch:
            path = Path(os.fsdecode(location))
            if not path.exists():
                continue
            about = "\n".join([document.title, document.published, document.doi, *document.authors])
            names = clean(path.name), plain(clean(path.stem))
            details = len(document.parts), "\n".join(document.columns), document.unread, about
            file = db.execute(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", (location, stamp, *names, *details)
            ).lastrowid
            title = " ".join(dict.fromkeys(terms(f"{names[1]} {document.title}")))
            for locator, text in document.parts.items():
                for piece in chunks(text):
                    chunk = db.execute("INSERT INTO chunks VALUES (NULL, ?, ?, ?)", (file, locator, piece))
                    db.execute(
                        "INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)",
                        (chunk.lastrowid, title, " ".join(terms(f"{locator} {piece}"))),
                    )


def _delete(db: sqlite3.Connection, location: bytes) -> None:
    own = "FROM chunks WHERE file = (SELECT id FROM files WHERE path = ?)"
    db.execute(f"DELETE FROM words WHERE rowid IN (SELECT id {own})", (location,))
    db.execute(f"DELETE {own}", (location,))
    db.execute("DELETE FROM files WHERE path = ?", (location,))


def _erase(db: sqlite3.Connection, locations: Sequence[bytes]) -> None:
    if locations:
        with db:
            for location in locations:
                _delete(db, location)
            db.execute("INSERT INTO words (words) VALUES ('optimize')")  # until merged, deleted words linger
