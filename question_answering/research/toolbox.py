"""Running tools: each call is a step that is reported, bounded, never repeated and put to the privacy gate."""

import asyncio
import re
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool

from question_answering.errors import OutOfBudget, QAError, Stopped, ToolError
from question_answering.events import Outcome, Step, StepFinished, StepStarted
from question_answering.evidence.source import Findings, Source
from question_answering.research.notebook import Call, Notebook, Observation
from question_answering.research.privacy import Gate
from question_answering.run import Run, encodable
from question_answering.traits import traits_of
from question_answering.waiting import TICK, start

_GRACE = 0.6  # seconds for a tool to hand over its partial results after Stop


@dataclass(slots=True)
class Toolbox:
    tools: Mapping[str, BaseTool]
    run: Run
    max_steps: int
    gate: Gate
    notebook: Notebook = field(default_factory=Notebook)
    _spent: int = 0

    @property
    def searchers(self) -> list[BaseTool]:
        return [tool for tool in self.tools.values() if traits_of(tool).searches]

    def spend_step(self) -> None:
        """The budget counts the model's decisions. Searches that code adds to one cost only time."""
        if self._spent >= self.max_steps:
            raise OutOfBudget("steps")
        self._spent += 1

    def start(self, tool: str, text: str, label: str = "") -> tuple[int, float]:
        steps = self.notebook.steps
        steps.append(Step(tool=tool, input=text, output="", outcome="failed", seconds=0.0))
        self.run.emit(StepStarted(len(steps), tool, text, label))
        return len(steps), time.monotonic()

    def finish(self, started: tuple[int, float], output: str, outcome: Outcome) -> None:
        number, seconds, output = started[0], round(time.monotonic() - started[1], 2), output[:2000]
        self.notebook.steps[number - 1].update({"output": output, "outcome": outcome, "seconds": seconds})
        self.run.emit(StepFinished(number, output, outcome, seconds))

    def note(self, tool: str, text: str, output: str, label: str = "", outcome: Outcome = "ok") -> None:
        """Record a step that code took by itself."""
        self.finish(self.start(tool, text, label), output, outcome)

    def call(self, call: Call) -> Observation:
        return self.call_all([call])[0]

    def call_all(self, calls: Sequence[Call]) -> list[Observation]:
        """Run side by side those that have not run before."""
        self.run.check()
        notebook = self.notebook
        new = {
            call.key: call for call in calls if call.key not in notebook.observations and self._passes(call)
        }
        started = {}
        for call in new.values():
            step = self.start(call.tool.name, call.text, call.label)
            started[start(partial(self._observe, call))] = call, step
        while started:
            over = self.run.options.stop.is_set() or self.run.seconds_left <= 0
            done, _ = wait(started, _GRACE if over else TICK, "ALL_COMPLETED" if over else "FIRST_COMPLETED")
            for future in list(started) if over else done:
                call, step = started.pop(future)
                observation = self._outcome(call, future)
                findings = observation.findings
                notebook.add(observation)
                self.run.known_urls.update(source.url for source in findings.sources if source.url)
                told = replace(findings, report=observation.error) if observation.error else findings
                self.gate.returned(traits_of(call.tool), call.text, told)
                self.finish(step, observation.error or str(findings), observation.outcome)
        return [notebook.observations.get(call.key) or Observation(call) for call in calls]

    def _passes(self, call: Call) -> bool:
        if self.gate.allows(traits_of(call.tool), " ".join(map(str, call.arguments.values()))):
            return True
        self.notebook.withheld.append(call.text if traits_of(call.tool).searches else self.gate.request.query)
        return False

    def _outcome(self, call: Call, future: Future[Observation]) -> Observation:
        try:
            return future.result() if future.done() else Observation(call, error=self._unfinished(call))
        except ToolError as error:  # its thread ran out of memory
            return Observation(call, error=f"{call.tool.name} failed. {error}")

    def _unfinished(self, call: Call) -> str:
        return "Stopped." if self.run.options.stop.is_set() else f"{call.tool.name} did not finish in time."

    def _observe(self, call: Call) -> Observation:
        try:
            tool, arguments = call.tool, dict(call.arguments)
            only_async = getattr(tool, "coroutine", None) and not getattr(tool, "func", None)
            returned = asyncio.run(tool.ainvoke(arguments)) if only_async else tool.invoke(arguments)
            return Observation(call, _mended(_as_findings(call, returned)))
        except (Stopped, OutOfBudget):
            return Observation(call, error=self._unfinished(call))
        except MemoryError:
            raise
        except QAError as error:
            return Observation(call, error=encodable(str(error)))
        except BaseException as error:  # noqa: BLE001 - a user's tool may raise anything; callbacks get the traceback
            cause = re.sub(r"(?<=\w)\?\S+=\S+", "", encodable(str(error))[:500])  # a query may hold a key
            return Observation(call, error=f"{call.tool.name} failed: {type(error).__name__}: {cause}")


def _as_findings(call: Call, returned: Any) -> Findings:
    """What any other LangChain tool returns: a number is a value, and text is a source."""
    if isinstance(returned, Findings):
        return returned
    if isinstance(returned, int | float):
        return Findings(value=str(returned), working=f"{call.tool.name}({call.text}) = {returned}")
    if returned is None:
        return Findings(report=f"{call.tool.name} ran and returned nothing.")
    rows = returned if isinstance(returned, list | tuple) else [returned]
    text = "\n".join(map(_as_line, rows)).strip()
    return Findings((Source(call.tool.name, "", text),) if text else ())


def _mended(value: Any) -> Any:
    """With all its text encodable. What needs no mending is kept, as a source remembers its passages."""
    if isinstance(value, tuple):
        return tuple(map(_mended, value))
    if isinstance(value, Findings | Source):
        parts = {part.name: _mended(getattr(value, part.name)) for part in fields(value) if part.init}
        mended = replace(value, **parts)
        return value if mended == value else mended
    return encodable(value) if isinstance(value, str) else value


def _as_line(row: Any) -> str:
    if isinstance(row, Mapping):
        return "; ".join(f"{key}: {value}" for key, value in row.items())
    return str(getattr(row, "page_content", row))
