"""CSV files and workbooks as tables, however they were saved."""

from question_answering.files.readers import delimited, workbooks
from question_answering.files.readers.sheet_layout import SAMPLE, Table
from question_answering.files.readers.text import Document, join_lines, row_line

__all__ = ["Table", "read", "tables"]

SEARCHED_ROWS = 50_000  # of each table; calculations use every row


def read(data: bytes, kind: str, *, opening: bool) -> Document:
    document = Document()
    for table in tables(data, kind, SAMPLE if opening else SEARCHED_ROWS + SAMPLE):
        rows = [row_line(table.header, row) for row in table.rows[:SEARCHED_ROWS] + table.totals]
        document.parts[table.locator] = join_lines([*table.remarks, *(rows or ["; ".join(table.header)])])
        document.columns += tuple(table.header)
        if len(table.rows) > SEARCHED_ROWS:
            document.unread = f"only the first {SEARCHED_ROWS:,} rows are searched; calculations use them all"
    return document


def tables(data: bytes, kind: str, max_rows: int | None = None) -> list[Table]:
    return delimited.tables(data, max_rows) if kind == "csv" else workbooks.tables(data, kind, max_rows)
