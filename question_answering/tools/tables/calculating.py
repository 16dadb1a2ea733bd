"""From a question to a checked query's result, with a second and a third try."""

from collections.abc import Sequence

from sqlglot import exp

from question_answering.asking import OneOf
from question_answering.errors import MalformedReply, ToolError, Unreadable
from question_answering.evidence.source import Findings
from question_answering.evidence.words import mentions
from question_answering.files.index import File
from question_answering.messages import say
from question_answering.prompts.tables import ADDER, ANALYST
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.tables.engine import BadQuery, Engine, engine_for
from question_answering.tools.tables.filters import NoSuchValue, ground
from question_answering.tools.tables.grammar import NONE, shape_for
from question_answering.tools.tables.mending import mend
from question_answering.tools.tables.prompting import likeliest, prompt_for
from question_answering.tools.tables.query import Query, aggregates, parse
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
    prompt, shape = prompt_for(relations, question), shape_for(relations, may_decline=not named)
    replies: list[str] = []
    failures: list[BadQuery] = []
    with engine_for(relations) as engine:
        for _ in range(TRIES):
            try:
                reply = current_run().model.ask(ANALYST, prompt, shape, max_tokens=220).text
            except MalformedReply:
                break
            if reply == NONE and not failures:
                return None
            if reply == NONE or reply in replies:
                break
            replies.append(reply)
            notes = [_absence(failure) for failure in failures if _was_asked_for(failure, question)]
            try:
                return _attempt(reply, question, relations, engine, notes + unread)
            except BadQuery as failure:
                failures.append(failure)
                # Asked again, a model drops the condition or takes another value, and answers another question.
                if isinstance(failure, NoSuchValue) and _is_final(failure, question):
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


def _attempt(
    reply: str, question: str, relations: Sequence[Relation], engine: Engine, notes: list[str]
) -> Findings:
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
    mend(query)
    _add_up_if_meant(query, question)
    result = run(query, engine)
    if all(cell is None for row in result.rows for cell in row[: result.asked]):
        selects = query.tree.find_all(exp.Select)
        raise _NoRows("; ".join(part for select in selects for part in clauses(select, query)))
    return findings(query, result, notes)


def _add_up_if_meant(query: Query, question: str) -> None:
    """The team with the most goals is not the team of the best scorer."""
    select, totals = query.tree, aggregates(query.tree)
    if not isinstance(select, exp.Select) or not select.args.get("group") or len(set(totals)) != 1:
        return
    column, group = query.column(totals[0].this), query.column(select.args["group"].expressions[0])
    if not (isinstance(totals[0], exp.Max) and column and column.kind == "number" and group):
        return
    prompt = f"{column.name} by {group.name}: {question}"
    if current_run().model.ask(ADDER, prompt, OneOf(("total", "single"))).text == "total":
        sums = [total.replace(exp.Sum(this=total.this.copy())) for total in totals]
        if not select.args.get("order"):
            select.order_by(sums[0].copy().desc(), copy=False)


def _was_asked_for(failure: BadQuery, question: str) -> bool:
    return isinstance(failure, NoSuchValue) and mentions(question, failure.value)


def _is_final(failure: NoSuchValue, question: str) -> bool:
    """A value in another script than the column's may only need translating."""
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
