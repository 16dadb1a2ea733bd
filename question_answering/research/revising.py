"""A follow-up that adds, expands, rewrites or removes a section. The reply is the whole report, as it now stands."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from langchain_core.messages import AIMessage

from question_answering.answers.answer import Answer, Part, citations_in, source_of, without_marks
from question_answering.answers.report import Report, Text, Writer
from question_answering.answers.rework import rework
from question_answering.asking import Lines, literal
from question_answering.errors import MalformedReply
from question_answering.evidence.passages import passages_of, sentences
from question_answering.evidence.pool import MOST_EXCERPTS, Meanings, Pool
from question_answering.evidence.ranking import reading_budget
from question_answering.messages import say
from question_answering.prompts.report import ADD, ALL, EXPAND, OTHER, REMOVE, REVISER, REWRITE
from question_answering.request import Request, Task
from question_answering.research.gathering import FILES, read_file, search
from question_answering.research.outlining import HEADING, capitalised, pick, question_for
from question_answering.research.privacy import ADDRESS, Gate
from question_answering.research.reporting import Clock, search_again
from question_answering.research.toolbox import Toolbox
from question_answering.run import current_run


@dataclass(frozen=True, slots=True)
class Revision:
    report: Report
    action: str
    heading: str

    def __call__(self, request: Request, toolbox: Toolbox) -> Iterator[Part]:
        report, heading = self.report, self.heading
        chosen = _prose(report) if heading == ALL else [heading]
        clock = Clock(toolbox.run, 2 * reading_budget() * len(chosen))
        changed = self.action == REMOVE and bool(report.sections.pop(heading))
        for heading in chosen if self.action != REMOVE else ():
            clock.tell(say("Writing “{heading}”", heading=heading))
            draft = Answer(lambda event: None)
            if self.action == REWRITE:
                (old,) = report.sections[heading]
                rework(draft, request, AIMessage(old.markdown, additional_kwargs={"sources": old.citations}))
            else:
                self._research(draft, request, toolbox)
            if draft.citations and draft.status == "answered":
                self._put(heading, Text(draft.text, draft.citations))
                changed = True
            clock.done += 2 * reading_budget()
        yield report.add_to if changed else self._admit

    def _admit(self, answer: Answer) -> None:
        answer.status = "not_found"
        answer.add(
            say("I could not change the answer without adding to its facts. Try other words.")
            if self.action == REWRITE
            else say("I found nothing new on “{heading}”, so the report is unchanged.", heading=self.heading)
        )

    def _put(self, heading: str, text: Text) -> None:
        sections = self.report.sections
        if heading in sections:
            sections[heading] = [text] if self.action == REWRITE else [*sections[heading], text]
        else:
            closing = [other for other in sections if other not in _prose(self.report)]
            sections[heading] = [text]
            sections |= {other: sections.pop(other) for other in closing}

    def _research(self, draft: Answer, request: Request, toolbox: Toolbox) -> None:
        report, meanings = self.report, Meanings()
        pool = _read_again(report, request, toolbox, meanings)
        if not pool.excerpts:
            return
        heading = question_for(report.title, self.heading)
        search_again(toolbox, request, [(pool, self.heading)])
        quoted = [passage for cited in report.citations for passage in passages_of(source_of(cited))]
        written = " ".join(text.markdown for texts in report.sections.values() for text in texts)
        if notes := pool.notes(pick(pool, heading, quoted), reading_budget(), quoted):
            Writer(meanings, sentences(without_marks(written))).paragraph(draft, self.heading, notes)


def revision_for(request: Request) -> Revision | None:
    run = current_run()
    reports = (Report.read(turn.text, citations_in(turn)) for turn in reversed(run.history))
    if not (report := next(filter(None, reports), None)):
        return None
    # "Shorter" is about the last reply, which need not be the report.
    is_last = bool(Report.read(run.history[-1].text, citations_in(run.history[-1])))
    prose, every = ("|".join(map(literal, headings)) for headings in (_prose(report), report.sections))
    actions = [OTHER, f"{ADD}: {HEADING}", f"{REMOVE}: ({every})"]
    if prose:
        actions += [f"{EXPAND}: ({prose})", f"{REWRITE}: ({prose}{f'|{ALL}' * is_last})"]
    prompt = (
        f"Report: {report.title}\nSections: {'; '.join(report.sections)}\nRequest: {request.message[:400]}"
    )
    try:
        reply = run.model.ask(REVISER, prompt, Lines((f"({'|'.join(actions)})",)), max_tokens=100).text
    except MalformedReply:
        return None
    action, _, heading = reply.partition(": ")
    heading = capitalised(heading.strip()) if action == ADD else heading
    return None if action == OTHER else Revision(report, action, heading)


def _prose(report: Report) -> list[str]:
    """The headings of all but the table and the closing lists."""
    fixed = (say("At a glance"), say("Where the sources differ"), say("Not found in the sources"))
    return [heading for heading in report.sections if heading not in fixed]


def _read_again(report: Report, request: Request, toolbox: Toolbox, meanings: Meanings) -> Pool:
    """A turn keeps only its quotes, so the files are read and the subjects searched once more."""
    pool, subjects = Pool(report.title, meanings), report.title.split(" · ")
    was_searched = any(cited.get("retrieved") and not cited.get("private") for cited in report.citations)
    if not was_searched and FILES in toolbox.tools:
        names = list(dict.fromkeys(cited["title"] for cited in report.citations if cited.get("private")))
        for name in names:
            pool.add_whole(read_file(toolbox, request, name), MOST_EXCERPTS // min(len(names), 8))
    if was_searched and not any(ADDRESS.search(t.text) for t in toolbox.run.history if t.type == "human"):
        # These very words were sent for the report itself, whatever the follow-up may hold.
        toolbox = replace(
            toolbox, gate=Gate(Request(report.title, Task.COMPOSE, report.title, may_leave=True))
        )
    for subject, found in zip(subjects, search(toolbox, request, subjects, papers=False), strict=True):
        part = Pool(subject, meanings)
        part.add(found, subject)
        pool.excerpts += [excerpt for excerpt in part.excerpts if excerpt not in pool.excerpts]
        pool.main |= part.main
    return pool
