"""Checking a text claim by claim: against the user's files, and outside only with queries that they approved."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from langchain_core.tools import BaseTool

from question_answering.answers.answer import Answer, Part
from question_answering.answers.claims import claims_in, show_line, show_offer, show_tally, show_verdict
from question_answering.errors import OutOfBudget, Stopped, ToolError
from question_answering.events import Progress
from question_answering.evidence.source import Source
from question_answering.evidence.verdicts import Examiner, Mark, Verdict
from question_answering.evidence.words import is_english, mentions, plain
from question_answering.files.index import Damaged, File, Index
from question_answering.files.updating import update
from question_answering.messages import say
from question_answering.prompts.understanding import TRANSLATOR
from question_answering.reporting import literal_markdown
from question_answering.request import CHECK_COMMAND, Request
from question_answering.research import drafts
from question_answering.research.drafts import Claim
from question_answering.research.notebook import Call
from question_answering.research.privacy import approval_of, approved_in
from question_answering.research.toolbox import Toolbox
from question_answering.run import Run
from question_answering.settings import load_settings
from question_answering.traits import one_of_each_family, traits_of

OFFER = "offer-check"  # a step whose input is the command that approves the searches
MOST_QUERIES = 20  # in one offer, so that they can be read
_PIECES, _READ_WHOLE = 5, 12
_SECONDS_A_CLAIM = 30
_NOTES = 3


def check(request: Request, toolbox: Toolbox) -> Iterator[Part]:
    approved, message = approved_in(request.message)
    job = _Check(toolbox, approved)
    if approved and not message:
        claims = _left_open(toolbox.run, approved)
    else:
        try:
            claims = job.read(message)
        except ToolError as error:
            yield partial(_give_up, str(error))
            return
    if not claims:
        wanted = say("I found no claims to check. Paste the text after your request, or send it as a file.")
        yield partial(_give_up, " ".join([*job.notes, wanted]))
        return
    yield from job.mark(claims)


@dataclass(slots=True)
class _Check:
    toolbox: Toolbox
    approved: Sequence[str]
    index: Index | None = None
    files: list[File] = field(default_factory=list)  # the evidence
    notes: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # around a pasted text, as no claims
    examiner: Examiner = field(default_factory=Examiner)
    found: list[Source] = field(default_factory=list)  # by the approved searches
    asked: set[str] = field(default_factory=set)  # approved queries that a service answered

    def read(self, message: str) -> list[Claim]:
        """Find the text, and set the files that may serve as evidence for it."""
        files, draft = self._list_files(), None
        is_a_name = any(message == file.name for file in files)
        sentences, self.skipped = drafts.without_instruction("" if is_a_name else message)
        if not sentences:
            chosen, self.skipped = drafts.find_draft(message, files), []
            if isinstance(chosen, str):
                sentences, self.skipped = drafts.without_instruction(chosen)
            elif self.index:
                draft = chosen
                sentences = drafts.sentences_of("\n".join(part.text for part in self.index.contents(draft)))
                self.notes += [say("The text is {name}.", name=literal_markdown(draft.name))] * bool(
                    sentences
                )
        files = [file for file in files if file is not draft]
        files = [file for file in files if mentions(message, file.path.name)] or files
        problems = [note for file in filter(None, [draft, *files]) for note in file.problem.splitlines()]
        self.notes += map(literal_markdown, problems[:_NOTES])
        if problems[_NOTES:]:
            self.notes.append(say("Other files not fully read: {count}.", count=len(problems) - _NOTES))
        self.files = [file for file in files if file.parts]
        for copy in self._copies(sentences):
            self.files.remove(copy)
            self.notes.append(
                say(
                    "{name} holds this very text, so it is no evidence for it.",
                    name=literal_markdown(copy.name),
                )
            )
        return drafts.numbered(sentences)

    def mark(self, claims: Sequence[Claim]) -> Iterator[Part]:
        run, verdicts, skipped = self.toolbox.run, dict[Claim, Verdict | None](), list[str]()
        is_own_computer = load_settings().personal
        for query in self.approved:
            self._allow_time(is_own_computer)
            self._search_outside(query)
        has_sources = bool(self.files or self._local_searches or self.asked)
        if not (has_sources or self.approved):
            self.notes.append(say("I have no files to check this against."))
        if has_sources and not run.model_writes(run.language):
            self.notes.append(say("This model is weak in this language, so read each quote yourself."))
        yield partial(show_line, " ".join(dict.fromkeys(self.notes)))
        for done, claim in enumerate(claims):
            doing = say("Checking claim {n} of {all}", n=done + 1, all=len(claims))
            run.emit(Progress(doing, done / len(claims)))
            try:
                self._allow_time(is_own_computer)
                verdict = self._judge(claim) if has_sources else None
                is_open = not verdict or verdict.mark is Mark.NOT_FOUND
                if is_open and not any(map(str.isdigit, claim.text)) and not drafts.is_claim(claim.text):
                    skipped.append(claim.text)
                    continue
            except (Stopped, OutOfBudget):
                rest = say(
                    "Not checked: the last {count} sentence(s), from “{start}”.",
                    count=len(claims) - done,
                    start=literal_markdown(claim.text[:80]),
                )
                yield partial(show_line, rest)
                raise
            verdicts[claim] = verdict
            yield partial(show_verdict, claim.number - len(skipped), claim.text, verdict)
        yield partial(
            show_tally, [verdict.mark for verdict in verdicts.values() if verdict], self.skipped + skipped
        )
        yield from self._offer([c for c, v in verdicts.items() if not v or v.mark is Mark.NOT_FOUND])

    def _allow_time(self, is_own_computer: bool) -> None:
        """A long draft takes as long as it takes, unless others are waiting for the same machine."""
        run = self.toolbox.run
        if is_own_computer:
            run.deadline = max(run.deadline, time.monotonic() + 2 * _SECONDS_A_CLAIM)
        run.check()

    def _judge(self, claim: Claim) -> Verdict:
        """The user's own word comes first."""
        for gather in (self._in_files, self._in_collections, lambda claim: self.found):
            verdict = self.examiner.judge(claim.text, claim.subject, gather(claim))
            if verdict.mark is not Mark.NOT_FOUND:
                break
        return verdict

    def _in_files(self, claim: Claim) -> list[Source]:
        if not (self.index and self.files):
            return []
        if len(self.files) <= _READ_WHOLE:  # then even what shares no word with the claim is found
            whole = [part for file in self.files for part in self.index.contents(file, _READ_WHOLE + 1)]
            if len(whole) <= _READ_WHOLE:
                return whole
        run, wordings = self.toolbox.run, [claim.in_context]
        if not is_english(claim.text) and run.model_writes(run.language):  # the files may be in English
            wordings.append(run.model.ask(TRANSLATOR, claim.text, max_tokens=80).text)
        return [part for words in wordings for part in self.index.search(words, self.files, _PIECES)]

    @property
    def _local_searches(self) -> list[BaseTool]:
        return [t for t in self.toolbox.searchers if not traits_of(t).outside and t.name != "documents"]

    def _in_collections(self, claim: Claim) -> list[Source]:
        seen = self.toolbox.call_all([Call.of(tool, claim.in_context) for tool in self._local_searches])
        return [source for observation in seen for source in observation.findings.sources]

    @property
    def _outside_searches(self) -> list[BaseTool]:
        """One of each kind, an encyclopedia first."""
        outside = [tool for tool in self.toolbox.searchers if traits_of(tool).outside]
        return sorted(one_of_each_family(outside), key=lambda tool: traits_of(tool).family != "encyclopedia")

    def _search_outside(self, query: str) -> None:
        if not self._outside_searches:
            self.notes.append(say("No search tool is switched on."))
        for seen in self.toolbox.call_all([Call.of(tool, query) for tool in self._outside_searches]):
            self.found += seen.findings.sources
            self.notes += filter(None, [seen.error])
            self.asked.update([] if seen.error else [query])

    def _offer(self, claims: Sequence[Claim]) -> Iterator[Part]:
        earlier = [
            query
            for turn in self.toolbox.run.history
            if self.approved
            for query in approved_in(turn.text.removeprefix(CHECK_COMMAND))[0]
        ]
        queries = [
            query
            for query in dict.fromkeys(claim.query for claim in claims)
            if query and query not in self.asked and (query in self.approved or query not in earlier)
        ]
        if queries and self._outside_searches:
            command = approval_of(queries[:MOST_QUERIES])
            self.toolbox.note(OFFER, command, say("Not sent."), outcome="empty")
            yield partial(show_offer, queries[:MOST_QUERIES], len(queries[MOST_QUERIES:]), command)

    def _list_files(self) -> list[File]:
        run, settings = self.toolbox.run, load_settings()
        if "documents" not in self.toolbox.tools:
            return []
        self.index = Index(run.options.index_dir or settings.data_dir / "index")
        with suppress(Damaged):  # it has been thrown away
            return update(self.index, run, settings)
        return update(self.index, run, settings)

    def _copies(self, sentences: Sequence[str]) -> list[File]:
        """An earlier upload of the same draft would bear out every word of it."""
        sample = [plain(s) for s in sorted(sentences, key=len, reverse=True)[:10]]
        if not self.index or len(sample) < 3:
            return []
        holders = [
            {
                part.title
                for part in self.index.search(sentence, self.files, _PIECES)
                if sentence in plain(part.text)
            }
            for sentence in sample
        ]
        return [file for file in self.files if 2 * sum(file.name in names for names in holders) > len(sample)]


def _left_open(run: Run, approved: Sequence[str]) -> list[Claim]:
    """What the check that offered these searches did not find; if they were edited, what the last check did not."""
    replies = [turn.text for turn in reversed(run.history) if turn.type == "ai" and claims_in(turn.text)]
    listed = claims_in(
        next((text for text in replies if approval_of(approved) in text), "".join(replies[:1]))
    )
    return [
        Claim(number, claim.text, claim.subject)
        for (number, mark, _), claim in zip(
            listed, drafts.numbered([text for _, _, text in listed]), strict=True
        )
        if mark is Mark.NOT_FOUND
    ]


def _give_up(reason: str, answer: Answer) -> None:
    answer.status = "not_found"
    answer.paragraph(reason)
