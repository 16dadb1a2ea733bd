"""Everything there is to draw about one run, gathered from its events."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from question_answering.events import (
    AnswerText,
    Event,
    Finished,
    Planned,
    Progress,
    Result,
    StepFinished,
    StepStarted,
    Thought,
)


@dataclass(slots=True)
class Trail:
    key: str  # unique on the page: it goes into element ids
    entries: list[Thought | Planned | StepStarted] = field(default_factory=list)
    ends: dict[int, StepFinished] = field(default_factory=dict)
    progress: Progress | None = None
    text: str = ""
    result: Result | None = None
    problem: str = ""  # why it ended without a result

    @property
    def live(self) -> bool:
        return self.result is None and not self.problem

    @property
    def steps(self) -> list[StepStarted]:
        return [entry for entry in self.entries if isinstance(entry, StepStarted)]

    def add(self, events: Iterable[Event]) -> "Trail":
        for event in events:
            match event:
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
                case Finished():
                    self.result, self.text = event.result, event.result["output"]
        return self

    def state(self, step: StepStarted) -> str:
        if end := self.ends.get(step.id):
            return end.outcome
        return "running" if self.live else "stopped"
