"""What a run reports. The page, the terminal, the HTTP stream and the history all read this one stream."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

EVENT_NAME = "question_answering"  # the name under which LangChain's `on_custom_event` receives them

Status = Literal["answered", "unverified", "not_found", "cut_short"]
Outcome = Literal["ok", "empty", "failed"]
Extent = Literal["full", "snippet", "abstract", "opening"]


class Citation(TypedDict):
    """What `[n]` in an answer points to. Unknown details are empty."""

    n: int
    title: str
    url: str
    quote: str
    locator: str
    published: str
    retrieved: str
    extent: Extent
    authors: list[str]
    doi: str
    private: bool


class Step(TypedDict):
    tool: str
    input: str
    output: str
    outcome: Outcome
    seconds: float


class Usage(TypedDict):
    tokens_read: int
    tokens_reused: int
    tokens_written: int
    seconds: float


class Result(TypedDict):
    """`output` is Markdown, but the text inside it comes from models and pages: escape it for display."""

    output: str
    answer: str | None
    status: Status
    sources: list[Citation]
    steps: list[Step]
    usage: Usage


@dataclass(frozen=True, slots=True)
class Thought:
    text: str
    kind: Literal["thought"] = "thought"


@dataclass(frozen=True, slots=True)
class PlanStep:
    label: str  # "E1"
    tool: str
    input: str
    needs: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Planned:
    """A later plan replaces an earlier one."""

    steps: tuple[PlanStep, ...]
    kind: Literal["planned"] = "planned"


@dataclass(frozen=True, slots=True)
class StepStarted:
    id: int
    tool: str
    input: str
    label: str = ""  # the plan step that this carries out
    kind: Literal["step_started"] = "step_started"


@dataclass(frozen=True, slots=True)
class StepFinished:
    id: int
    output: str
    outcome: Outcome
    seconds: float
    kind: Literal["step_finished"] = "step_finished"


@dataclass(frozen=True, slots=True)
class Progress:
    """What is going on right now. Each replaces the last."""

    text: str
    fraction: float | None = None
    kind: Literal["progress"] = "progress"


@dataclass(frozen=True, slots=True)
class PromptSent:
    role: str
    prompt: str
    reply: str
    kind: Literal["prompt_sent"] = "prompt_sent"


@dataclass(frozen=True, slots=True)
class AnswerText:
    """The next piece of the answer, already checked. The pieces add up to the result's `output`."""

    text: str
    sources: tuple[Citation, ...] = ()  # those that this piece is the first to cite
    kind: Literal["answer_text"] = "answer_text"


@dataclass(frozen=True, slots=True)
class Finished:
    result: Result
    kind: Literal["finished"] = "finished"


Event = Thought | Planned | StepStarted | StepFinished | Progress | PromptSent | AnswerText | Finished

_EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def to_json(event: Event) -> dict[str, Any]:
    return _EVENTS.dump_python(event, mode="json")


def from_json(data: dict[str, Any]) -> Event:
    return _EVENTS.validate_python(data)
