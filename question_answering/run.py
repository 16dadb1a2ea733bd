"""One question being researched: what the caller chose, and what its tools and model share."""

import threading
import time
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from question_answering.asking import Model
from question_answering.errors import InputError, ModelError, OutOfBudget, Stopped
from question_answering.events import Event, Usage
from question_answering.judging import Judges, NoJudges
from question_answering.request import Request
from question_answering.settings import Settings

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage


@dataclass(frozen=True, slots=True)
class Options:
    """Choices for one question: `agent.invoke(..., {"configurable": {"options": Options(...)}})`."""

    stop: threading.Event = field(default_factory=threading.Event)
    max_steps: int | None = None  # None: the setting
    max_seconds: float | None = None
    temperature: float = 0.0  # for prose; decisions always take the likeliest option
    top_p: float = 1.0
    instructions: str = ""
    timezone: str | None = None  # an IANA name; None: this computer's
    fresh: bool = False  # bypass the cache of service replies
    documents: Sequence[Path] = ()  # files and folders; none: the setting
    index_dir: Path | None = None  # where their index lives; None: the data folder
    share_documents: bool = False  # may text from files go into outside queries?
    workspace: Path | None = None
    approve: Callable[[str], bool] | None = None  # asked before each command; None refuses all
    attached: Sequence[Path] = ()  # those of the documents that were sent with this very message
    thorough: bool | None = None  # a longer report, from more notes; None: the setting


@dataclass(slots=True, weakref_slot=True, eq=False)
class Run:
    question: str = ""
    options: Options = field(default_factory=Options)
    emit: Callable[[Event], None] = lambda event: None
    deadline: float = float("inf")  # on the monotonic clock; long jobs that show an estimate may move it
    known_urls: set[str] = field(default_factory=set)  # given by the user or returned by a source
    usage: Usage = field(
        default_factory=lambda: Usage(tokens_read=0, tokens_reused=0, tokens_written=0, seconds=0.0)
    )
    bound_model: Model | None = None
    judges: Judges = field(default_factory=NoJudges)
    history: Sequence["BaseMessage"] = ()
    request: Request | None = None  # once the question has been understood

    @property
    def language(self) -> str:
        return self.request.language if self.request else "en"

    @property
    def model(self) -> Model:
        if self.bound_model is None:
            raise ModelError("This needs a model: call it through `load_agent`.")
        return self.bound_model

    def model_writes(self, language: str) -> bool:
        return self.model.languages is None or language in self.model.languages

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def now(self) -> datetime:
        zone = self.options.timezone
        return datetime.now(ZoneInfo(zone)) if zone else datetime.now().astimezone()

    def check(self) -> None:
        """Call this between pieces of slow work."""
        if self.options.stop.is_set():
            raise Stopped
        if self.seconds_left <= 0:
            raise OutOfBudget("time")


def checked_question(question: str, settings: Settings) -> str:
    if not question.strip():
        raise InputError("The question is empty. Type what you want to know.")
    if len(question) > settings.max_question_chars:
        raise InputError(
            f"The question is longer than {settings.max_question_chars:,} characters. "
            "Shorten it, or give the long text as a file."
        )
    return unicodedata.normalize("NFC", encodable(question)).strip()


def encodable(text: str) -> str:
    """JSON can carry half of an emoji, which has no UTF-8: nothing could count, send or print it."""
    return text.encode(errors="replace").decode()


_CURRENT: ContextVar[Run] = ContextVar("run")
_RUNNING: list[Run] = []


def current_run() -> Run:
    """The run that called us, or a blank one outside an agent. Threads need a copied context."""
    return _CURRENT.get(None) or Run()


def is_busy() -> bool:
    """Some question is being worked on in this process, and background work should wait."""
    return bool(_RUNNING)


@contextmanager
def running(run: Run) -> Iterator[Run]:
    token = _CURRENT.set(run)
    _RUNNING.append(run)
    try:
        yield run
    finally:
        _RUNNING.remove(run)
        _CURRENT.reset(token)
