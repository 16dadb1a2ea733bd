"""What the model is shown of the tables."""

import re
from collections.abc import Sequence

import pyarrow as pa
from pyarrow import compute as pc

from question_answering.asking import literal
from question_answering.evidence.numbers import MONTHS
from question_answering.evidence.words import keywords, terms
from question_answering.run import current_run
from question_answering.tools.tables.columns import CLOCK, Column
from question_answering.tools.tables.likeness import kinds_meant
from question_answering.tools.tables.relations import Relation

MAX_TABLES = 4
MAX_COLUMNS = 36  # described, in all tables together
_MAX_NAMES = 40  # of a table's other columns
_FEW_VALUES = 8
_MATCHES = 6


def likeliest(relations: Sequence[Relation], question: str) -> list[Relation]:
    """The tables that share most words with the question, in their own order."""
    if len(relations) <= MAX_TABLES:
        return list(relations)
    asked = set(terms(question))

    def fit(relation: Relation) -> float:
        names = " ".join([relation.title, *(column.name for column in relation.columns)])
        return len(asked.intersection(terms(names))) + bool(_matches([relation], question)) / 2

    best = sorted(relations, key=fit, reverse=True)[:MAX_TABLES]
    return [relation for relation in relations if relation in best]


def prompt_for(relations: Sequence[Relation], question: str, meant: Sequence[str] = ()) -> str:
    """The tables come first, so that the next question about them finds their text already read."""
    lines = [line for one in relations for line in _table(one, question, MAX_COLUMNS // len(relations))]
    columns = [column for one in relations for column in one.columns]
    cells = _matches(relations, question) or as_cells(kinds_meant(question, columns))
    if matches := [*_periods(relations, question), *cells, *meant]:
        lines.append(f"Cells: {'; '.join(matches)}")
    return "\n".join([*lines, f"Question: {' '.join(question.split())}"])


def quoted(text: str, limit: int = 40) -> str:
    return "'" + (text if len(text) <= limit else text[:limit] + "…").replace("'", "''") + "'"


def _table(relation: Relation, question: str, room: int) -> list[str]:
    asked = set(terms(question))
    ranked = sorted(relation.columns, key=lambda column: -len(asked.intersection(terms(column.name))))
    lines = [f"Table {relation.id} ({relation.size} rows)"]
    brief = len(relation.columns) > 14
    lines += [_column(column, brief) for column in relation.columns if column in ranked[:room]]
    return lines + [", ".join(column.id for column in ranked[room : room + _MAX_NAMES])] * (
        len(ranked) > room
    )


def _column(column: Column, brief: bool) -> str:
    if column.kind == "text":
        values = (column.distinct if column.is_category else column.distinct[: _FEW_VALUES + 1]).to_pylist()
        room = 50 if brief else 150 if column.is_category else 100
        whole = (column.is_category or len(values) <= _FEW_VALUES) and sum(map(len, values)) <= room
        shown = values if whole else values[: 1 if brief or len(values[0]) > 20 else 2]
        rest = ["..."] * (not whole) + ["NULL"] * (whole and column.values.null_count > 0)
        return f"{column.id}: {', '.join([*(quoted(value, 30) for value in shown), *rest])}"
    low, high = (end.as_py() for end in pc.min_max(column.values).values())
    if column.kind == "date":
        return f"{column.id} DATE: {low:%Y-%m-%d} to {high:%Y-%m-%d}"
    if column.unit == CLOCK:
        return f"{column.id} NUMBER: {quoted(column.distinct[0].as_py())}, ..."
    name = f"{column.id} NUMBER" + f" ({column.unit})" * bool(column.unit)
    if pa.types.is_integer(column.values.type) and high - low < 4:
        return f"{name}: {', '.join(map(str, sorted(pc.unique(column.values).drop_null().to_pylist())))}"
    return name if brief else f"{name}: {_short(low)} to {_short(high)}"


def _short(number: float) -> str:
    return f"{number:.0f}" if abs(number) >= 100 else f"{number:.3g}"


def as_cells(kinds: Sequence[tuple[Column, str]]) -> list[str]:
    return [f"{column.id} = {quoted(kind)}" for column, kind in kinds]


def _periods(relations: Sequence[Relation], question: str) -> list[str]:
    """Quarters, and months that stand without a day."""
    dates = [column.id for one in relations for column in one.columns if column.kind == "date"]
    quarters = re.findall(r"(?i)\bQ([1-4])(?!\d)", question)
    months = re.findall(r"(\d\d?)월(?! ?\d)", question)
    for word in re.findall(r"(?<!\d )\b[a-z]{3,9}\b(?! \d\d?(?!\d))", question.lower()):
        months += [n for name, n in MONTHS.items() if word in (name, name[:3])]
    periods = [("QUARTER", n) for n in quarters] + [("MONTH", n) for n in dict.fromkeys(months)]
    return [f"{period}({id}) = {n}" for id in dates[:1] for period, n in periods]


def _matches(relations: Sequence[Relation], question: str) -> list[str]:
    """The cells that the question's words are found in, so that the model need not guess their spelling."""
    asked = set(terms(question))
    stems = {stem[: max(len(stem) - 1, 3)] for word in keywords(question) for stem in terms(word)}
    pattern = "|".join(literal(stem) for stem in stems if len(stem) > 1)
    scored = []
    for relation in relations if pattern else ():
        headings = set(terms(" ".join(column.name for column in relation.columns)))
        for column in relation.columns:
            if column.kind != "text":
                continue
            current_run().check()
            found = column.distinct.filter(
                pc.match_substring_regex(column.distinct, pattern, ignore_case=True)
            )
            fits = []
            for value in found[:2000].to_pylist():
                own = set(terms(value[:200]))
                shared = own & asked
                if shared and (shared == own or any(not word.isdigit() for word in shared - headings)):
                    fits.append((len(shared) ** 2 / len(own), f"{column.id} = {quoted(value, 50)}"))
            scored += sorted(fits, key=lambda fit: -fit[0])[:3]
    best = max((score for score, _ in scored), default=0)
    kept = [text for score, text in sorted(scored, key=lambda fit: -fit[0]) if score >= min(best / 2, 1)]
    return list(dict.fromkeys(kept))[:_MATCHES]
