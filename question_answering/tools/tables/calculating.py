"""From a question to a checked query's result, with a second and a third try."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from sqlglot import exp

from question_answering.errors import MalformedReply, ToolError, Unreadable
from question_answering.evidence.source import Findings
from question_answering.evidence.words import language_of, mentions
from question_answering.files.index import File
from question_answering.messages import say
from question_answering.prompts.tables import ANALYST, KOREAN_ANALYST
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.tables.checking import Invented, add_up_if_meant, check_terms, overlooked
from question_answering.tools.tables.engine import BadQuery, Engine, engine_for
from question_answering.tools.tables.filters import NoSuchValue, ground
from question_answering.tools.tables.grammar import NONE, shape_for
from question_answering.tools.tables.mending import mend
from question_answering.tools.tables.prompting import as_cells, likeliest, prompt_for, quoted
from question_answering.tools.tables.query import Query, parse
from question_answering.tools.tables.relations import Relation, named_apart, relations_of
from question_answering.tools.tables.report import findings
from question_answering.tools.tables.result import run
from question_answering.tools.tables.wording import clauses

MAX_FILES = 6
TRIES = 3


class _NoRows(BadQuery):
    def __init__(self, conditions: str) -> None:
        super().__init__("An earlier query found no rows. Use fewer conditions, or LIKE.")
        self.conditions = conditions


def calculate(question: str, files: Sequence[File], settings: Settings) -> Findings | None:
    relations, unread = _read(files, settings)
    if not relations:
        return None
    relations = named_apart(likeliest(relations, question))
    named = any(relation.file.lower() in question.lower() for relation in relations)
    role, prompt = (
        KOREAN_ANALYST if language_of(question) == "ko" else ANALYST,
        prompt_for(relations, question),
    )
    shape = shape_for(relations, may_decline=not named, translates=role is KOREAN_ANALYST)
    replies: list[str] = []
    failures: list[BadQuery] = []

    def ask(prompt: str) -> str:
        return current_run().model.ask(role, prompt, shape, max_tokens=260).text

    with engine_for(relations) as engine:
        for _ in range(TRIES):
            try:
                reply = ask(prompt)
            except MalformedReply:
                break
            if reply.endswith(NONE) and not replies:
                return None
            if reply.endswith(NONE) or reply in replies:
                break
            replies.append(reply)
            notes = [_absence(failure) for failure in failures if _was_asked_for(failure, question)]
            try:
                query = _checked(reply, question, relations)
                _look_again(query, lambda cells: ask(prompt_for(relations, question, cells)))
                return _calculated(query, engine, notes + unread)
            except BadQuery as failure:
                failures.append(failure)
                # Asked again, a model drops the condition or takes another value, and answers another question.
                if isinstance(failure, Invented) or _is_final(failure, question):
                    break
                prompt += f"\nHint: {failure}"  # shown its own query, a small model copies it
    raise ToolError(_refusal(failures, relations))


def _read(files: Sequence[File], settings: Settings) -> tuple[list[Relation], list[str]]:
    relations, unread = [], []
    for file in files[:MAX_FILES]:
        try:
            relations += relations_of(file, settings.max_file_mb)
        except Unreadable as error:
            unread.append(str(error))
    if unread and not relations:
        raise Unreadable(unread[0])
    return relations, unread


def _checked(reply: str, question: str, relations: Sequence[Relation]) -> Query:
    query = parse(reply, relations)
    for relation in query.relations:
        if relation.fault:
            raise ToolError(
                say(
                    "Nothing was calculated from {table}. {cause}",
                    table=relation.title,
                    cause=relation.fault(),
                )
            )
    ground(query, question)
    check_terms(query, question)
    mend(query)
    add_up_if_meant(query, question)
    return query


def _look_again(query: Query, ask: Callable[[list[str]], str]) -> None:
    """Adds a condition that seems to have been dropped, if the model takes it once it is shown the cell."""
    if isinstance(query.tree, exp.Select) and query.sources(query.tree) and (kinds := overlooked(query)):
        with suppress(MalformedReply):
            again = ask(as_cells(kinds))
            for column, kind in kinds:
                if f"= {quoted(kind)}" in again.partition("SELECT")[2]:
                    query.tree.where(exp.column(column.id).eq(kind), copy=False)


def _calculated(query: Query, engine: Engine, notes: list[str]) -> Findings:
    result = run(query, engine)
    if all(cell is None for row in result.rows for cell in row[: result.asked]):
        selects = query.tree.find_all(exp.Select)
        raise _NoRows("; ".join(part for select in selects for part in clauses(select, query)))
    return findings(query, result, notes)


def _was_asked_for(failure: BadQuery, question: str) -> bool:
    return isinstance(failure, NoSuchValue) and mentions(question, failure.value)


def _is_final(failure: BadQuery, question: str) -> bool:
    """A value in another script than the column's may only need translating."""
    if not isinstance(failure, NoSuchValue):
        return False
    same_script = any(value.isascii() == failure.value.isascii() for value in failure.nearest)
    return same_script and _was_asked_for(failure, question)


def _absence(failure: BadQuery) -> str:
    assert isinstance(failure, NoSuchValue)
    return say('No row has "{value}" in {column}.', value=failure.value, column=failure.column.name)


def _refusal(failures: list[BadQuery], relations: Sequence[Relation]) -> str:
    title = "; ".join(relation.title for relation in relations)
    match next((failure for failure in failures if isinstance(failure, NoSuchValue | _NoRows)), None):
        case NoSuchValue() as absent:
            values = ", ".join(value[:40] for value in absent.nearest)
            cause = f"{_absence(absent)} {say('It has values such as {values}.', values=values)}"
        case _NoRows() as empty:
            cause = say("No row has a value for this: {conditions}.", conditions=empty.conditions)
        case _:
            names = [column.name for relation in relations for column in relation.columns]
            cause = say("Ask again in terms of its columns: {columns}.", columns=", ".join(names[:30]))
    return say("Nothing was calculated from {table}. {cause}", table=title, cause=cause)
