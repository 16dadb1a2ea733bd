"""Whether a question is for a table, and for which."""

import re
from collections.abc import Sequence
from decimal import localcontext

from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import keywords, mentions, names
from question_answering.files.index import File
from question_answering.files.readers import read_tables
from question_answering.files.readers.sheets import Table
from question_answering.run import current_run
from question_answering.tools.documents.columns import columns_of
from question_answering.tools.documents.table_phrases import implied_by, names_rows, reworded
from question_answering.tools.documents.table_plan import plan_for
from question_answering.tools.documents.table_report import report_on
from question_answering.tools.documents.table_words import ABOUT_TABLE, OPERATION, Unclear, is_like, synonyms
from question_answering.tools.documents.wording import as_written, say

MAX_TABLES = 6
_MEANS_TOTAL = re.compile(r"\b(?:revenue|sales)\b(?![ .](?:csv|xlsx|file|sheet|data))|매출", re.IGNORECASE)
_WANTS_WORDS = re.compile(
    r"\b(?:about|why|when|where|who|which|explain|describe|say)\b|왜|언제|어디|누[가구]|대해|설명",
    re.IGNORECASE,
)


def calculate(question: str, files: list[File], named: list[File], max_mb: int) -> Findings | None:
    """A report for each table that fits best, or None if this is no question for a table."""
    tabular = [file for file in named if file.columns] or [file for file in files if file.columns]
    if not tabular:
        return None
    # "Revenue in 2024" or "the best region" is a calculation if all of it is understood, and otherwise a search.
    is_plain = bool(OPERATION.search(question))
    if not OPERATION.search(reworded(question)):
        if not _MEANS_TOTAL.search(question) or _WANTS_WORDS.search(question):
            return None
        question = f"total {question}"
    if any(file.name.lower() in question.lower() and not file.columns for file in named):
        return None
    pointed = bool(ABOUT_TABLE.search(question)) or tabular[0] in named
    # The question may be for another tool, unless it points to a table or names its columns.
    fits = {file: _fit(question, [*file.columns.split("\n"), file.subject]) for file in tabular}
    chosen = [file for file in tabular if fits[file] == max(fits.values())]
    counts_rows = re.search(r"\b(?:rows|records|entries)\b|행", question, re.IGNORECASE)
    if not fits[chosen[0]] and not (
        pointed and (counts_rows or tabular[0] in named or len(tabular) == len(files))
    ):
        return None
    tables = [
        (file, table)
        for file in chosen[:MAX_TABLES]
        for table in read_tables(file.path, max_mb)
        if table.rows
    ]
    ranks = [(mentions(question, table.locator[6:]), _fit(question, table.header)) for _, table in tables]
    tables = [pair for pair, rank in zip(tables, ranks, strict=True) if rank == max(ranks)]
    sources: list[Source] = []
    reports, values, refusals = [], [], []
    for file, table in tables[:MAX_TABLES]:
        current_run().check()
        title = as_written(", ".join(filter(None, [file.name, table.locator])))
        try:
            subject = f"{file.subject} {table.locator}"
            plan = plan_for(_core(question, file, table), columns_of(table), subject)
        except Unclear as unclear:
            if is_plain and not _is_named_row(str(unclear), question, table):
                header = as_written(", ".join(table.header))
                refusals.append(say("unclear", as_written(str(unclear)), title, header))
            continue
        with localcontext(prec=60):
            report = report_on(plan, table, title, f"[{len(sources) + 1}]")
        if report.quote:
            sources.append(Source(file.name, "", report.quote, table.locator, private=True))
        reports.append(report.text)
        values.append(report.value)
    if not reports and refusals:
        return Findings(report="\n\n".join(refusals)) if pointed else Findings(notes=tuple(refusals))
    if not reports:
        return None
    others = [file.name for file in chosen[MAX_TABLES:]] + [
        f"{f.name} {t.locator}" for f, t in tables[MAX_TABLES:]
    ]
    notes = (*refusals, *[say("not_reached", ", ".join(others))] * bool(others))
    return Findings(
        tuple(sources), values[0] if len(values) == 1 else None, report="\n\n".join(reports), notes=notes
    )


def _is_named_row(word: str, question: str, table: Table) -> bool:
    """Then the question asks for a fact of that row, which a search finds."""
    wanted = [name.split() for name in names(question) if word in name or " " in name]
    return any(
        cell.split() != parts and all(part in cell and mentions(cell, part) for part in parts)
        for parts in wanted
        for row in table.rows
        for cell in row
    )


def _fit(question: str, header: Sequence[str]) -> int:
    """How many of the question's words name a column."""

    def names_one(word: str) -> bool:
        forms = [word, *synonyms(word)]
        forms += synonyms("sex") if {"female", "male"} & set(forms) else []
        return any(
            is_like(form, name) or (not name.isascii() and name in word) for name in header for form in forms
        )

    words = keywords(re.sub(r"\d+(?=[가-힣])", " ", OPERATION.sub(" ", f"{question} {reworded(question)}")))
    return (
        sum(map(names_one, words))
        or any(map(names_one, implied_by(question)))
        or names_rows(reworded(question), " ".join(header))
    )


def _core(question: str, file: File, table: Table) -> str:
    """The question without the table's own name."""
    for name in filter(None, [file.name, file.subject, table.locator, table.locator[6:]]):
        is_column = (
            any(is_like(form, column) for column in table.header for form in (name, *synonyms(name)))
            and name != file.name
        )
        pattern = r"[\W_]+".join(map(re.escape, re.findall(r"[^\W_]+", name))) + (
            r"(?= (?:file|sheet|table|data))" if is_column else ""
        )
        question = re.sub(rf"(?<!\w){pattern}(?![a-z0-9])", " ", question, flags=re.IGNORECASE)
    return " ".join(question.split())
