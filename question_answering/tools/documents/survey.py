"""Asking the same questions of each file, for a table with a row a file."""

import math
import re
import time
from dataclasses import replace

from question_answering.asking import Lines
from question_answering.errors import ModelError, OutOfBudget, Stopped
from question_answering.events import Progress
from question_answering.evidence.facts import Fact, extract, read, worth_reading
from question_answering.evidence.overview import without_bibliography
from question_answering.evidence.ranking import Evidence, reading_budget
from question_answering.evidence.source import Findings, Source
from question_answering.files.index import File, Index
from question_answering.messages import say
from question_answering.prompts.research import SURVEYOR
from question_answering.request import Request
from question_answering.run import current_run
from question_answering.tools.documents.by_meaning import add_nearest
from question_answering.tools.reports import as_written, markdown_table

MAX_FILES = 500
MAX_QUESTIONS = 6
_PIECES = 6
_TOKENS_A_CELL = 300


def survey(request: Request, files: list[File], index: Index) -> Findings:
    run, readable = current_run(), [file for file in files if file.parts]
    if len(readable) > MAX_FILES:
        refusal = say(
            "That is {count:,} files, and {most} is the most for one request. Name some of them.",
            count=len(readable),
            most=MAX_FILES,
        )
        return Findings(notes=(refusal,))
    shape = Lines((r"[^\n]{3,120}",) * (MAX_QUESTIONS + 1))
    questions = list(
        dict.fromkeys(run.model.ask(SURVEYOR, request.message, shape, max_tokens=400).text.split("\n"))
    )
    if len(questions) > MAX_QUESTIONS:
        return Findings(notes=(say("Ask for at most {most} things from each file.", most=MAX_QUESTIONS),))
    pace = len(questions) * (_TOKENS_A_CELL / (run.model.read_speed or 200) + 0.5)
    run.emit(
        Progress(
            say(
                "Reading {count} file(s): about {time}.",
                count=len(readable),
                time=_duration(pace * len(readable)),
            ),
            0.0,
        )
    )
    rows: dict[File, list[str]] = {}
    sources: list[Source] = []
    notes, started, left = list[str](), time.monotonic(), run.seconds_left
    try:
        for done, file in enumerate(readable, 1):
            run.deadline = time.monotonic() + left + 4 * pace  # the job takes what it needs, unless it stalls
            run.check()
            rows[file] = [_cell(_ask(question, file, index), sources) for question in questions]
            pace = (pace + time.monotonic() - started) / (done + 1)
            latest = re.sub(r" \[\d+\]", "", f"{file.name}: {'; '.join(rows[file])}")[:240]
            remaining = _duration(pace * (len(readable) - done))
            text = say(
                "{done} of {count} read, about {time} left.", done=done, count=len(readable), time=remaining
            )
            run.emit(Progress(f"{text} {latest}", done / len(readable)))
        run.deadline = time.monotonic() + left
    except (Stopped, OutOfBudget):
        pass
    except ModelError as error:
        if not rows:
            raise
        notes.append(str(error))
    return Findings(tuple(sources), report=_written(questions, files, rows), notes=tuple(notes))


def _ask(question: str, file: File, index: Index) -> Fact | None:
    evidence = Evidence()
    found = add_nearest(index.search(question, [file], _PIECES), index, [file], question)
    # The works that a paper cites have authors, years and data sets of their own.
    evidence.add(map(without_bibliography, [*found, *index.contents(file, 2)]))
    ranked = evidence.rank(question)
    fact = extract(question, ranked) or read(question, worth_reading(ranked, reading_budget()))
    return fact if fact and fact.is_sure and fact.support else None


def _cell(fact: Fact | None, sources: list[Source]) -> str:
    if not fact:
        return say("not found")
    passage = next((p for p in fact.support if fact.value in p.text), fact.support[0])
    source = replace(passage.source, text=passage.text)
    if source not in sources:
        sources.append(source)
    place = f" ({as_written(source.locator)})" if source.locator else ""
    return f"{as_written(fact.value)}{place} [{sources.index(source) + 1}]"


def _duration(seconds: float) -> str:
    return (
        say("{n} min", n=round(seconds / 60)) if seconds > 90 else say("{n} s", n=5 * math.ceil(seconds / 5))
    )


def _written(questions: list[str], files: list[File], rows: dict[File, list[str]]) -> str:
    unread = [say("not read")] * len(questions)
    shown = [
        [as_written(file.name), *rows.get(file, unread)] for file in files if file in rows or not file.parts
    ]
    parts = [markdown_table([say("File"), *map(as_written, questions)], shown)] if shown else []
    notes = [say("Read {done} of {count} file(s).", done=len(rows), count=len(files))]
    notes += [as_written(file.problem) for file in files if file.problem]
    if waiting := [as_written(file.name) for file in files if file.parts and file not in rows]:
        notes.append(say("Not reached: {names}.", names=", ".join(waiting)))
    return "\n\n".join([*parts, " ".join(notes)])
