"""What is reported for each kind of question set. A column maps one result to a number, or to None to skip it."""

from collections.abc import Callable, Mapping

from benchmarks.data import Row
from benchmarks.scoring import exact_match, f1, leads_with, same_letters, with_interval, word_f1

Columns = Mapping[str, Callable[[Row], float | None]]


def _is_sure(row: Row) -> bool:
    return row["status"] == "answered"


def _is_answerable(row: Row) -> bool:
    return row.get("type") in (None, "answerable")


_COST: Columns = {
    "Seconds": lambda row: row["usage"]["seconds"],
    "Tokens read": lambda row: row["usage"].get("tokens_read", 0),
    "Tokens written": lambda row: row["usage"].get("tokens_written", 0),
}
TABLES: Mapping[str, Columns] = {
    "exact": {
        "EM": lambda row: 100 * exact_match(row["answer"], row["answers"]),
        "F1": lambda row: 100 * f1(row["answer"], row["answers"]),
        "Wrong, as sure": lambda row: 100 * (_is_sure(row) and f1(row["answer"], row["answers"]) < 0.5),
    },
    "lead": {
        "Right": lambda row: 100 * _is_sure(row) * leads_with(row["output"], row["answers"]),
        "Wrong, as sure": lambda row: 100 * (_is_sure(row) and not leads_with(row["output"], row["answers"])),
    },
    "letters": {
        "Right": lambda row: 100 * same_letters(row["answer"], row["answers"]),
        "Wrong, as sure": lambda row: (
            100 * (_is_sure(row) and not same_letters(row["answer"], row["answers"]))
        ),
    },
    "prose": {
        "Word F1": lambda row: 100 * word_f1(row["output"], row["answers"]) if _is_answerable(row) else None,
        "Answerable, answered": lambda row: 100 * _is_sure(row) if _is_answerable(row) else None,
        "Unanswerable, declined": lambda row: (
            100 * (not _is_sure(row)) if row["type"] == "unanswerable" else None
        ),
    },
}


def table(columns: Columns, results: Mapping[str, list[Row]]) -> str:
    columns = {**columns, **_COST}
    lines = [["System", "Questions", *columns], ["---"] * (len(columns) + 2)]
    for name, rows in results.items():
        values = [[v for row in rows if (v := measure(row)) is not None] for measure in columns.values()]
        lines.append([name, str(len(rows)), *(with_interval(found) if found else "" for found in values)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
