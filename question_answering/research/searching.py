"""Searching until something relevant is found, and reading a value or notes out of it."""

from collections.abc import Sequence

from langchain_core.tools import BaseTool

from question_answering.asking import Lines
from question_answering.events import Outcome
from question_answering.evidence.facts import Fact, extract, read, worth_reading
from question_answering.evidence.links import leads, linked
from question_answering.evidence.overview import overview
from question_answering.evidence.passages import Excerpt, Passage
from question_answering.evidence.ranking import (
    RELEVANT,
    UNRELATED,
    Ranked,
    choose,
    passages_in,
    reading_budget,
)
from question_answering.evidence.words import tokens_in
from question_answering.prompts.research import RECALLER
from question_answering.request import ON_FILES, SHORT_ANSWER, Request, Task
from question_answering.research.notebook import Call
from question_answering.research.routing import call_for
from question_answering.research.toolbox import Toolbox
from question_answering.traits import traits_of

READ = "read"  # the step that takes one short value from the evidence
_RECALLED_FOR = frozenset({Task.FACT, Task.VERIFY, Task.EXPLAIN, Task.COMPOSE})
_RECALLED = Lines((r"[^\n]{1,80}", r"[^\n]{1,200}"), 2)


def consult(toolbox: Toolbox, request: Request, tool: BaseTool, query: str, label: str = "") -> list[Ranked]:
    """Use a tool, and rank what it brings. A search goes from source to source until one is on the point."""
    ranked: list[Ranked] = []
    if not traits_of(tool).searches:
        # A specialist reads "tomorrow" and addresses for itself, so it gets the words as they were typed.
        asked = (
            request.message if traits_of(tool).cue else request.question if query == request.query else query
        )
        seen = toolbox.call(call_for(tool, asked, label))
        if seen.outcome == "ok" or request.task is Task.OPERATE or traits_of(tool).calculates:
            return [] if seen.is_computed else rank(toolbox, request, query)
    is_own = query == request.query
    for source in _in_turn(toolbox, request, tool):
        for wording in [query, request.english] if is_own and request.english else [query]:
            seen = toolbox.call(Call.of(source, wording, label))
            if seen.is_computed:
                return []
            if _settles(toolbox, request, ranked := rank(toolbox, request, query)):
                return ranked
        was_heard = seen.call.key in toolbox.notebook.observations and not seen.error
        if is_own and was_heard and source is tool and request.task in _RECALLED_FOR:
            if article := _recall(toolbox, request):
                toolbox.call(Call.of(source, article))
            if _settles(toolbox, request, ranked := rank(toolbox, request, query)):
                return ranked
    return ranked


def _settles(toolbox: Toolbox, request: Request, ranked: Sequence[Ranked]) -> bool:
    if _is_relevant(ranked) and ranked[0].excerpt.source.private and request.task is not Task.STEPS:
        toolbox.gate.close()
    return _is_relevant(ranked)


def _is_relevant(ranked: Sequence[Ranked]) -> bool:
    return bool(ranked) and ranked[0].score >= RELEVANT


def _recall(toolbox: Toolbox, request: Request) -> str:
    """Note the gist of an answer from memory, once, and return the title of a likely article."""
    run, notebook = toolbox.run, toolbox.notebook
    if notebook.gist or not run.model_writes(request.language):
        return ""
    recalled = run.model.ask(RECALLER, request.query, _RECALLED, max_tokens=300).text
    toolbox.gate.derived(recalled, request.query)
    article, notebook.gist = recalled.split("\n")
    return article


def follow_leads(toolbox: Toolbox, request: Request, ranked: Sequence[Ranked]) -> list[Ranked]:
    """Search the names that the best evidence turns up, and choose what to read of it all."""
    if not _is_relevant(ranked):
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
        return notebook.evidence.rank(request.question, request.english, notebook.gist)
    return notebook.evidence.rank(query)


def wants_prose(request: Request, ranked: Sequence[Ranked]) -> bool:
    """Of a file or the news, either may be asked. A phrase will do where the reader finds one."""
    if request.task in (Task.FILE, Task.TABLE, Task.FETCH):
        return not extract(request.question, ranked)
    return request.task not in SHORT_ANSWER | {Task.CALCULATE}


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
        shown = to_read(toolbox, question, ranked, reading_budget() * 2 // 3, simple=False)
        fact = extract(question, ranked) or read(question, shown)
        toolbox.gate.read(fact.support if fact else ())
        outcome = "ok" if fact else "empty"
    finally:
        toolbox.finish(started, fact.value if fact else "Not found.", outcome)
    return fact


def take_notes(toolbox: Toolbox, request: Request, ranked: Sequence[Ranked]) -> list[Ranked]:
    """What prose is written from: what answers the request, and what is like the answer that the model recalls."""
    notebook, tokens = toolbox.notebook, reading_budget() * (4 if request.task is Task.COMPOSE else 3) // 2
    if request.task is Task.SUMMARY:
        return overview(notebook.evidence.sources, 2 * tokens)
    if notebook.addressed and not _is_relevant(ranked):
        return overview(notebook.addressed, tokens)
    has_choice = sum(tokens_in(passage.text) for passage in notebook.evidence.passages) > 8 * tokens
    if has_choice and request.task in _RECALLED_FOR:
        _recall(toolbox, request)
    if notebook.gist:
        own = {entry.excerpt: entry.score for entry in [*rank(toolbox, request, request.query), *ranked]}
        alike = {entry.excerpt: entry.score for entry in notebook.evidence.rank(notebook.gist)}
        both = [Ranked(excerpt, (score + alike.get(excerpt, -10)) / 2) for excerpt, score in own.items()]
        ranked = sorted(both, key=lambda entry: -entry.score)
    return choose(ranked, tokens, margin=6) if ranked and ranked[0].score >= UNRELATED else []


def best_of(*rankings: Sequence[Ranked]) -> list[Ranked]:
    """The first of each ranking, then the second of each, so that every question gets its share of the room."""
    places = sorted(
        (at, -entry.score, n) for n, ranked in enumerate(rankings) for at, entry in enumerate(ranked)
    )
    merged: dict[Excerpt, Ranked] = {}
    for at, _, n in places:
        merged.setdefault(rankings[n][at].excerpt, rankings[n][at])
    return list(merged.values())
