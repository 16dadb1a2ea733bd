"""A report's text: writing a section, a table and the closing notes, and reading a report back from a turn."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from question_answering.answers.answer import Answer, as_quoted, source_of, without_marks
from question_answering.answers.draft import Draft
from question_answering.answers.prose import fill
from question_answering.events import AnswerText, Citation, Event
from question_answering.evidence.facts import Fact
from question_answering.evidence.passages import Passage, as_text, points_back
from question_answering.evidence.pool import Meanings, stretches
from question_answering.evidence.words import language_of, tokens_in
from question_answering.messages import say
from question_answering.prompts.report import REPORTER
from question_answering.prompts.research import asking
from question_answering.run import current_run

_FAST = 150  # tokens read in a second, by a model on a server or a graphics card
_FOOTNOTE = re.compile(r" ?\\\[\d+\\\]")  # a source's own, which on paper would pass for one of ours
_MARK = re.compile(r"(?<!\\)\[(\d+)\]")


@dataclass(slots=True)
class Writer:
    """It remembers what the report has said, so that nothing is said twice."""

    title: str
    meanings: Meanings
    said: list[str] = field(default_factory=list)
    cited: list[Passage] = field(default_factory=list)

    def paragraph(self, answer: Answer, notes: Sequence[Passage], label: str = "") -> bool:
        """Add what the notes give, a checked sentence at a time. Returns whether there was any."""
        run, before = current_run(), len(self.said)
        support: Sequence[Passage] = ()
        follows_on = False

        def note_support(passages: Sequence[Passage]) -> str:
            nonlocal support
            support = passages
            return ""

        def take(event: Event) -> None:
            nonlocal follows_on
            sentence = event.text.strip().removeprefix("- ") if isinstance(event, AnswerText) else ""
            sentence = _FOOTNOTE.sub("", sentence)
            stands = bool(support) and (follows_on or not points_back(sentence))
            if follows_on := stands and not self.meanings.repeats(sentence, self.said):
                text = f"{sentence} {answer.marks(support)}"
                if len(self.said) > before:
                    answer.add(text, " ")
                else:
                    answer.paragraph(f"**{inline(label)}:** {text}" if label else text)
                self.said.append(sentence)
                self.cited += support

        quotable = [passage for passage in notes if _stands_alone(passage)]
        draft = Draft(Answer(take), notes, note_support, free=False, quotable=quotable)
        if is_copied(notes):
            answer.remarks.append(say("The sentences are the sources' own, word for word."))
            for passage in notes:
                draft.quote(passage)
            return len(self.said) > before
        prompt = asking(_lines(notes), self.title, run.language, run.options.instructions, "Subject")
        fill(draft, REPORTER, prompt, max_tokens=60 + sum(tokens_in(passage.text) for passage in notes))
        return len(self.said) > before


def is_copied(notes: Sequence[Passage]) -> bool:
    """Where the checker cannot read the language, a small model garbles the notes and then passes its own work."""
    run, text = current_run(), " ".join(passage.text for passage in notes)
    return run.language == language_of(text) != "en" and (run.model.read_speed or _FAST) < _FAST


def _stands_alone(passage: Passage) -> bool:
    return passage.standing_alone == passage.text and not points_back(passage.text)


def _lines(notes: Sequence[Passage]) -> list[str]:
    """A line for each stretch of text, lest "he" be taken for someone of the stretch before."""
    return [without_marks(as_text(stretch.passages)) for stretch in stretches(notes)]


def inline(text: str) -> str:
    """On one line, with nothing that could pass for a citation or end a cell."""
    return " ".join(text.translate(str.maketrans("[]`|*", "()'/ ")).split())


def cell(answer: Answer, fact: Fact | None) -> str:
    return f"{inline(fact.value)} {answer.marks(fact.support)}" if fact else "–"


def add_table(answer: Answer, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A row starts with its name, and its other cells are Markdown."""
    lines = [["", *map(inline, header)], ["---"] * (len(header) + 1)]
    lines += [[inline(name), *cells] for name, *cells in rows]
    answer.heading = f"### {say('At a glance')}"
    answer.paragraph("\n".join(f"| {' | '.join(line)} |" for line in lines))


def add_conflicts(answer: Answer, pairs: Iterable[tuple[Passage, Passage]]) -> None:
    def quoted(passage: Passage) -> str:
        return f"{inline(passage.source.title)}: “{as_quoted(passage.text)}” {answer.marks([passage])}"

    _add_list(answer, say("Where the sources differ"), [" · ".join(map(quoted, pair)) for pair in pairs])


def add_gaps(answer: Answer, questions: Iterable[str]) -> None:
    _add_list(answer, say("Not found in the sources"), list(map(inline, questions)))


def _add_list(answer: Answer, heading: str, items: Sequence[str]) -> None:
    if items:
        answer.paragraph("\n".join([f"### {heading}\n", *(f"- {item}" for item in items)]))


@dataclass(slots=True)
class Text:
    """Markdown, with the citations that its marks point to."""

    markdown: str
    citations: Sequence[Citation]

    def add_to(self, answer: Answer) -> None:
        by_number = {str(citation["n"]): citation for citation in self.citations}

        def renumbered(mark: re.Match[str]) -> str:
            citation = by_number.get(mark[1])
            return answer.cite(source_of(citation), citation["quote"]) if citation else mark[0]

        answer.paragraph(_MARK.sub(renumbered, self.markdown))


@dataclass(slots=True)
class Report:
    title: str
    sections: dict[str, list[Text]]  # by heading
    citations: Sequence[Citation]

    @classmethod
    def read(cls, markdown: str, citations: Sequence[Citation]) -> "Report | None":
        title, *parts = re.split(r"(?m)^### ", markdown)
        if not (citations and parts and re.fullmatch(r"## [^\n]+\s*", title)):
            return None
        # A last paragraph with no citation holds the remarks on that one run.
        body, _, last = parts[-1].rpartition("\n\n")
        if "\n" in body and not _MARK.search(last) and not last.startswith(("- ", "| ")):
            parts[-1] = body
        split = (part.partition("\n") for part in parts)
        sections = {heading: [Text(text.strip(), citations)] for heading, _, text in split}
        return cls(title[3:].strip(), sections, citations)

    def add_to(self, answer: Answer) -> None:
        answer.paragraph(f"## {self.title}")
        for heading, texts in self.sections.items():
            answer.paragraph(f"### {heading}")
            for text in texts:
                text.add_to(answer)
