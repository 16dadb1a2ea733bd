"""The connection to SQLite or PostgreSQL: opening, migrating, wiping, and saying what went wrong."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import sqlalchemy as sa
from filelock import FileLock

from question_answering.errors import InputError, QAError
from question_answering.history.schema import REVISION, storable
from question_answering.settings import Settings, extra_advice

_MIGRATION_LOCK = 0x5141  # any number that all copies agree on

_MAKE_ROOM = "Free some disk space, or set QA_DATA_DIR to a folder that can be written."
_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")
_IN_USE = "Another program has the history open. Close it."
_DAMAGED = (
    "The history is damaged here, and has been left as it is. Export what still opens. "
    "Move history.sqlite3 out of the data folder to start a new one."
)


class StorageError(QAError):
    """History cannot be read or saved."""


class NotFound(InputError):
    """No such conversation, turn or file. Another owner's gets the same reply."""


@contextmanager
def clear_errors() -> Iterator[None]:
    """Visitors read these messages too, so they hold no path, address or password."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"The data folder cannot be used: {error.strerror}. {_MAKE_ROOM}") from error
    except UnicodeDecodeError as error:  # SQLite's own message quotes bytes that are no text
        raise StorageError(_DAMAGED) from error
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        cause = getattr(error, "orig", error)
        if isinstance(error, sa.exc.IntegrityError):  # only a foreign key can fail
            raise NotFound("This conversation has been deleted.") from None
        if isinstance(cause, sqlite3.Error):
            code = getattr(cause, "sqlite_errorname", "")
            if code.startswith(_DISK_FAULTS):
                raise StorageError(f"History cannot be saved or read: {cause}. {_MAKE_ROOM}") from error
            # SQLite's words for damage may quote a row, which may be another owner's.
            raise StorageError(_IN_USE if code.startswith("SQLITE_BUSY") else _DAMAGED) from error
        reason = (
            f"refused ({type(cause).__name__})" if getattr(cause, "sqlstate", None) else "cannot be reached"
        )
        raise StorageError(f"The history database {reason}. Check it, and QA_DATABASE_URL.") from error


def private_folder(folder: Path) -> Path:
    """The data folder may have been made by someone else, so what holds a user's text guards itself."""
    with clear_errors():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def writable_folder(folder: Path) -> Path:
    """For work that would find out too late, or take the failure for a tool's."""
    with clear_errors():
        TemporaryFile(dir=private_folder(folder)).close()
    return folder


class Database:
    def __init__(self, settings: Settings) -> None:
        with clear_errors():
            private_folder(settings.data_dir)
            self._engine = _engine(settings)
            self._sqlite = self._engine.dialect.name == "sqlite"
            try:
                with FileLock(settings.data_dir / "migration.lock"):
                    self._migrate()
            except BaseException:
                self.close()  # Windows would not let the user move a damaged file that is still open
                raise

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[sa.Connection]:
        """What is `durable` survives a power cut, at the cost of waiting for the disk."""
        with clear_errors(), self._engine.begin() as connection:
            if self._sqlite:
                connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
            yield connection

    def rows(self, query: sa.Select) -> list[sa.Row]:
        with clear_errors(), self._engine.connect() as connection:
            try:
                return list(connection.execute(query))
            except (ValueError, TypeError) as error:  # a time or JSON that does not parse
                raise StorageError(_DAMAGED) from error

    def change(self, statement: sa.Executable) -> int:
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    def wipe(self) -> None:
        """Clear SQLite's files of deleted rows. `secure_delete` alone misses copies left by moved rows."""
        if not self._sqlite:
            return
        try:
            with self.transaction() as connection:
                connection.exec_driver_sql("VACUUM")
                deadline = time.monotonic() + 10
                # SQLite waits for readers and writers by itself, but not for another checkpoint.
                while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    if time.monotonic() > deadline:
                        raise StorageError(_IN_USE)
                    time.sleep(0.02)
        except StorageError as error:
            raise StorageError(
                f"Deleted, but traces may stay on disk until the next deletion. {error}"
            ) from error

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self._engine.begin() as connection:
            if self._sqlite:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # so that a crash leaves no half schema
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            version = sa.text("SELECT version_num FROM alembic_version")
            found = (
                connection.scalar(version) if sa.inspect(connection).has_table("alembic_version") else None
            )
            if found and found > REVISION:
                raise StorageError("This history was written by a newer version of the app. Update the app.")
            if found != REVISION:
                from alembic import command, config  # slow to import, and seldom needed

                setup = config.Config(attributes={"connection": connection})
                setup.set_main_option("script_location", f"{__package__}:migrations")
                command.upgrade(setup, "head")


def _engine(settings: Settings) -> sa.Engine:
    url = _url(settings)
    common = {
        "hide_parameters": True,
        "json_serializer": lambda data: storable(json.dumps(data, ensure_ascii=False)),
    }
    if url.get_backend_name() == "sqlite":
        Path(url.database or "").touch(mode=0o600)
        engine = sa.create_engine(url, connect_args={"timeout": 30}, **common)
        sa.event.listen(engine, "connect", _configure_sqlite)
        return engine
    try:
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 5},
            pool_pre_ping=True,
            **common,
        )
    except ImportError:
        raise InputError(f"PostgreSQL is not set up. {extra_advice('postgres')}") from None


def _url(settings: Settings) -> sa.URL:
    if not settings.database_url:
        return sa.URL.create("sqlite", database=str(settings.data_dir / "history.sqlite3"))
    wrong = InputError(
        "QA_DATABASE_URL must look like postgresql://user:password@host/name or sqlite:///file."
    )
    try:
        url = sa.make_url(settings.database_url.get_secret_value())
    except (sa.exc.ArgumentError, ValueError):
        raise wrong from None
    known = url.get_backend_name() in ("sqlite", "postgres", "postgresql")
    if not known or url.database in (None, ":memory:"):
        raise wrong
    return url


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("foreign_keys=ON", "secure_delete=ON", "temp_store=MEMORY"):
        connection.execute(f"PRAGMA {pragma}")
    # One damaged byte would otherwise fail every query that meets its row.
    connection.text_factory = partial(str, encoding="utf-8", errors="replace")
