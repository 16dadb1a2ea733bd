"""The answer as it grows: its text, streamed as it is added, and the citations that the text points to."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from langchain_core.messages import BaseMessage

from question_answering.events import AnswerText, Citation, Event, Status
from question_answering.evidence.passages import Passage
from question_answering.evidence.source import Source
from question_answering.messages import say

MARK = re.compile(r" ?\[(\d+(?:, ?\d+)*)\]")


def without_marks(text: str) -> str:
    """A page's own footnote marks, or a model's invented ones, would read as our citations. `a[0]` is neither."""
    return re.sub(r"(?:(?<!\w)| )(?:\[\d{1,4}\])+", "", text)


def as_quoted(text: str) -> str:
    """A source's own "[3]" stays, as text that cannot pass for one of our citations."""
    return re.sub(r"\[(\d{1,4})\]", r"\\[\1\\]", text)


def citations_in(message: BaseMessage) -> list[Citation]:
    return message.additional_kwargs.get("sources") or []


def source_of(citation: Citation) -> Source:
    """What an earlier answer quoted, to be cited again."""
    shared = {part.name for part in fields(Source)}
    known: dict[str, Any] = {name: value for name, value in citation.items() if name in shared}
    return Source(
        **{"url": "", **known, "text": citation["quote"], "authors": tuple(known.get("authors", ()))}
    )


@dataclass(slots=True)
class Answer:
    emit: Callable[[Event], None]
    text: str = ""
    short: str | None = None
    status: Status = "answered"
    citations: list[Citation] = field(default_factory=list)
    cited: dict[tuple[Source, str], int] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # for its last paragraph
    heading: str = ""  # shown only once there is text to stand under it
    _announced: int = 0

    def add(self, text: str, gap: str = "") -> None:
        if text:
            if self.heading:
                text, gap, self.heading = f"{self.heading}\n\n{text}", "\n\n", ""
            piece = gap + text if self.text else text
            self.text += piece
            self.emit(AnswerText(piece, tuple(self.citations[self._announced :])))
            self._announced = len(self.citations)

    def paragraph(self, text: str) -> None:
        self.add(text, "\n\n")

    def cite(self, source: Source, quote: str) -> str:
        if (source, quote) not in self.cited:
            self.cited[source, quote] = len(self.citations) + 1
            self.citations.append(
                Citation(
                    n=len(self.citations) + 1,
                    title=source.title,
                    url=source.url,
                    quote=quote,
                    locator=source.locator,
                    published=source.published,
                    retrieved=source.retrieved,
                    extent=source.extent,
                    authors=list(source.authors),
                    doi=source.doi,
                    private=source.private,
                )
            )
        return f"[{self.cited[source, quote]}]"

    def marks(self, passages: Iterable[Passage]) -> str:
        return "".join(self.cite(passage.source, passage.text) for passage in passages)

    def backed(self, sentence: str, passages: Iterable[Passage]) -> str:
        return f"{without_marks(sentence)} {self.marks(passages)}"

    def cut_at_limit(self) -> None:
        self.status = "cut_short"
        self.remarks.append(say("The reply reached its length limit."))


Part = Callable[[Answer], None]  # a finished piece of research, which adds itself to the answer
