"""Working through files one at a time. Code finds passages, and the model may only pick from them."""

import math
import re
import time
from collections import Counter
from dataclasses import dataclass, field, replace

from question_answering.asking import OneOf, Role
from question_answering.errors import ModelError, OutOfBudget, Stopped
from question_answering.events import Progress
from question_answering.evidence.passages import Passage, passages_of
from question_answering.evidence.questions import Question
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.spans import candidates
from question_answering.evidence.words import language_of, terms
from question_answering.files.index import File, Index
from question_answering.run import current_run
from question_answering.tools.documents.aspects import Aspect, aspect_for
from question_answering.tools.documents.jobs import Job
from question_answering.tools.documents.wording import as_written, markdown_table, say

MAX_FILES = 500
MAX_ASPECTS = 6
UNKNOWN = "unknown"
_SHOWN = 3  # sentences for one choice
_TOKENS_A_CHOICE = 190
_SUMMARY_SENTENCES = 7
_BACK_MATTER = re.compile(r"references|bibliography|acknowledg|참고 ?문헌", re.IGNORECASE)
_OTHERS_WORK = re.compile(r"related work|background|관련 연구", re.IGNORECASE)
_OWN_WORK = re.compile(
    r"\b(?:we|our|this (?:paper|study|work|report))\b|본 (?:논문|연구|보고서)", re.IGNORECASE
)
_NAME = r"[A-Z][\w-]*(?: [A-Z\d][\w-]*){0,3}"
_LIST = re.compile(rf"{_NAME}(?:, {_NAME})*,? and {_NAME}")
_SUMS_UP = re.compile(r"abstract|summary|conclusion|초록|요약|결론", re.IGNORECASE)

EXTRACTOR = Role(
    "extractor",
    f"Answer the question with a phrase from the text. If there is none, reply {UNKNOWN}.",
    (
        (
            "Samples were dried overnight.\nWe grew them in peat, sand and loam.\nQuestion: Which soil?",
            "peat, sand and loam",
        ),
        ("The budget is discussed in a later section.\nQuestion: Which budget?", UNKNOWN),
        (
            "The lease runs for a year.\nRent is $900 a month, paid in advance.\nQuestion: Which rent?",
            "$900 a month",
        ),
    ),
)
PICKER = Role(
    "picker",
    f"Give the number of the sentence that best tells what is asked for, or {UNKNOWN} if none does.",
    (
        ("1. Figure 2 shows the site.\n2. The dam cut flooding by half.\nFind: main point", "2"),
        ("1. Speed is limited to 30 km/h in town.\nFind: author", UNKNOWN),
        ("1. Our sample was small and from one city.\n2. We thank the staff.\nFind: weakness", "1"),
    ),
)


@dataclass(slots=True)
class _Report:
    job: Job
    index: Index
    sources: list[Source] = field(default_factory=list)

    def cite(self, text: str, passage: Passage) -> str:
        source = replace(passage.source, text=passage.text)
        if source not in self.sources:
            self.sources.append(source)
        place = f" ({as_written(source.locator)})" if source.locator else ""
        return f"{as_written(text)}{place} [{self.sources.index(source) + 1}]"

    def passages(self, file: File) -> list[Passage]:
        """Up to the list of references, whose titles are about other work."""
        found: list[Passage] = []
        heading = ""
        for source in self.index.contents(file):
            for passage in passages_of(source):
                heading = passage.heading or heading
                if not _BACK_MATTER.match(heading):
                    found.append(replace(passage, heading=heading))
        return found

    def cells(self, file: File, aspects: list[Aspect], sentences: int) -> list[str]:
        passages = self.passages(file)
        if not aspects:
            return [self.cite(passage.text, passage) for passage in _key_sentences(passages, sentences)]
        found = [_extract(aspect, passages) for aspect in aspects]
        return [self.cite(*answer) if answer else say("not_found") for answer in found]


def work_through(job: Job, index: Index) -> Findings:
    run, report = current_run(), _Report(job, index)
    readable = [file for file in job.files if file.parts]
    if len(readable) > MAX_FILES:
        return Findings(report=say("too_many", len(readable), MAX_FILES))
    if len(job.aspects) > MAX_ASPECTS:
        return Findings(report=say("too_wide", len(job.aspects), MAX_ASPECTS))
    sentences = _SUMMARY_SENTENCES if len(readable) == 1 else 2
    pace = (len(job.aspects) or sentences) * (_TOKENS_A_CHOICE / (run.model.read_speed or 200) + 0.5)
    run.emit(Progress(say("estimate", len(readable), _duration(pace * len(readable))), 0.0))
    rows: dict[File, list[str]] = {}
    started, left = time.monotonic(), run.seconds_left
    try:
        aspects = [aspect_for(words) for words in job.aspects]
        for done, file in enumerate(readable, 1):
            run.deadline = time.monotonic() + left + 4 * pace  # the job takes what it needs, unless it stalls
            run.check()
            rows[file] = report.cells(file, aspects, sentences)
            pace = (pace + time.monotonic() - started) / (done + 1)
            latest = re.sub(r" \[\d+\]", "", f"{file.name}: {'; '.join(rows[file])}")[:240]
            remaining = _duration(pace * (len(readable) - done))
            run.emit(Progress(say("progress", done, len(readable), remaining, latest), done / len(readable)))
        run.deadline = time.monotonic() + left
    except (Stopped, OutOfBudget):
        pass
    except ModelError as error:
        if not rows:
            raise
        return Findings(tuple(report.sources), report=_written(job, rows), notes=(str(error),))
    return Findings(tuple(report.sources), report=_written(job, rows))


def _duration(seconds: float) -> str:
    return say("minutes", round(seconds / 60)) if seconds > 90 else say("seconds", 5 * math.ceil(seconds / 5))


def _written(job: Job, rows: dict[File, list[str]]) -> str:
    if job.aspects:
        unread = [say("not_read")] * len(job.aspects)
        shown = [
            [as_written(file.name), *rows.get(file, unread)]
            for file in job.files
            if file in rows or not file.parts
        ]
        parts = [markdown_table([say("file"), *map(as_written, job.aspects)], shown)] if shown else []
    else:
        parts = [
            f"**{as_written(file.name)}**\n\n"
            + "\n".join(f"- {line}" for line in lines or [say("not_found")])
            for file, lines in rows.items()
        ]
    notes = [say("read", len(rows), len(job.files))]
    notes += [say("from_passages" if job.aspects else "key_sentences")] * bool(rows) + [
        say("newest")
    ] * job.guessed
    notes += [as_written(file.problem) for file in job.files if file.problem]
    if waiting := [as_written(file.name) for file in job.files if file.parts and file not in rows]:
        notes.append(say("not_reached", ", ".join(waiting)))
    return "\n\n".join([*parts, " ".join(notes)])


def _extract(aspect: Aspect, passages: list[Passage]) -> tuple[str, Passage] | None:
    def score(passage: Passage) -> float:
        standing = bool(_OWN_WORK.search(passage.text)) - bool(_OTHERS_WORK.search(passage.heading))
        return aspect.fit(passage) + 0.4 * standing

    best = sorted((p for p in passages if aspect.fit(p) and " " in p.text), key=score, reverse=True)[:_SHOWN]
    if not best:
        return None
    if aspect.is_prose:
        chosen = _pick(best, aspect.name, UNKNOWN)
        return (chosen.text, chosen) if chosen else None
    offered = candidates(Question(aspect.name, "phrase"), best)
    offered += [names for passage in best for names in _LIST.findall(passage.text)]
    phrases = {
        phrase: p
        for p in reversed(best)
        for phrase in offered
        if phrase in p.text and aspect.is_beside(_whole_list(phrase, p.text), p.text)
    }
    prompt = "\n".join([*(passage.text for passage in best), f"Question: Which {aspect.name}?"])
    reply = current_run().model.ask(EXTRACTOR, prompt, OneOf((*phrases, UNKNOWN)), max_tokens=120).text
    return (_whole_list(reply, phrases[reply].text), phrases[reply]) if reply in phrases else None


def _whole_list(phrase: str, sentence: str) -> str:
    """A model that picks one name of "A, B and C" means them all."""
    lists = (found[0] for found in _LIST.finditer(sentence))
    return next((names for names in lists if phrase.removeprefix("the ") in names), phrase)


def _pick(options: list[Passage], wanted: str, *or_else: str) -> Passage | None:
    """The options come best first, which stands if the model cannot read their language."""
    model = current_run().model
    if model.languages is not None and language_of(options[0].text) not in model.languages:
        return options[0]
    lines = [f"{number}. {passage.text}" for number, passage in enumerate(options, 1)]
    numbered = {str(number): passage for number, passage in enumerate(options, 1)}
    return numbered.get(
        model.ask(PICKER, "\n".join([*lines, f"Find: {wanted}"]), OneOf((*numbered, *or_else))).text
    )


def _key_sentences(passages: list[Passage], count: int) -> list[Passage]:
    """One from each stretch of the file: those with most of its frequent words, and something new."""
    whole = [p for p in passages if len(p.terms) >= 5 and re.fullmatch(r"[^a-z].*[.!?。다][\"”]?", p.text)]
    pool = list({p.text: p for p in (whole if len(whole) >= count else passages)}.values())
    frequency = Counter(term for passage in pool for term in passage.terms if not term.isdigit())
    weight = {term: math.log(times) for term, times in frequency.items()}
    title = set(terms(" ".join(pool[0].source.links))) if pool else set()

    def score(passage: Passage) -> float:
        central = sum(weight.get(term, 0) for term in passage.terms) / (len(passage.terms) + 8)
        marks = (
            _SUMS_UP.search(passage.heading),
            _OWN_WORK.search(passage.text),
            passage is pool[0],
            len(title & passage.terms) > 2,
        )
        flaws = (
            passage.leans_back and not marks[1],
            _OTHERS_WORK.search(passage.heading),
            re.search(
                r"[=∈]|(?:Fig|Table)\b|Figure|^(?:•|There|Thus|Moreover|Then|First|Second|However)",
                passage.text,
            ),
        )
        return central * (1 + 0.3 * sum(map(bool, marks))) * 0.6 ** sum(map(bool, flaws))

    count = min(count, math.ceil(len(pool) / 2))
    chosen = []
    for part in range(count):
        stretch = pool[len(pool) * part // count : len(pool) * (part + 1) // count]
        best = sorted(stretch, key=score, reverse=True)[:_SHOWN]
        chosen.append(_pick(best, "main point") or best[0])
        weight.update({term: weight.get(term, 0) * 0.6 for term in chosen[-1].terms})
    return chosen
