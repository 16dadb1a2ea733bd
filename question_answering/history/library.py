"""Uploaded files, which outlast conversations, and the folder that holds what is one owner's."""

import hashlib
import re
import shutil
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from question_answering.errors import InputError
from question_answering.history.database import Database, NotFound, clear_errors, private_folder
from question_answering.history.records import LOCAL_OWNER, File
from question_answering.history.schema import files
from question_answering.settings import Settings

_MB = 1024 * 1024
_FILE = sa.select(*(files.c[field.name] for field in fields(File) if field.name in files.c))


class Library:
    """The database says which files exist. The disk follows it: see `paths` and `tidy`."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._owners = private_folder(settings.data_dir / "owners")
        self._lock = FileLock(settings.data_dir / "uploads.lock")  # other processes may share the folder

    def files(self, owner: str) -> list[File]:
        """Oldest first. One that has been replaced is listed as "name (v1)"."""
        listed, versions = [], Counter[str]()
        for file in self._stored(owner):
            versions[file.name] += 1
            path = Path(file.name)
            older = f"{path.stem} (v{versions[file.name]}){path.suffix}"
            listed.append(replace(file, name=older) if file.replaced else file)
        return listed

    def add(self, owner: str, name: str, content: bytes) -> File:
        """The last upload of a name is the one that is searched. The same file again also mends a lost copy."""
        name, settings = _safe_name(name), self._settings
        if not content:
            raise InputError(f"{name} is empty.")
        if len(content) > settings.max_file_mb * _MB:
            raise InputError(f"{name} is larger than {settings.max_file_mb} MB, the limit for one file.")
        file_id = _digest(f"{owner}\n{name}\n{hashlib.sha256(content).hexdigest()}")
        path = self._path(owner, file_id, name)
        with clear_errors(), self._lock:
            now = datetime.now(UTC)
            expires = None if settings.personal else now + timedelta(hours=settings.upload_expiry_hours)
            row = {"name": name, "added": now, "expires": expires}
            self._database.change(files.delete().where(files.c.id == file_id, ~_current()))
            mine = self._stored(owner)
            if known := next((file for file in mine if file.id == file_id), None):
                if not _is_whole(path, known):
                    _write(path, content)
                if known.replaced or known.name != name:
                    self._database.change(files.update().where(files.c.id == file_id).values(row))
            else:
                self._check_quota(name, len(content), sum(file.size for file in mine))
                self._insert(path, content, row | {"id": file_id, "owner": owner, "size": len(content)})
            return next(file for file in self.files(owner) if file.id == file_id)

    def paths(self, owner: str) -> list[Path]:
        """The files to search, on this disk: fetched first if another copy of the app received them."""
        found = []
        with clear_errors():
            for file in self._stored(owner):
                path = self._path(owner, file.id, file.name)
                if not file.replaced and (_is_whole(path, file) or self._fetch(file, path)):
                    found.append(path)
        return found

    def delete(self, owner: str, file_id: str) -> None:
        with clear_errors(), self._lock:
            if not self._database.change(files.delete().where(files.c.owner == owner, files.c.id == file_id)):
                raise NotFound("There is no such file. It may have expired.")
            self._remove(self.folder(owner) / "files" / file_id)
        self._database.wipe()

    def forget(self, owner: str) -> None:
        with clear_errors(), self._lock:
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

    def _stored(self, owner: str) -> list[File]:
        rows = self._database.rows(_FILE.where(files.c.owner == owner, _current()).order_by(files.c.added))
        newest = {row.name: row.id for row in rows}
        return [
            replace(File(*row), authors=tuple(row.authors), replaced=row.id != newest[row.name])
            for row in rows
        ]

    def _insert(self, path: Path, content: bytes, row: dict[str, Any]) -> None:
        from question_answering.files.readers import describe

        try:
            _write(path, content)
            about = describe(path)
            row |= {
                "title": about.title,
                "authors": about.authors,
                "doi": about.doi,
                "year": str(about.year or ""),
            }
            row["content"] = content if self._settings.database_url else None
            with suppress(NotFound):  # the id is taken: a copy on another machine got the same file just now
                self._database.change(files.insert().values(row))
        except BaseException:
            shutil.rmtree(path.parent, ignore_errors=True)
            raise

    def _fetch(self, file: File, path: Path) -> bool:
        with self._lock:
            rows = self._database.rows(sa.select(files.c.content).where(files.c.id == file.id))
            if rows and rows[0].content and not _is_whole(path, file):
                _write(path, rows[0].content)
            return _is_whole(path, file)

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
