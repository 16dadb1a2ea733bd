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
from question_answering.evidence.source import Source
from question_answering.evidence.words import asked_terms, terms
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
            Writer(report.title, meanings, sentences(without_marks(written))).paragraph(draft, notes)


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
    pool, cited = Pool(report.title, meanings), [source_of(citation) for citation in report.citations]
    names = list(dict.fromkeys(source.title for source in cited if source.private))
    if names:  # the gate recalls only the last few turns, and the report may be older
        headings = "\n".join([report.title, *report.sections])
        toolbox.gate.read(passages_of(Source("", "", headings, private=True)))
    has_address = any(ADDRESS.search(turn.text) for turn in toolbox.run.history if turn.type == "human")
    public = set(terms(" ".join(f"{s.title} {s.text}" for s in cited if s.retrieved and not s.private)))
    for subject in report.title.split(" · "):
        allowed = toolbox
        if public and asked_terms(subject) <= public and not has_address:
            # It was searched for the report and came back, so it may leave whatever the follow-up holds.
            allowed = replace(toolbox, gate=Gate(Request(subject, Task.COMPOSE, subject, may_leave=True)))
        pool.join(subject, search(allowed, request, [subject], papers=False)[0])
    for name in names if FILES in toolbox.tools and not public else ():
        pool.add_whole(read_file(toolbox, request, name), MOST_EXCERPTS // min(len(names), 8))
    return pool
