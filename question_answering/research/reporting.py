"""Making a report: read, outline, search for what is missing, and write one section after another."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from question_answering.answers.answer import Answer, Part
from question_answering.answers.report import (
    Writer,
    add_conflicts,
    add_gaps,
    add_table,
    cell,
    inline,
    is_copied,
)
from question_answering.events import Progress, Thought
from question_answering.evidence.conflicts import conflicts
from question_answering.evidence.facts import Fact, extract, read
from question_answering.evidence.overview import overview
from question_answering.evidence.passages import Excerpt, Passage
from question_answering.evidence.pool import MOST_EXCERPTS, Meanings, Pool
from question_answering.evidence.ranking import RELEVANT, reading_budget
from question_answering.evidence.themes import nearest, themes
from question_answering.evidence.words import keywords, plain, tokens_in
from question_answering.messages import say
from question_answering.request import ON_FILES, SEARCH_COMMAND, Request, Task
from question_answering.research.gathering import english_name, names_of_files, read_file, search
from question_answering.research.outlining import (
    Scope,
    capitalised,
    columns,
    in_order,
    lacking,
    name_theme,
    pick,
    question_for,
    scope_of,
    title_for,
)
from question_answering.research.toolbox import Toolbox
from question_answering.run import Run
from question_answering.settings import load_settings
from question_answering.traits import traits_of

_READ_PER_WRITTEN = 4.2  # a local model reads about so many tokens in the time that it writes one
_PARAGRAPH = 300  # tokens of notes, at most
_SUMMARY, _ROW = 140, 150
_FEW_EXCERPTS = 12
_MOST_CONFLICTS, _MOST_COMPARED = 4, 4


@dataclass(frozen=True, slots=True)
class Length:
    sections: int
    paragraphs: int  # of each
    files: int


SHORT, THOROUGH = Length(5, 1, 8), Length(8, 2, 30)


@dataclass(slots=True)
class Clock:
    """Tells how long the rest will take, and holds the time limit off while the work keeps to that."""

    run: Run
    total: float  # tokens of notes to be written up
    done: float = 0
    _spare: float = field(init=False)
    _started: float = field(init=False)

    def __post_init__(self) -> None:
        self._spare, self._started = max(self.run.seconds_left, 0), time.monotonic()

    def tell(self, doing: str) -> None:
        pace = (1.5 + 0.7 * _READ_PER_WRITTEN) / (self.run.model.read_speed or 200)
        pace = (pace * _PARAGRAPH + time.monotonic() - self._started) / (_PARAGRAPH + self.done)
        seconds = pace * max(self.total - self.done, 20)
        self.run.deadline = time.monotonic() + self._spare + 2 * seconds
        left = (
            say("{n} min", n=round(seconds / 60))
            if seconds > 90
            else say("{n} s", n=10 * math.ceil(seconds / 10))
        )
        text = say("{doing}. About {time} left.", doing=doing, time=left)
        self.run.emit(Progress(text, min(self.done / self.total, 1.0)))


def write_report(request: Request, toolbox: Toolbox) -> Iterator[Part]:
    thorough = toolbox.run.options.thorough
    length = THOROUGH if (load_settings().thorough if thorough is None else thorough) else SHORT
    yield _Reporting(request, toolbox, length).write


def search_again(toolbox: Toolbox, request: Request, wanted: Sequence[tuple[Pool, str]]) -> None:
    queries = [f"{pool.subject} {' '.join(keywords(heading))}" for pool, heading in wanted]
    found = search(toolbox, request, queries, papers=False)
    for (pool, _), query, sources in zip(wanted, queries, found, strict=True):
        pool.add(sources, query)


@dataclass(slots=True)
class _Section:
    heading: str
    theme: Sequence[Excerpt] = ()  # with none, its notes are yet to be looked for
    is_asked: bool = False
    notes: list[tuple[Pool, list[Passage]]] = field(default_factory=list)

    def holds(self, passages: set[Passage]) -> bool:
        return any(passages.intersection(notes) for _, notes in self.notes)


@dataclass(slots=True)
class _Reporting:
    request: Request
    toolbox: Toolbox
    length: Length
    writer: Writer = field(default_factory=lambda: Writer("", Meanings()))
    pools: list[Pool] = field(default_factory=list)  # one for each thing or file that is compared
    is_of_files: bool = False
    noted: list[Passage] = field(default_factory=list)

    def write(self, answer: Answer) -> None:
        run, request = self.toolbox.run, self.request
        paragraph = min(reading_budget(), _PARAGRAPH)
        total = paragraph * self.length.paragraphs * self.length.sections
        clock = Clock(run, total + 3 * paragraph)
        clock.tell(say("Reading the sources"))
        scope = scope_of(request)
        gaps = self._read(scope, answer)
        if self.pools:
            clock.tell(say("Finding their themes"))
            title = " · ".join(map(capitalised, scope.subjects)) or title_for(self.pools, self.toolbox.gate)
            self.writer.title = title
            tokens = total // max(len(scope.parts) or self.length.sections, self.length.sections - 2)
            tokens *= 2 if is_copied(self.pools[0].passages[:5]) else 1  # those cost no time
            sections = self._outline(title, scope, tokens)
            run.emit(Thought(_outline(sections)))
            clock.done, clock.total = paragraph, paragraph + tokens * len(sections)
            for at, section in enumerate(sections):
                clock.tell(_writing([later.heading for later in sections[at:]]))
                if at:
                    self._research(title, section, tokens)
                if not self._write_section(answer, title, section) and at and not section.theme:
                    gaps.append(section.heading)
                clock.done += tokens
        if answer.citations:
            if len(self.pools) > _MOST_COMPARED:
                self._list_works(answer, sections)
            elif len(self.pools) > 1:
                self._compare(answer, clock)
            self._close(answer, gaps)
        else:
            # A whole report from memory would look as well founded as any other.
            answer.status = "not_found"
            answer.paragraph(say("I could not find this in the sources."))

    def _read(self, scope: Scope, answer: Answer) -> list[str]:
        """Fill the pools. Returns the subjects or files in which there is nothing."""
        request, toolbox, meanings = self.request, self.toolbox, self.writer.meanings
        attached, names = toolbox.run.options.attached, []
        every = request.task is Task.SURVEY or not scope.subjects
        if (request.task in ON_FILES or attached or every) and len(scope.subjects) < 2:
            names = names_of_files(toolbox, request, "".join(scope.subjects), every=every)
        files = {name: read_file(toolbox, request, name) for name in names[: self.length.files]}
        if unread := names[self.length.files :]:
            answer.remarks.append(say("Not reached: {names}.", names=inline(", ".join(unread))))
        if not (every and files):
            self.pools = [Pool(subject, meanings) for subject in scope.subjects]
            for pool, found in zip(
                self.pools, search(toolbox, request, scope.subjects, papers=True), strict=True
            ):
                whole = [source for sources in files.values() for source in sources]
                pool.add([*whole, *(source for source in found if source.title not in files)], pool.subject)
        for pool in self.pools:
            if len(pool.excerpts) < _FEW_EXCERPTS and (name := english_name(toolbox, pool.subject)):
                pool.join(name, search(toolbox, request, [name], papers=True)[0])
        is_vague = request.task is Task.SUMMARY or attached  # the "subject" may be a word for the files
        if files and (every or (is_vague and not any(pool.main or pool.excerpts[5:] for pool in self.pools))):
            self.is_of_files, self.pools = True, [Pool(name, meanings) for name in files]
            for pool in self.pools:
                pool.add_whole(files[pool.subject], MOST_EXCERPTS // min(len(files), 8))
        empty = [pool.subject for pool in self.pools if not pool.excerpts]
        self.pools = [pool for pool in self.pools if pool.excerpts]
        return empty

    def _outline(self, title: str, scope: Scope, tokens: int) -> list[_Section]:
        """A summary, and then the parts that were asked for, or else the themes that the sources hold."""
        summary = _Section(say("Summary"))
        if self.is_of_files and len(self.pools) == 1 and len(self.pools[0].excerpts) > 3 * _FEW_EXCERPTS:
            # A long file's themes are its longest parts, and seldom its findings.
            sources = list(dict.fromkeys(excerpt.source for excerpt in self.pools[0].excerpts))
            self._note(summary, [entry.excerpt for entry in overview(sources, _PARAGRAPH)], 2 * _PARAGRAPH)
        elif len(self.pools) <= _MOST_COMPARED:
            openings = [excerpt for pool in self.pools for excerpt in pool.opening()]
            self._note(summary, openings, max(_SUMMARY, tokens * 2 // 3))
        if scope.parts:
            return [summary, *(_Section(capitalised(part), is_asked=True) for part in scope.parts)]
        gate, sections = self.toolbox.gate, {plain(summary.heading): summary}
        for theme in themes(self.pools, self.length.sections, self.noted):
            self._note(section := _Section("", theme), theme, tokens)
            if section.notes:
                notes = [passage for _, own in section.notes for passage in own]
                section.heading = name_theme(title, notes, gate, is_one=len(self.pools) == 1)
                if (first := sections.setdefault(plain(section.heading), section)) is not section:
                    first.notes += section.notes
                self.toolbox.run.emit(Progress(_outline(sections.values())))
        has_room = self.length is THOROUGH or len(sections) <= self.length.sections
        if has_room and len(self.pools) == 1 and not self.is_of_files:
            missing = lacking(title, [section.heading for section in sections.values()][1:], gate)
            sections.setdefault(plain(missing), _Section(missing))
        headings = [section.heading for section in sections.values()][1:]
        # One file is best followed in its own order.
        if not (self.is_of_files and len(self.pools) == 1):
            headings = in_order(title, headings)
        rest = _Section(say("Other files"))
        for pool in self.pools if self.is_of_files else ():
            if set(pool.passages).isdisjoint(self.noted):  # a review leaves none out
                rest.theme = pool.opening()
                self._note(rest, rest.theme, _SUMMARY)
        return [summary, *(sections[plain(heading)] for heading in headings), *[rest] * bool(rest.notes)]

    def _research(self, title: str, section: _Section, tokens: int) -> None:
        """Where the pools have little for a section, the sources are asked again."""
        if section.theme:
            held = sum(tokens_in(passage.text) for _, notes in section.notes for passage in notes)
            if self.is_of_files or (self.length is SHORT and held >= tokens / 3):
                return
            known = {excerpt for pool in self.pools for excerpt in pool.excerpts}
            search_again(self.toolbox, self.request, [(pool, section.heading) for pool in self.pools])
            new = [excerpt for pool in self.pools for excerpt in pool.excerpts if excerpt not in known]
            if new := nearest(self.pools[0], section.theme, new):
                self._note(section, new, tokens - held)
            return
        heading, best = question_for(title, section.heading), []
        self.toolbox.gate.derived(heading.question, section.heading)
        most = max(4 // len(self.pools), 2)
        for pool in self.pools:
            picked = pick(pool, heading, self.noted, most)
            if len(picked) < 2 and not self.is_of_files:
                known = set(pool.excerpts)
                search_again(self.toolbox, self.request, [(pool, heading.text)])
                if new := [excerpt for excerpt in pool.excerpts if excerpt not in known]:
                    picked += pick(replace(pool, excerpts=new), heading, self.noted, most)
            best += picked
        # One stray excerpt is no ground for a section of the model's own.
        if section.is_asked or len(best) > 1:
            self._note(section, best, tokens)

    def _note(self, section: _Section, best: Sequence[Excerpt], tokens: int) -> None:
        """Each pool's notes are written up apart, so that nothing is said of the wrong thing."""
        shares = [(pool, own) for pool in self.pools if (own := [e for e in best if pool.holds(e)])]
        if self.is_of_files:
            shares = sorted(shares, key=lambda share: best.index(share[1][0]))[: max(tokens // 50, 1)]
        for pool, own in shares:
            if notes := pool.notes(own, tokens // len(shares), self.noted):
                self.noted += notes
                section.notes.append((pool, notes))

    def _write_section(self, answer: Answer, title: str, section: _Section) -> bool:
        before = answer.text
        answer.heading = ("" if before else f"## {inline(title)}\n\n") + f"### {inline(section.heading)}"
        try:
            if len(self.pools) > _MOST_COMPARED and not before and section.heading == say("Summary"):
                names = "; ".join(inline(self._label(pool)) for pool in self.pools)
                answer.paragraph(
                    say("This review covers {count} files: {names}.", count=len(self.pools), names=names)
                )
            for pool, notes in section.notes:
                for some in _paragraphs(notes):
                    self.writer.paragraph(answer, some, self._label(pool))
        finally:
            answer.heading = ""
        return answer.text != before

    def _label(self, pool: Pool) -> str:
        if len(self.pools) == 1:
            return ""
        return (pool.own_title or pool.subject) if self.is_of_files else capitalised(pool.subject)

    def _list_works(self, answer: Answer, sections: Sequence[_Section]) -> None:
        """Too many to ask questions of: where in the report each one is."""
        rows = []
        for pool in self.pools:
            source, cited = pool.excerpts[0].source, set(pool.passages) & set(self.writer.cited)
            headings = "; ".join(section.heading for section in sections if section.holds(cited))
            made = ", ".join(filter(None, [*source.authors[:3], source.published[:4]]))
            rows.append([self._label(pool), inline(made) or "–", inline(headings) or "–"])
        kept = [0, 1, 2] if any(row[1] != "–" for row in rows) else [0, 2]
        header = ["", say("By"), say("Cited under")]
        add_table(answer, [header[at] for at in kept[1:]], ([row[at] for at in kept] for row in rows))

    def _compare(self, answer: Answer, clock: Clock) -> None:
        clock.total += _ROW * len(self.pools)
        clock.tell(_writing([say("At a glance")]))
        asked, rows = columns(self.pools, self.request), []
        for pool in self.pools:
            name = say("the document") if self.is_of_files else pool.subject
            rows.append([_find(pool, column.question.replace("X", name, 1), column.text) for column in asked])
            clock.done += _ROW
            clock.tell(_writing([say("At a glance")]))
        if filled := [at for at in range(len(asked)) if sum(bool(row[at]) for row in rows) > len(rows) / 2]:
            cells = ([cell(answer, row[at]) for at in filled] for row in rows)
            named = ([self._label(pool), *row] for pool, row in zip(self.pools, cells, strict=True))
            add_table(answer, [asked[at].text for at in filled], named)

    def _close(self, answer: Answer, gaps: Sequence[str]) -> None:
        # Two things that are compared differ without disagreeing.
        groups = [self.pools] if self.is_of_files else [[pool] for pool in self.pools]
        pairs: list[tuple[Passage, Passage]] = []
        for group in groups:
            found = [passage for pool in group for passage in pool.passages]
            pairs += conflicts((p for p in self.writer.cited if p in found), found, self.writer.meanings)
        add_conflicts(answer, pairs[:_MOST_CONFLICTS])
        add_gaps(answer, gaps)
        reaches_outside = any(traits_of(tool).outside for tool in self.toolbox.searchers)
        if reaches_outside and not self.request.may_leave:
            answer.remarks.append(
                say(
                    "Only your files were read. To add outside sources, start the request with `{command}`.",
                    command=SEARCH_COMMAND.strip(),
                )
            )


def _outline(sections: Iterable[_Section]) -> str:
    return say("Outline: {headings}", headings=" · ".join(section.heading for section in sections))


def _writing(headings: Sequence[str]) -> str:
    if len(headings) == 1:
        return say("Writing “{heading}”", heading=headings[0])
    return say("Writing “{heading}”, then {rest}", heading=headings[0], rest=" · ".join(headings[1:]))


def _paragraphs(notes: Sequence[Passage]) -> list[list[Passage]]:
    """Of about equal length, and parted only where the source's own text breaks."""
    total = sum(tokens_in(passage.text) for passage in notes)
    size, paragraphs = total / (math.ceil(total / _PARAGRAPH) or 1), list[list[Passage]]()
    for passage in notes:
        last = paragraphs[-1] if paragraphs else []
        if last and (
            passage.follows(last[-1])
            or sum(tokens_in(p.text) for p in last) < 0.8 * size
            or total <= _PARAGRAPH
        ):
            last.append(passage)
        else:
            paragraphs.append([passage])
    return paragraphs


def _find(pool: Pool, question: str, heading: str) -> Fact | None:
    ranked = pool.rank(question, heading)
    fact = extract(question, ranked) or read(question, [e for e in ranked[:1] if e.score >= RELEVANT - 4])
    return fact if fact and fact.is_sure and fact.support else None
