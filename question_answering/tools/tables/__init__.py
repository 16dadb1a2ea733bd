"""Questions about spreadsheets: the model writes a query, code checks it, and a database engine runs it."""

from collections.abc import Sequence

from question_answering.evidence.source import Findings
from question_answering.files.index import File
from question_answering.settings import Settings


def answer(question: str, files: Sequence[File], settings: Settings) -> Findings | None:
    """None if these tables cannot answer it, and `ToolError` if nothing could be calculated.

    `files` come likeliest first, and the question must stand alone.
    """
    from question_answering.tools.tables.calculating import calculate  # the engine is slow to import

    return calculate(question, files, settings)
