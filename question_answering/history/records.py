"""Conversations and files as the rest of the program sees them. Times are in UTC."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from question_answering.events import AnswerText, Citation, Event, Result

LOCAL_OWNER = "local"  # the one person of a personal app, on the page and through the API
KEY_OWNER = "api"  # whoever has the API key and names no user: perhaps a whole team

State = Literal["running", "finished", "failed", "interrupted"]
_TITLE_CHARS = 80


def as_title(text: str) -> str:
    """A conversation's title starts as that of its first question."""
    title = " ".join(text.split())
    return title if len(title) <= _TITLE_CHARS else title[: _TITLE_CHARS - 1] + "…"


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    title: str
    created: datetime
    updated: datetime


@dataclass(frozen=True, slots=True)
class Turn:
    """One question. `interrupted` means that the process that ran it died."""

    id: int
    question: str
    asked: datetime
    state: State
    events: tuple[Event, ...] = ()  # thoughts, plans and steps; without a result, also the answer so far
    result: Result | None = None
    error: str = ""

    @property
    def output(self) -> str:
        if self.result:
            return self.result["output"]
        return "".join(event.text for event in self.events if isinstance(event, AnswerText))

    @property
    def sources(self) -> list[Citation]:
        if self.result:
            return self.result["sources"]
        return [source for event in self.events if isinstance(event, AnswerText) for source in event.sources]


@dataclass(frozen=True, slots=True)
class Exchange:
    """A finished turn without its steps: what memory is made of."""

    id: int
    question: str
    result: Result


@dataclass(frozen=True, slots=True)
class Summary:
    text: str = ""
    through: int = 0  # the id of the last turn that it covers


@dataclass(frozen=True, slots=True)
class File:
    id: str
    name: str
    size: int
    added: datetime
    expires: datetime | None
    title: str
    authors: tuple[str, ...]
    year: str
    doi: str
    replaced: bool = False  # a later upload has its name, so it is kept but not searched
