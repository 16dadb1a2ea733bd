"""How much history visitors may keep. Call these inside the transaction that adds to it."""

import sqlalchemy as sa

from question_answering.errors import InputError
from question_answering.history.records import KEY_OWNER, LOCAL_OWNER
from question_answering.history.schema import conversations, events, turns
from question_answering.settings import Settings

_MB = 2**20
_ROW = 200  # so that empty rows count too


def check_own_room(connection: sa.Connection, owner: str, settings: Settings) -> None:
    if (
        _is_visitor(owner, settings)
        and _size(connection, conversations.c.owner == owner) > settings.history_quota_mb * _MB
    ):
        raise InputError(
            f"Your {settings.history_quota_mb} MB of history are full. Export and delete some conversations."
        )


def check_shared_room(connection: sa.Connection, owner: str, settings: Settings) -> None:
    """For imports: anyone can become a new visitor, and unlike a question, an import costs no time."""
    everyone = conversations.c.owner.not_in((LOCAL_OWNER, KEY_OWNER))
    if _is_visitor(owner, settings) and _size(connection, everyone) > settings.total_history_quota_mb * _MB:
        raise InputError("This server has no room for imported conversations. Tell whoever runs it.")


def _is_visitor(owner: str, settings: Settings) -> bool:
    return not settings.personal and owner not in (LOCAL_OWNER, KEY_OWNER)


def _size(connection: sa.Connection, whose: sa.ColumnElement[bool]) -> int:
    """In characters, which both databases can count."""
    total = 0
    for tables, columns in (
        (conversations, conversations.c["title", "summary"]),
        (conversations.join(turns), turns.c["question", "searchable", "error", "result"]),
        (conversations.join(turns).join(events), [events.c.data]),
    ):
        lengths = (sa.func.coalesce(sa.func.length(sa.cast(column, sa.Text)), 0) for column in columns)
        size = sa.func.sum(sum(lengths, sa.literal(_ROW)))
        total += connection.scalar(sa.select(size).select_from(tables).where(whose)) or 0
    return total
