"""Reading widely for a report: the user's files, an encyclopedia, the web and papers, side by side."""

from collections.abc import Sequence
from dataclasses import replace

from langchain_core.tools import BaseTool

from question_answering.evidence.overview import without_bibliography
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import is_english, mentions, plain
from question_answering.request import Request, Task
from question_answering.research.notebook import Call
from question_answering.research.toolbox import Toolbox
from question_answering.traits import one_of_each_family, traits_of

FILES, PAPERS = "documents", "arxiv"


def search(toolbox: Toolbox, request: Request, queries: Sequence[str], *, papers: bool) -> list[list[Source]]:
    """What each query finds in every kind of source. The gate keeps back whatever may not leave."""
    kinds = one_of_each_family(toolbox.searchers)
    tools = [tool for tool in toolbox.searchers if tool in kinds and tool.name != FILES]
    # An encyclopedia's article is the best backbone, and the first work on a subject is taken for that.
    tools.sort(key=lambda tool: traits_of(tool).family != "encyclopedia")
    calls = [[Call.of(tool, query) for tool in tools] for query in queries]
    if papers and (archive := toolbox.tools.get(PAPERS)):
        for query, row in zip(queries, calls, strict=True):
            row += [Call(archive, {"topic": query, "want": "answer"})] * is_english(query)
    seen = iter(toolbox.call_all([call for row in calls for call in row]))
    found = [[source for _ in row for source in next(seen).findings.sources] for row in calls]
    if files := toolbox.tools.get(FILES):
        for query, sources in zip(queries, found, strict=True):
            sources += _ask_files(toolbox, files, replace(request, task=Task.FILE), query).sources
    return found


def english_name(toolbox: Toolbox, subject: str) -> str:
    """As a source gave it. A small model cannot be trusted to translate a name."""
    pairs = (pair for seen in toolbox.notebook.observations.values() for pair in seen.findings.in_english)
    return next((english for own, english in pairs if plain(own) == plain(subject) != plain(english)), "")


def names_of_files(toolbox: Toolbox, request: Request, subject: str, *, every: bool) -> list[str]:
    """The files that a request is about, the likeliest first."""
    if not (files := toolbox.tools.get(FILES)):
        return []
    found = _ask_files(toolbox, files, replace(request, task=Task.FILE), subject or request.query).sources
    names = [source.title for source in found if source.private]
    if attached := [path.name for path in toolbox.run.options.attached]:
        return attached
    if every and request.files and request.task is not Task.SURVEY and not subject:
        names = [name for name in names if mentions(request.message, name)] or list(request.files)
    elif every or not names:
        listing = _ask_files(toolbox, files, replace(request, task=Task.APP), "*").report or ""
        names += [line[2:] for line in listing.split("\n") if line.startswith("- ") and line != "- …"]
    names = list(dict.fromkeys(names))
    return [name for name in names if mentions(request.message, name)] or names


def read_file(toolbox: Toolbox, request: Request, name: str) -> list[Source]:
    whole = replace(request, task=Task.SUMMARY, message=name, question=name)
    return list(map(without_bibliography, _ask_files(toolbox, toolbox.tools[FILES], whole, name).sources))


def _ask_files(toolbox: Toolbox, files: BaseTool, request: Request, text: str) -> Findings:
    """The tool goes by the run's request, and would answer a report's own with a table or a single file."""
    run = toolbox.run
    original, run.request = run.request, request
    try:
        return toolbox.call(Call.of(files, text)).findings
    finally:
        run.request = original
