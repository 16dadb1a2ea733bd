"""Everything there is to draw about one run, gathered from its events."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from question_answering.events import (
    AnswerText,
    Citation,
    Event,
    Finished,
    Planned,
    Progress,
    Result,
    StepFinished,
    StepStarted,
    Thought,
)

OFFER = "offer"  # not a step: a search that waits for the user's leave
CHECK_OFFER = "offer-check"  # the same for a checked text; its input is the message that gives the leave


@dataclass(slots=True)
class Trail:
    key: str  # unique on the page: it goes into element ids
    entries: list[Thought | Planned | StepStarted] = field(default_factory=list)
    ends: dict[int, StepFinished] = field(default_factory=dict)
    progress: Progress | None = None
    text: str = ""
    announced: list[Citation] = field(default_factory=list)
    result: Result | None = None
    problem: str = ""  # why it ended without a result

    @property
    def live(self) -> bool:
        return self.result is None and not self.problem

    @property
    def steps(self) -> list[StepStarted]:
        return [entry for entry in self.entries if isinstance(entry, StepStarted)]

    @property
    def sources(self) -> list[Citation]:
        """Without a result, those that the text so far has cited."""
        return self.result["sources"] if self.result else self.announced

    @property
    def offer(self) -> str:
        steps = self.result["steps"] if self.result else []
        return next((step["input"] for step in steps if step["tool"] == OFFER), "")

    def add(self, events: Iterable[Event]) -> "Trail":
        for event in events:
            match event:
                case StepStarted() if event.tool in (OFFER, CHECK_OFFER):
                    pass
                case Thought() | Planned() | StepStarted():
                    self.entries.append(event)
                    self.progress = None
                case StepFinished():
                    self.ends[event.id] = event
                    self.progress = None
                case Progress():
                    self.progress = event
                case AnswerText():
                    self.text += event.text
                    self.announced += event.sources
                case Finished():
                    self.result, self.text = event.result, event.result["output"]
        return self

    def state(self, step: StepStarted) -> str:
        if end := self.ends.get(step.id):
            return end.outcome
        return "running" if self.live else "stopped"
