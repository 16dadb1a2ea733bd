"""The user's own files: searched, worked through one by one, or calculated over."""

import re
import threading
import time
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from langchain_core.tools import BaseTool

from question_answering.errors import ToolError
from question_answering.events import Progress
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import language_of
from question_answering.files.index import Damaged, File, Index
from question_answering.run import Run, current_run
from question_answering.settings import Settings
from question_answering.tools import tables
from question_answering.tools.documents.file_by_file import work_through
from question_answering.tools.documents.jobs import FILE_WORD, job_for, named_in
from question_answering.tools.documents.wording import say
from question_answering.traits import Traits, make_tool

PIECES = 6
NAMED_FILES = 4
_NOTES = 3

TRAITS = Traits(
    searches=True,
    alongside=True,
    takes_request=True,
    outside=False,
    examples=("What does my contract say about overtime?", "Average price by region in the spreadsheet"),
    cue=rf"\b(?:my|this|these|attached|uploaded|each) {FILE_WORD}\b"
    r"|(?<!\S)[\w-]+\.(?:pdf|docx|pptx|xlsx|csv|tsv)\b"
    r"|\bI(?:'ve| have)? (?:just )?(?:uploaded|attached|gave you|sent you|shared)\b|(?:올린|첨부한?|업로드한) ",
    topic=rf"\b(?:(?<!for )(?:my|our)|(?:the|this|that|all) (?:\w+ )?{FILE_WORD}|notes|slides?|sheet|columns?|rows?)\b"
    r"|\.(?:md|txt)\b"
    r"|파일|문서|자료|보고서|계약서|엑셀|(?:^|\s)내 ",
)


@dataclass(slots=True)
class _Shelf:
    """One run's files. A run searches several times, and need look for changes only once."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    files: list[File] | None = None
    report: Findings | None = None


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
    index = Index(run.options.index_dir or settings.data_dir / "index")
    if shelf.files is None:
        shelf.files = _update(index, run, settings)
    files, named = shelf.files, named_in(query, shelf.files)
    if not files:
        # The tool is also searched beside others, for questions that are not about files.
        about_files = re.search(str(TRAITS.cue), run.question, re.IGNORECASE)
        return Findings(notes=(say("no_files"),) if about_files else ())
    # A question comes a second time in English, and should not get a second report.
    if shelf.report and language_of(run.question) != "en":
        return shelf.report
    job = job_for(query, files, named)
    tabular = [file for file in named or files if file.columns]
    found = work_through(job, index) if job else tables.answer(query, tabular, settings) if tabular else None
    if found:
        shelf.report = found
        return found
    notes = _problems(named, files)
    if found is not None:  # a figure that could not be computed must not be guessed from a few rows
        files, named = ([file for file in group if not file.columns] for group in (files, named))
        notes = found.notes + notes
    return Findings(_search(query, index, files, named), notes=notes)


def _update(index: Index, run: Run, settings: Settings) -> list[File]:
    roots = run.options.documents or ([settings.documents] if settings.documents else [])
    for root in roots:
        if not root.expanduser().exists():
            raise ToolError(say("missing", root if settings.personal else root.name))
    last = shown = time.monotonic()
    first = True

    def on_progress(name: str, fraction: float) -> None:
        nonlocal last, shown, first
        now = time.monotonic()
        run.deadline += now - last  # indexing is done once, and is not charged to the question
        last = now
        run.check()
        if first or now - shown > 0.3:
            run.emit(Progress(say("indexing", name), fraction))
            shown, first = now, False

    files = index.update(roots, settings.max_file_mb, on_progress)
    run.deadline += time.monotonic() - last
    return files


def _search(query: str, index: Index, files: list[File], named: list[File]) -> tuple[Source, ...]:
    found: list[Source] = []
    for file in named[:NAMED_FILES]:
        found += index.search(query, [file], 2) + index.contents(file, 1)
    found += index.search(query, files, PIECES)
    return tuple(dict.fromkeys(found))


def _problems(named: list[File], files: list[File]) -> tuple[str, ...]:
    problems = list(dict.fromkeys(file.problem for file in named + files if file.problem))
    more = [say("more_problems", len(problems) - _NOTES)] if len(problems) > _NOTES else []
    return (*problems[:_NOTES], *more)
