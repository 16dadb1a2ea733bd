"""The text that searches look through loses its accents."""

import sqlalchemy as sa
from alembic import op

from question_answering.history.schema import searchable

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    connection = op.get_bind()
    for name in ("conversations", "turns"):
        table = sa.table(name, sa.column("id"), sa.column("searchable"))
        page = sa.select(table).order_by(table.c.id).limit(500)
        rows = connection.execute(page).all()
        while rows:
            for row_id, text in rows:
                if (
                    isinstance(text, str) and (plain := searchable(text)) != text
                ):  # a damaged one may be bytes
                    connection.execute(table.update().where(table.c.id == row_id).values(searchable=plain))
            rows = connection.execute(page.where(table.c.id > rows[-1].id)).all()
