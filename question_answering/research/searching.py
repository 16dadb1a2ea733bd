"""Searching until something relevant is found, and reading a value or notes out of it."""

import math
from collections.abc import Sequence
from textwrap import shorten

from langchain_core.tools import BaseTool

from question_answering.events import Outcome, Progress
from question_answering.evidence.facts import Fact, extract, read, spot, worth_reading
from question_answering.evidence.links import leads, linked
from question_answering.evidence.overview import overview
from question_answering.evidence.passages import Excerpt, Passage
from question_answering.evidence.ranking import (
    PLAIN,
    RELEVANT,
    UNRELATED,
    Ranked,
    choose,
    passages_in,
    reading_budget,
)
from question_answering.request import ON_FILES, PUBLIC, Form, Request, Task
from question_answering.research.notebook import Call, Section
from question_answering.research.rewording import reword
from question_answering.research.routing import call_for
from question_answering.research.toolbox import Toolbox
from question_answering.traits import traits_of

READ = "read"  # the step that takes one short value from the evidence
_EXPLAINS = 1.0  # the ranker's score below which a passage is mostly on the subject, but gives no answer
_FITS_WHOLE = 5.0
_REWORDED_FOR = frozenset({Task.FACT, Task.VERIFY, Task.EXPLAIN, Task.COMPOSE, Task.FILE})


def consult(toolbox: Toolbox, request: Request, tool: BaseTool, query: str, label: str = "") -> list[Ranked]:
    """Use a tool, and rank what it brings. A search goes from source to source until one is on the point."""
    ranked: list[Ranked] = []
    if not traits_of(tool).searches:
        # A specialist reads "tomorrow" and addresses for itself, so it gets the words as they were typed.
        asked = (
            request.message if traits_of(tool).cue else request.question if query == request.query else query
        )
        seen = toolbox.call(call_for(tool, asked, label))
        # What the calculator could not work out may be a question about the user's spreadsheet.
        has_files = any(traits_of(other).alongside for other in toolbox.searchers)
        if (
            seen.outcome == "ok"
            or request.task is Task.OPERATE
            or (traits_of(tool).calculates and not has_files)
        ):
            return [] if seen.is_computed else rank(toolbox, request, query)
    for source in _in_turn(toolbox, request, tool):
        seen = toolbox.call(Call.of(source, query, label))
        if seen.is_computed:
            return []
        ranked = rank(toolbox, request, query)
        if _is_answered_at_home(request, ranked):
            toolbox.gate.close()
        was_heard = seen.call.key in toolbox.notebook.observations and not seen.error
        is_first_try = query == request.query and was_heard and source is tool
        if is_first_try and _top(ranked) < _in_no_doubt(request):
            # The model can recall no title of the user's own files.
            if (other := reword(toolbox, request)) and (
                request.language != "en" or not traits_of(source).alongside
            ):
                toolbox.call(Call.of(source, other))
            ranked = rank(toolbox, request, query)
        if _is_answered_at_home(request, ranked):
            toolbox.gate.close()
        if _top(ranked) >= (_EXPLAINS if request.task is Task.EXPLAIN else RELEVANT):
            best = ranked[0].excerpt  # something to read while the chat model works
            toolbox.run.emit(Progress(f"{best.source.title}: “{shorten(best.text, 240, placeholder=' …')}”"))
            break
    return ranked


def _in_no_doubt(request: Request) -> float:
    """Prose is slow to write, so its sources are worth a second look."""
    if request.task not in _REWORDED_FOR:  # the steps of a chain get their own queries, but in its language
        return RELEVANT if request.language != "en" and request.task in PUBLIC else -math.inf
    if request.language != "en":  # its own language comes first, and translating is slow
        return _EXPLAINS
    return PLAIN if request.form in (Form.PROSE, Form.PIECE) else PLAIN / 2


def _is_answered_at_home(request: Request, ranked: Sequence[Ranked]) -> bool:
    return _top(ranked) >= RELEVANT and ranked[0].excerpt.source.private and request.task is not Task.STEPS


def _top(ranked: Sequence[Ranked]) -> float:
    return ranked[0].score if ranked else -math.inf


def follow_leads(toolbox: Toolbox, request: Request, ranked: Sequence[Ranked]) -> list[Ranked]:
    """Search the names that the best evidence turns up, and choose what to read of it all."""
    if _top(ranked) < RELEVANT:
        return []
    found, source = leads(request.question, ranked), ranked[0].excerpt.source
    tool = next(s.call.tool for s in toolbox.notebook.observations.values() if source in s.findings.sources)
    toolbox.gate.read(found.values())
    if traits_of(tool).searches:  # outside, a search fetches whole pages and counts against a rate limit
        toolbox.call_all([Call.of(tool, name) for name in list(found)[: 1 if traits_of(tool).outside else 3]])
    ranked = linked(request.question, rank(toolbox, request, request.query))
    shown = choose(ranked, reading_budget() * 4 // 3)
    toolbox.gate.read(passages_in(shown))
    return shown


def search_elsewhere(toolbox: Toolbox, request: Request, query: str) -> bool:
    """Ask the next source that has not been tried. Returns whether it brought anything."""
    tried = {seen.call.tool.name for seen in toolbox.notebook.observations.values()}
    untried = [tool for tool in _in_turn(toolbox, request, None) if tool.name not in tried]
    return any(toolbox.call(Call.of(tool, query)).findings for tool in untried[:1])


def _in_turn(toolbox: Toolbox, request: Request, first: BaseTool | None) -> list[BaseTool]:
    """The user's own collections come first: where they answer, nothing need leave the computer."""
    searchers = [t for t in toolbox.searchers if traits_of(t).alongside or request.task not in ON_FILES]
    if request.insists:
        searchers = [tool for tool in searchers if not traits_of(tool).alongside] or searchers
    family = traits_of(first).family if first else ""
    return sorted(
        searchers, key=lambda t: (not traits_of(t).alongside, t is not first, traits_of(t).family != family)
    )


def rank(toolbox: Toolbox, request: Request, query: str) -> list[Ranked]:
    notebook = toolbox.notebook
    if query in (request.query, request.question):
        return notebook.evidence.rank(request.question, notebook.reworded, notebook.gist)
    return notebook.evidence.rank(query)


def wants_prose(request: Request, ranked: Sequence[Ranked]) -> bool:
    """Of the news, either may be asked. A phrase will do where the reader finds one."""
    if request.task in (Task.TABLE, Task.FETCH):
        return not extract(request.question, ranked)
    return request.form not in (Form.PHRASE, Form.VERDICT)


def at_a_glance(toolbox: Toolbox, request: Request, ranked: Sequence[Ranked]) -> Fact | Section | None:
    """The answer to a simple question, where the best evidence plainly states it."""
    # Outside English a small model is lost in steps, and a passage that fits all of a question holds its answer.
    is_chain = request.task is Task.STEPS and (request.language == "en" or _top(ranked) < _FITS_WHOLE)
    if is_chain or request.form is Form.VERDICT or toolbox.run.options.instructions:
        return None
    english = toolbox.notebook.reworded
    if request.language == "en" and (fact := extract(english or request.question, ranked)):
        return fact
    toolbox.gate.read(passages_in(ranked[:3]))
    found = spot(request.question, ranked, english) if toolbox.run.model_writes(request.language) else None
    return Section(request.question, found) if isinstance(found, list) else found


def to_read(
    toolbox: Toolbox,
    question: str,
    ranked: Sequence[Ranked],
    tokens: int,
    seen: Sequence[Passage] = (),
    *,
    simple: bool,
) -> list[Ranked]:
    """For a simple question on which the encoders agree, the chat model need read only their sentence."""
    if simple and (fact := extract(question, ranked)):
        shown = [Ranked(Excerpt(fact.support), ranked[0].score)]
    else:
        shown = worth_reading(ranked, tokens, seen)
    toolbox.gate.read(passages_in(shown))
    return shown


def find_value(toolbox: Toolbox, question: str, ranked: Sequence[Ranked], label: str = "") -> Fact | None:
    """One short value, as a step of its own."""
    started, fact = toolbox.start(READ, question, label), None
    outcome: Outcome = "failed"
    try:
        fact = extract(question, ranked) or read(
            question, to_read(toolbox, question, ranked, reading_budget() * 2 // 3, simple=False)
        )
        toolbox.gate.read(fact.support if fact else ())
        outcome = "ok" if fact else "empty"
    finally:
        toolbox.finish(started, fact.value if fact else "Not found.", outcome)
    return fact


def take_notes(toolbox: Toolbox, request: Request, ranked: Sequence[Ranked]) -> list[Ranked]:
    """What prose is written from: what answers the request, and what is like the answer that the model recalls."""
    notebook, tokens = toolbox.notebook, reading_budget() * (4 if request.form is Form.PIECE else 3) // 2
    if request.task is Task.SUMMARY:
        return overview(notebook.evidence.sources, 2 * tokens)
    if notebook.addressed and _top(ranked) < RELEVANT:
        return overview(notebook.addressed, tokens)
    if request.task in _REWORDED_FOR and ranked and _top(ranked) < _EXPLAINS:
        reword(toolbox, request)
    own = {entry.excerpt: entry.score for entry in ranked}
    if notebook.is_reworded:
        own |= {entry.excerpt: entry.score for entry in rank(toolbox, request, request.query)}
        alike = (
            {entry.excerpt: entry.score for entry in notebook.evidence.rank(notebook.gist)}
            if notebook.gist
            else own
        )
        both = [Ranked(excerpt, (score + alike.get(excerpt, -10)) / 2) for excerpt, score in own.items()]
        ranked = sorted(both, key=lambda entry: -entry.score)
        # A source that plainly says what the model recalled answers the request, in whatever words.
        own |= {
            e: _EXPLAINS
            for e, score in own.items()
            if alike.get(e, 0) >= PLAIN and UNRELATED < score < _EXPLAINS
        }
    # A file is asked about in words that it does not use, and a piece is asked for in words that are no question.
    if max([_top(ranked), *own.values()]) < (_EXPLAINS if request.task is Task.EXPLAIN else UNRELATED):
        return []
    return choose(ranked, tokens, margin=4 if _top(ranked) >= PLAIN and request.form is Form.PROSE else 6)


def best_of(*rankings: Sequence[Ranked]) -> list[Ranked]:
    """The first of each ranking, then the second of each, so that every question gets its share of the room."""
    places = sorted(
        (at, -entry.score, n) for n, ranked in enumerate(rankings) for at, entry in enumerate(ranked)
    )
    merged: dict[Excerpt, Ranked] = {}
    for at, _, n in places:
        merged.setdefault(rankings[n][at].excerpt, rankings[n][at])
    return list(merged.values())
