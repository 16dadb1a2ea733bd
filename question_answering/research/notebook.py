"""What one run has found so far, and what a strategy hands over to be written."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.tools import BaseTool

from question_answering.events import Outcome, Step
from question_answering.evidence.ranking import Evidence, Ranked
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import plain
from question_answering.run import encodable
from question_answering.traits import traits_of


@dataclass(frozen=True, slots=True)
class Call:
    tool: BaseTool
    arguments: Mapping[str, Any]
    label: str = ""

    @classmethod
    def of(cls, tool: BaseTool, text: str, label: str = "") -> "Call":
        return cls(tool, {next(iter(tool.args)): text}, label)

    @property
    def text(self) -> str:
        values = list(self.arguments.values())
        return encodable(
            values[0]
            if len(values) == 1 and isinstance(values[0], str)
            else json.dumps(self.arguments, ensure_ascii=False)
        )

    @property
    def key(self) -> tuple[str, str]:
        return self.tool.name, plain(self.text) if traits_of(self.tool).searches else self.text


@dataclass(frozen=True, slots=True)
class Observation:
    call: Call
    findings: Findings = field(default_factory=Findings)
    error: str = ""

    @property
    def outcome(self) -> Outcome:
        return "failed" if self.error else "ok" if self.findings else "empty"

    @property
    def is_computed(self) -> bool:
        """A value or a report, which is shown as it is, and not sources to be read."""
        return self.findings.value is not None or bool(self.findings.report)


@dataclass(frozen=True, slots=True)
class Section:
    """Notes that prose is to be written from."""

    request: str
    notes: Sequence[Ranked]


@dataclass(slots=True)
class Notebook:
    evidence: Evidence = field(default_factory=Evidence)
    observations: dict[tuple[str, str], Observation] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    is_reworded: bool = False  # the model has been asked for these two:
    reworded: str = ""  # the question in plain English
    gist: str = ""  # what the model recalls of the answer
    withheld: list[str] = field(default_factory=list)  # queries that the gate kept on this computer

    @property
    def computed(self) -> list[Observation]:
        return list({seen.findings: seen for seen in self.observations.values() if seen.is_computed}.values())

    @property
    def addressed(self) -> list[Source]:
        """What came from tools that are no searches, and so is about this very request."""
        asked = [seen for seen in self.observations.values() if not traits_of(seen.call.tool).searches]
        return [source for seen in asked if not seen.is_computed for source in seen.findings.sources]

    def add(self, observation: Observation) -> None:
        self.observations[observation.call.key] = observation
        if not observation.is_computed:
            self.evidence.add(observation.findings.sources)
