"""The full-text index of the user's files: one SQLite file, which can always be built again.

SQLite does not notice a changed byte inside a value. So each piece of text has a checksum, tested when it is read, and
the rest has one, the seal, tested before each question. Vectors have none, as they only suggest what to read.
"""

import json
import os
import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from question_answering.errors import ToolError, Unreadable
from question_answering.evidence.source import Source
from question_answering.evidence.words import plain, terms
from question_answering.files.folders import chunks, distinct_names, list_files
from question_answering.files.readers import MAX_FILE_MB, PICTURES, Document, ocr, read_file
from question_answering.files.readers.decoding import named_encoding, own_encodings
from question_answering.files.readers.text import clean
from question_answering.messages import translate_finished
from question_answering.run import current_run
from question_answering.settings import load_settings

_FILE = "documents-1.sqlite"  # one with another schema fails its seal, and is rebuilt
_READING = 7  # change it when the readers or `terms` do, and every file is read again
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE,
    stamp, name, subject, parts, columns, problem, about);
CREATE TABLE IF NOT EXISTS chunks (id INTEGER PRIMARY KEY, file INTEGER, locator, text, checksum);
CREATE INDEX IF NOT EXISTS chunks_by_file ON chunks (file);
CREATE TABLE IF NOT EXISTS meanings (chunk INTEGER PRIMARY KEY, vectors);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (title, body, tokenize = ascii);
"""
_SEALED = (
    "name, sql FROM sqlite_master",
    "* FROM files",
    "file, id FROM chunks INDEXED BY chunks_by_file",
    *(f"* FROM words_{part}" for part in ("data", "idx", "docsize")),
)
_NOT_DAMAGE = ("BUSY", "LOCKED", "FULL", "READONLY", "CANTOPEN", "IOERR", "PERM", "NOMEM")
_SAVE_EVERY = 1.0  # seconds
_BYTES_A_SECOND = 50 * 2**20  # each save seals the whole index, so a larger one is saved less often
_MAX_TERMS = 60
_OF_FILES = "FROM chunks WHERE file IN (SELECT value FROM json_each(?))"


class File(NamedTuple):
    id: int
    location: bytes
    stamp: str
    name: str  # with its folder, if another file has the same: "2024/lease.pdf"
    subject: str  # the name as plain words
    parts: int  # pages, slides or sheets with text; none if it could not be read
    columns: str  # one a line, if it is a table
    problem: str  # why it was not read, or what may be missing or wrong in it; one note a line
    title: str = ""  # these three are what the document says of itself, where it does
    authors: tuple[str, ...] = ()
    year: str = ""

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.location))


class Damaged(ToolError):
    """The index has been thrown away, and the next update builds it again."""


class Index:
    def __init__(self, folder: Path) -> None:
        self.file = folder / _FILE

    @contextmanager
    def _open(self, *, create: bool = True) -> Iterator[sqlite3.Connection]:
        try:
            if create:
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            address = f"{self.file.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
            with closing(sqlite3.connect(address, timeout=60, uri=True)) as db:
                db.executescript(f"PRAGMA secure_delete = ON; {_SCHEMA}")
                yield db
        except OSError as error:
            raise ToolError(f"The index of your files cannot be written: {error.strerror}.") from error
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # its message may quote the damage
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
            ocr_languages, chosen = cache(ocr.languages), load_settings().encoding
            preferred = named_encoding() or own_encodings()

            def stamp(location: bytes, problem: str) -> str:
                """A file is read again when OCR is installed, or another encoding is preferred or chosen."""
                if os.fsdecode(location).lower().endswith((".pdf", *PICTURES)):
                    return stamps[location] + (f" {ocr_languages()}" if problem else "")
                return f"{stamps[location]} {chosen} {preferred if problem else ''}"

            stale = [
                path
                for path in stamps
                if path not in known or known[path].stamp != stamp(path, known[path].problem)
            ]
            read: list[tuple[bytes, str, Document]] = []
            saved = time.monotonic()
            try:
                for done, location in enumerate(stale):
                    path = Path(os.fsdecode(location))

                    def report(page: int, pages: int, done: int = done, name: str = clean(path.name)) -> None:
                        on_progress(name, (done + page / pages) / len(stale))

                    report(0, 1)
                    document, passing = _read(path, max_mb, report)
                    read.append((location, stamp(location, document.unread) + " retry" * passing, document))
                    if time.monotonic() - saved > _SAVE_EVERY + self.file.stat().st_size / _BYTES_A_SECOND:
                        _save(db, read)
                        saved = time.monotonic()
            finally:  # what was read before Stop is kept
                _save(db, read)
            known = _files(db) if stale else known
        return _as_shown([known[path] for path in stamps if path in known], roots)

    def search(self, query: str, files: Sequence[File], limit: int) -> list[Source]:
        """The pieces of these files that match best, by BM25."""
        wanted = " OR ".join(f'"{term}"' for term in list(dict.fromkeys(terms(query)))[:_MAX_TERMS])
        if not wanted:
            return []
        with self._open() as db:
            db.execute("BEGIN")
            best = db.execute(
                f"SELECT rowid FROM words WHERE words MATCH ? AND +rowid IN (SELECT id {_OF_FILES})"
                " ORDER BY bm25(words, 4, 1) LIMIT ?",
                (wanted, _ids(files), limit),
            ).fetchall()
            names = {file.id: file.name for file in files}
            found = [source for (chunk,) in best for source in _sources(db, "chunks.id", chunk, 1, names)]
            if len(found) < len(best):
                raise sqlite3.DatabaseError("a piece of text is lost")
            return found

    def contents(self, file: File, limit: int = -1) -> list[Source]:
        with self._open() as db:
            return _sources(db, "file", file.id, limit, {file.id: file.name})

    # These four may run long after the question, and must not bring back an index that has been deleted.
    def pieces(self, ids: Iterable[int], files: Sequence[File]) -> dict[int, Source]:
        """Those that are still there, and still belong to these files."""
        names = {file.id: file.name for file in files}
        with self._open(create=False) as db:
            return {id: source for id in ids for source in _sources(db, "chunks.id", id, 1, names)}

    def without_meaning(self, files: Sequence[File]) -> tuple[list[int], int]:
        """The pieces that have no vectors yet, and the number of all."""
        with self._open(create=False) as db:
            pieces = [id for (id,) in db.execute(f"SELECT id {_OF_FILES}", (_ids(files),))]
            embedded = {id for (id,) in db.execute("SELECT chunk FROM meanings")}
        return [id for id in pieces if id not in embedded], len(pieces)

    def keep_meanings(self, made: Sequence[tuple[int, str, bytes]]) -> None:
        """Each is a piece's id, text and vectors. The piece may have been deleted or replaced meanwhile."""
        with self._open(create=False) as db, db:
            db.executemany(
                "REPLACE INTO meanings SELECT id, ? FROM chunks WHERE id = ? AND text = ?",
                [(vectors, id, text) for id, text, vectors in made],
            )

    def meanings(self, files: Sequence[File]) -> Iterator[tuple[int, object]]:
        with self._open(create=False) as db:
            yield from db.execute(
                f"SELECT * FROM meanings WHERE chunk IN (SELECT id {_OF_FILES})", (_ids(files),)
            )


def _ids(files: Sequence[File]) -> str:
    return json.dumps([file.id for file in files])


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
    """Every use of the index starts here, so damage is found before a write could seal it in."""
    with db:
        db.execute("BEGIN")
        rows = db.execute(
            "SELECT id, path, stamp, name, subject, parts, columns, problem, about FROM files"
        ).fetchall()
        (seal,) = db.execute("PRAGMA user_version").fetchone()
        if (rows or seal) and seal != _seal(db):
            raise sqlite3.DatabaseError("the seal is broken")
    files = {}
    for *fields, about in rows:
        title, published, _, *authors = about.split("\n")
        files[fields[1]] = File._make([*fields, title, tuple(authors), published[:4]])
    return files


def _as_shown(files: list[File], roots: Sequence[Path]) -> list[File]:
    """With names that differ, and notes in the language of the request."""
    counts, language = Counter(file.name for file in files), current_run().language
    names = distinct_names([file.path for file in files if counts[file.name] > 1], roots)
    for place, file in enumerate(files):
        if file.problem or counts[file.name] > 1:
            name = names.get(file.path, file.name)
            notes = (note.removeprefix(file.name) for note in file.problem.splitlines())
            problem = "\n".join(_note(name, rest, language) for rest in notes)
            files[place] = file._replace(name=name, problem=problem)
    return files


def _note(name: str, rest: str, language: str) -> str:
    if rest.startswith(": "):
        return f"{name}: {translate_finished(rest[2:], language)}"
    return translate_finished(name + rest, language)


def _checksum(values: Iterable[object]) -> int:
    total = 0
    for value in values:
        total = zlib.crc32(value if isinstance(value, bytes) else f"{value}\0".encode(), total)
    return total >> 1  # user_version is signed


def _seal(db: sqlite3.Connection) -> int:
    return _checksum(value for part in _SEALED for row in db.execute(f"SELECT {part}") for value in row)


@contextmanager
def _writing(db: sqlite3.Connection) -> Iterator[None]:
    with db:
        db.execute("BEGIN IMMEDIATE")  # so `forget` comes wholly before or after
        yield
        db.execute("SAVEPOINT written")  # FTS5 now writes what it held back
        db.execute(f"PRAGMA user_version = {_seal(db)}")


def _sources(db: sqlite3.Connection, key: str, value: int, limit: int, names: dict[int, str]) -> list[Source]:
    rows = db.execute(
        "SELECT file, name, text, locator, about, checksum FROM chunks JOIN files ON files.id = file"
        f" WHERE {key} = ? ORDER BY chunks.id LIMIT ?",
        (value, limit),
    )
    found = []
    for file, name, text, locator, about, checksum in rows:
        if checksum != _checksum([name, locator, text]):
            raise sqlite3.DatabaseError("a piece of text has changed")
        if file not in names:
            continue
        title, published, doi, *authors = about.split("\n")
        links = (title,) if title else ()
        found.append(
            Source(
                names[file],
                "",
                text,
                locator,
                published,
                authors=tuple(authors),
                doi=doi,
                links=links,
                private=True,
            )
        )
    return found


def _read(path: Path, max_mb: int, on_page: Callable[[int, int], None]) -> tuple[Document, bool]:
    """Also tells whether a failure may pass: a file that another program has locked may soon be free."""
    try:
        document = read_file(path, max_mb=max_mb, on_page=on_page)
    except Unreadable as error:
        return Document(unread=str(error)), isinstance(error.__context__, OSError)
    document.unread = "\n".join(f"{clean(path.name)}: {note}." for note in document.unread.splitlines())
    return document, False


def _save(db: sqlite3.Connection, read: list[tuple[bytes, str, Document]]) -> None:
    batch, read[:] = read[:], []
    if not batch:
        return
    with _writing(db):
        # Deletions between the insertions would make FTS5 write a segment for each file.
        for location, _, _ in batch:
            _delete(db, location)
        for location, stamp, document in batch:
            path = Path(os.fsdecode(location))
            if not path.exists():
                continue
            about = "\n".join(
                map(clean, [document.title, document.published, document.doi, *document.authors])
            )
            names = clean(path.name), plain(clean(path.stem))
            details = len(document.parts), "\n".join(document.columns), document.unread, about
            file = db.execute(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", (location, stamp, *names, *details)
            ).lastrowid
            title = " ".join(dict.fromkeys(terms(f"{names[1]} {document.title}")))
            for locator, text in document.parts.items():
                for piece in chunks(text):
                    row = file, locator, piece, _checksum([names[0], locator, piece])
                    chunk = db.execute("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?)", row)
                    db.execute(
                        "INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)",
                        (chunk.lastrowid, title, " ".join(terms(f"{locator} {piece}"))),
                    )


def _delete(db: sqlite3.Connection, location: bytes) -> None:
    own = "FROM chunks WHERE file = (SELECT id FROM files WHERE path = ?)"
    db.execute(f"DELETE FROM words WHERE rowid IN (SELECT id {own})", (location,))
    db.execute(f"DELETE FROM meanings WHERE chunk IN (SELECT id {own})", (location,))
    db.execute(f"DELETE {own}", (location,))
    db.execute("DELETE FROM files WHERE path = ?", (location,))


def _erase(db: sqlite3.Connection, locations: Sequence[bytes]) -> None:
    if locations:
        with _writing(db):
            for location in locations:
                _delete(db, location)
            db.execute("INSERT INTO words (words) VALUES ('optimize')")  # until merged, deleted words linger
