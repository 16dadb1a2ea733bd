"""The user's own files: searched, summed up, worked through one by one, or calculated over."""

import threading
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from langchain_core.tools import BaseTool

from question_answering.evidence.source import Findings, Source
from question_answering.files.index import Damaged, File, Index
from question_answering.files.updating import update
from question_answering.messages import say
from question_answering.request import ON_FILES, Form, Request, Task
from question_answering.run import Run, current_run
from question_answering.settings import Settings
from question_answering.tools import tables
from question_answering.tools.documents.by_meaning import add_nearest, catch_up, embed_in_background
from question_answering.tools.documents.places import place_named
from question_answering.tools.documents.scope import files_meant
from question_answering.tools.documents.survey import survey
from question_answering.tools.reports import as_written
from question_answering.traits import Traits, make_tool

PIECES = 8
FEW_FILES = 4
_READ_WHOLE = 24  # pieces; the ranker then finds what shares no word with the question
_NOTES, _LISTED = 3, 50

TRAITS = Traits(
    searches=True,
    alongside=True,
    takes_request=True,
    outside=False,
    examples=("What does my contract say about overtime?", "Average price by region in the spreadsheet"),
)


@dataclass(slots=True)
class _Shelf:
    """One run's files. A run searches several times, and need look for changes only once."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    files: list[File] | None = None
    has_tried_tables: bool = False
    has_caught_up: bool = False


def build(settings: Settings) -> list[BaseTool]:
    shelves: WeakKeyDictionary[Run, _Shelf] = WeakKeyDictionary()

    def documents(query: str) -> Findings:
        """The user's own files: search, summarise, or calculate over a table."""
        shelf = shelves.setdefault(current_run(), _Shelf())
        with shelf.lock:
            try:
                return _answer(query, shelf, settings)
            except Damaged:
                shelf.files = None
                return _answer(query, shelf, settings)

    return [make_tool("documents", documents, TRAITS)]


def _answer(query: str, shelf: _Shelf, settings: Settings) -> Findings:
    run = current_run()
    request = run.request or Request(query, Task.FILE, query)
    index = Index(run.options.index_dir or settings.data_dir / "index")
    if shelf.files is None:
        shelf.files = update(index, run, settings)
        embed_in_background(index, shelf.files)
    if not shelf.files:
        is_missed = (
            request.task in ON_FILES
        )  # the tool is also searched for questions that are not about files
        return Findings(
            notes=(say("There are no files to read. Attach some, or name a folder."),) * is_missed
        )
    if request.task is Task.APP:
        return _listing(shelf.files)
    files = files_meant(request, shelf.files)
    if request.task is Task.SURVEY and len(files) > 1:
        return survey(request, files, index)
    if request.task is Task.SUMMARY:
        return _to_sum_up(request, files, index)
    found = index.search(query, files, PIECES)
    if not shelf.has_tried_tables and (tabular := _tables_meant(request, files, found)):
        shelf.has_tried_tables = True
        if calculated := tables.answer(request.question, tabular, settings):
            return calculated
    # Of many files, the place is looked for in the one that the words point to.
    likely = files if len(files) <= FEW_FILES else [f for f in files if found and f.name == found[0].title]
    place = place_named(request, likely, index)
    if place.other_terms <= 1 and request.form is Form.PHRASE:  # "what is on slide 4?" has no shorter answer
        return replace(place.as_quotation(), notes=_problems(likely))
    if place.other_terms <= 2:
        return Findings(place.sources, notes=_problems(likely))
    unfinished = () if shelf.has_caught_up else catch_up(index, files, query)
    shelf.has_caught_up = True
    found = [*place.sources, *add_nearest(found, index, files, query)]
    if len(files) <= FEW_FILES:
        openings = [
            source for file in files if not file.columns for source in index.contents(file, _READ_WHOLE + 1)
        ]
        found += (
            openings if len(openings) <= _READ_WHOLE else [s for f in files for s in index.contents(f, 1)]
        )
    # With many files, what is wrong with one matters only if nothing else answers, or it is the one that does.
    titles = {source.title for source in found}
    noted = [file for file in files if len(files) <= FEW_FILES or not found or file.name in titles]
    return Findings(tuple(dict.fromkeys(found)), notes=(*_problems(noted), *unfinished))


def _tables_meant(request: Request, files: list[File], found: list[Source]) -> list[File]:
    """The likeliest first. None where the question's words point to a document instead."""
    titles = [source.title for source in found]
    tabular = [file for file in files if file.columns]
    tabular.sort(key=lambda file: titles.index(file.name) if file.name in titles else len(titles))
    leads = bool(tabular) and titles[:1] == [tabular[0].name]
    return tabular if request.task is Task.TABLE or leads or len(tabular) == len(files) else []


def _to_sum_up(request: Request, files: list[File], index: Index) -> Findings:
    """Of several, the newest document, and a table only if there is nothing else."""
    file = max(files, key=lambda file: (not file.columns, int(file.stamp.split()[2])))
    guessed = [say("I took {name} to be the file that you mean.", name=file.name)] * (len(files) > 1)
    sources = place_named(request, [file], index).sources or tuple(index.contents(file))
    return Findings(sources, notes=(*guessed, *_problems([file])))


def _listing(files: list[File]) -> Findings:
    lines = [f"- {as_written(file.name)}" for file in files[:_LISTED]] + ["- …"] * (len(files) > _LISTED)
    return Findings(
        report="\n".join([say("I have {count:,} file(s):", count=len(files)), "", *lines]),
        notes=_problems(files),
    )


def _problems(files: list[File]) -> tuple[str, ...]:
    problems = list(dict.fromkeys(note for file in files for note in file.problem.splitlines()))
    more = [say("Other files not fully read: {count}.", count=len(problems) - _NOTES)] * (
        len(problems) > _NOTES
    )
    return (*problems[:_NOTES], *more)
