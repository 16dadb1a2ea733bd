"""The tables. A change here needs a migration in `migrations/versions`, and its name in `REVISION`."""

import re
import unicodedata
from datetime import UTC, datetime

import sqlalchemy as sa

REVISION = "0002"
_BARE = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("øłđı", "oldi")


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8."""
    return re.sub("[\x00\ud800-\udfff]", "\ufffd", text)


def searchable(text: str) -> str:
    """Without case or accents, so that "maori" finds "Māori". Hangul and kana stay whole."""
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
    return unicodedata.normalize("NFC", letters.translate(_BARE))


class _Text(sa.TypeDecorator[str]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and storable(value)


class _Time(sa.TypeDecorator[datetime]):
    """SQLite keeps no time zone, so both databases hold bare UTC."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = sa.MetaData()

conversations = sa.Table(
    "conversations",
    metadata,
    sa.Column("id", _Text, primary_key=True),
    sa.Column("owner", _Text, nullable=False),
    sa.Column("title", _Text, nullable=False),
    sa.Column("searchable", _Text, nullable=False),
    sa.Column("created", _Time, nullable=False),
    sa.Column("updated", _Time, nullable=False),
    sa.Column("summary", _Text, nullable=False, default=""),
    sa.Column("summary_through", sa.Integer, nullable=False, default=0),
    sa.Index("conversations_by_owner", "owner", "updated"),
)

turns = sa.Table(
    "turns",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("conversation", _Text, sa.ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False),
    sa.Column("question", _Text, nullable=False),
    sa.Column("asked", _Time, nullable=False),
    sa.Column("state", _Text, nullable=False),
    sa.Column("process", _Text, nullable=False, default=""),
    sa.Column("heartbeat", sa.BigInteger, nullable=False, default=0),
    sa.Column("stop_asked", sa.Boolean, nullable=False, default=False),
    sa.Column("error", _Text, nullable=False, default=""),
    sa.Column("searchable", _Text, nullable=False),
    sa.Column("result", sa.JSON(none_as_null=True)),
    sa.Index("turns_by_conversation", "conversation", "id"),
    sqlite_autoincrement=True,  # or a deleted turn's id could go to another owner while it still runs
)

events = sa.Table(
    "events",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("turn", sa.Integer, sa.ForeignKey("turns.id", ondelete="CASCADE"), nullable=False),
    sa.Column("kind", _Text, nullable=False),
    sa.Column("data", sa.JSON, nullable=False),
    sa.Index("events_by_turn", "turn", "id"),
)

files = sa.Table(
    "files",
    metadata,
    sa.Column("id", _Text, primary_key=True),
    sa.Column("owner", _Text, nullable=False),
    sa.Column("name", _Text, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("added", _Time, nullable=False),
    sa.Column("expires", _Time),
    sa.Column("title", _Text, nullable=False),
    sa.Column("authors", sa.JSON, nullable=False),
    sa.Column("year", _Text, nullable=False),
    sa.Column("doi", _Text, nullable=False),
    sa.Column("content", sa.LargeBinary),  # only in an outside database, for the other copies of the app
    sa.Index("files_by_owner", "owner"),
)
