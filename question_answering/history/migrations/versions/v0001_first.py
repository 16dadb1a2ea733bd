"""Conversations, turns, events and files."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(**types: sa.types.TypeEngine) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def upgrade() -> None:
    text, time, integer, big = sa.Text(), sa.DateTime(), sa.Integer(), sa.BigInteger()
    op.create_table(
        "conversations",
        sa.Column("id", text, primary_key=True),
        *_required(owner=text, title=text, searchable=text, created=time, updated=time),
        *_required(summary=text, summary_through=integer),
    )
    op.create_table(
        "turns",
        sa.Column("id", integer, primary_key=True),
        *_required(conversation=text, question=text, asked=time, state=text, process=text),
        *_required(heartbeat=big, stop_asked=sa.Boolean(), error=text, searchable=text),
        sa.Column("result", sa.JSON),
        sa.ForeignKeyConstraint(["conversation"], ["conversations.id"], ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "events",
        sa.Column("id", big.with_variant(integer, "sqlite"), primary_key=True),
        *_required(turn=integer, kind=text, data=sa.JSON()),
        sa.ForeignKeyConstraint(["turn"], ["turns.id"], ondelete="CASCADE"),
    )
    op.create_table(
        "files",
        sa.Column("id", text, primary_key=True),
        *_required(owner=text, name=text, size=big, added=time),
        sa.Column("expires", time),
        *_required(title=text, authors=sa.JSON(), year=text, doi=text),
        sa.Column("content", sa.LargeBinary),
    )
    op.create_index("conversations_by_owner", "conversations", ["owner", "updated"])
    op.create_index("turns_by_conversation", "turns", ["conversation", "id"])
    op.create_index("events_by_turn", "events", ["turn", "id"])
    op.create_index("files_by_owner", "files", ["owner"])
