"""Uploaded files, which outlast conversations, and the folder that holds what is one owner's."""

import hashlib
import re
import shutil
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import sqlalchemy as sa

from question_answering.errors import InputError
from question_answering.history.database import Database, NotFound, clear_errors, private_folder
from question_answering.history.records import LOCAL_OWNER, File
from question_answering.history.schema import files
from question_answering.settings import Settings

_MB = 1024 * 1024
_FILE = sa.select(*(files.c[field.name] for field in fields(File)))


class Library:
    """The database says which files exist. The disk follows it: see `paths` and `tidy`."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._owners = private_folder(settings.data_dir / "owners")
        self._lock = threading.RLock()

    def files(self, owner: str) -> list[File]:
        rows = self._database.rows(_FILE.where(files.c.owner == owner, _current()).order_by(files.c.added))
        return [replace(File(*row), authors=tuple(row.authors)) for row in rows]

    def add(self, owner: str, name: str, content: bytes) -> File:
        """The same file again only mends a lost copy. Another with the same name becomes "name (2)"."""
        from question_answering.files.readers import describe

        name, settings, now = _safe_name(name), self._settings, datetime.now(UTC)
        if not content:
            raise InputError(f"{name} is empty.")
        if len(content) > settings.max_file_mb * _MB:
            raise InputError(f"{name} is larger than {settings.max_file_mb} MB, the limit for one file.")
        file_id = _digest(f"{owner}\n{name}\n{hashlib.sha256(content).hexdigest()}")
        expires = None if settings.personal else now + timedelta(hours=settings.upload_expiry_hours)
        with self._lock, clear_errors():
            self._database.change(files.delete().where(files.c.id == file_id, ~_current()))
            mine = self.files(owner)
            for file in mine:
                if file.id == file_id:
                    if not _is_whole(path := self._path(owner, file_id, file.name), file):
                        _write(path, content)
                    return file
            self._check_quota(name, len(content), sum(file.size for file in mine))
            name = _unused_name(name, {file.name for file in mine})
            with self._writing(self._path(owner, file_id, name), content) as path:
                about = describe(path)
                row = {"id": file_id, "owner": owner, "name": name, "size": len(content), "added": now}
                row |= {"title": about.title, "authors": about.authors, "doi": about.doi}
                row |= {"year": str(about.year or ""), "expires": expires}
                self._database.change(
                    files.insert().values(content=content if settings.database_url else None, **row)
                )
            return next(file for file in self.files(owner) if file.id == file_id)

    def paths(self, owner: str) -> list[Path]:
        """The owner's files on this disk, fetched first if another copy of the app received them."""
        found = []
        with self._lock, clear_errors():
            for file in self.files(owner):
                path = self._path(owner, file.id, file.name)
                if not _is_whole(path, file):
                    rows = self._database.rows(sa.select(files.c.content).where(files.c.id == file.id))
                    if not (rows and rows[0].content):
                        continue
                    _write(path, rows[0].content)
                found.append(path)
        return found

    def delete(self, owner: str, file_id: str) -> None:
        with self._lock, clear_errors():
            if not self._database.change(files.delete().where(files.c.owner == owner, files.c.id == file_id)):
                raise NotFound("There is no such file. It may have expired.")
            self._remove(self.folder(owner) / "files" / file_id)
        self._database.wipe()

    def forget(self, owner: str) -> None:
        with self._lock, clear_errors():
            self._database.change(files.delete().where(files.c.owner == owner))
            remove_folder(self.folder(owner))

    def tidy(self) -> None:
        """Delete what has expired, and this disk's copies of what another copy of the app deleted.

        One person's files are left alone: a new or different database does not list them either.
        """
        with clear_errors():
            if self._database.change(files.delete().where(~_current())):
                self._database.wipe()
            kept = {row.id for row in self._database.rows(sa.select(files.c.id))}
            settled = datetime.now(UTC).timestamp() - 60  # a newer one may be an upload in progress
            for folder in {*self._owners.glob("*/files/*")} - {*self.folder(LOCAL_OWNER).glob("files/*")}:
                if folder.name not in kept and folder.stat().st_mtime < settled:
                    self._remove(folder)

    def folder(self, owner: str) -> Path:
        return self._owners / _digest(owner)

    def index_dir(self, owner: str) -> Path:
        return self.folder(owner) / "index"

    def workspaces(self, owner: str) -> Path:
        return self.folder(owner) / "workspaces"

    def workspace(self, owner: str, conversation_id: str) -> Path:
        return self.workspaces(owner) / _digest(conversation_id)

    def _path(self, owner: str, file_id: str, name: str) -> Path:
        return self.folder(owner) / "files" / file_id / name

    @contextmanager
    def _writing(self, path: Path, content: bytes) -> Iterator[Path]:
        try:
            _write(path, content)
            yield path
        except BaseException:
            shutil.rmtree(path.parent, ignore_errors=True)
            raise

    def _remove(self, folder: Path) -> None:
        from question_answering.files.index import forget

        for path in folder.glob("*"):
            forget(folder.parent.parent / "index", path)
        remove_folder(folder)

    def _check_quota(self, name: str, size: int, used: int) -> None:
        settings = self._settings
        if settings.personal:
            return
        if used + size > settings.upload_quota_mb * _MB:
            raise InputError(
                f"{name} does not fit in your {settings.upload_quota_mb} MB of uploads. "
                "Delete a file, or choose a smaller one."
            )
        total = self._database.rows(sa.select(sa.func.sum(files.c.size)).where(_current()))[0][0] or 0
        if total + size > settings.total_upload_quota_mb * _MB:
            raise InputError(
                "This server has no room for more uploads. Try again when older ones have expired."
            )


def largest_upload_mb(settings: Settings) -> int:
    return settings.max_file_mb if settings.personal else min(settings.max_file_mb, settings.upload_quota_mb)


def remove_folder(folder: Path) -> None:
    with clear_errors(), suppress(FileNotFoundError):
        shutil.rmtree(folder)


def _current() -> sa.ColumnElement[bool]:
    return files.c.expires.is_(None) | (files.c.expires > datetime.now(UTC))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _is_whole(path: Path, file: File) -> bool:
    return path.exists() and path.stat().st_size == file.size


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _safe_name(name: str) -> str:
    """One file name that every system can hold. macOS sends Korean names letter by letter."""
    name = unicodedata.normalize("NFC", re.split(r"[/\\]", name)[-1])
    path = Path(re.sub(r'[\x00-\x1f<>:"|?*\ud800-\udfff]', "_", name).strip(" .") or "file")
    return path.stem.encode()[:180].decode(errors="ignore") + path.suffix[:12]


def _unused_name(name: str, taken: set[str]) -> str:
    path, number = Path(name), 1
    while name in taken:
        number += 1
        name = f"{path.stem} ({number}){path.suffix}"
    return name
