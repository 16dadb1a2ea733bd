"""A question in this process, which any number of readers can follow from its start."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from question_answering.errors import QAError
from question_answering.events import Event, Finished, PromptSent, Result
from question_answering.runner.line import Job, Line, Place

_APPROVAL_SECONDS = 600  # the model is held meanwhile, so an unanswered request counts as refused
_POLL_SECONDS = 0.02


@dataclass(eq=False)
class LiveRun:
    owner: str
    question: str
    conversation_id: str  # empty, and `turn_id` 0, for a question that is not saved
    turn_id: int
    line: Line
    work: Callable[["LiveRun"], None]
    request: Hashable = None  # while this runs, an equal request joins it
    before: int | None = None  # it remembers only the turns before this one
    attached: Sequence[Path] = ()
    events: list[Event] = field(default_factory=list)  # only ever appended to
    prompts: list[PromptSent] = field(default_factory=list)
    result: Result | None = None
    error: QAError | None = None
    unsaved: str = ""  # why the history lacks some of this turn
    done: bool = False
    command: str | None = None  # waits for `approve`

    def __post_init__(self) -> None:
        self.job = Job(self.owner, lambda: self.work(self))
        self._changed = threading.Condition()
        self._approved = False

    @property
    def place(self) -> Place | None:
        """None once it has the model."""
        return self.line.place(self.job)

    def stop(self) -> None:
        if self.done:
            return
        self.job.stop.set()
        if self.line.leave(self.job):
            self.job.work()  # which sees the stop, and only ends the turn
        with self._changed:
            self._changed.notify_all()

    def wait(self, timeout: float | None = None, *, seen: int | None = None) -> bool:
        """Wait for the end, or for more than `seen` events. Returns `done`."""
        with self._changed:
            self._changed.wait_for(
                lambda: self.done or (seen is not None and len(self.events) > seen), timeout
            )
            return self.done

    async def updates(self) -> AsyncIterator[Event | Place | None]:
        """Every event from the first, and `place` twice a second. Ends with `Finished`, or raises the error.

        It polls, so that a reader costs no thread.
        """
        seen, done, told = 0, False, 0.0
        while not done:
            done = self.done
            for event in self.events[seen:]:
                seen += 1
                yield event
            if not done:
                if time.monotonic() - told > 0.5:
                    told = time.monotonic()
                    yield self.place
                await asyncio.sleep(_POLL_SECONDS)
        if self.error:
            raise self.error

    async def hang_up(self) -> None:
        """`stop` for an event loop. It takes effect even in a task that is being cancelled."""
        if not self.done:
            await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, self.stop))

    def approve(self, command: str, allowed: bool) -> None:
        """Naming the command keeps a late click from approving the next one."""
        with self._changed:
            if command == self.command:
                self.command, self._approved = None, allowed
                self._changed.notify_all()

    # The worker's side

    def ask_approval(self, command: str) -> bool:
        with self._changed:
            self.command, self._approved = command, False
            self._changed.wait_for(lambda: self.command is None or self.job.stop.is_set(), _APPROVAL_SECONDS)
            self.command = None
            return self._approved and not self.job.stop.is_set()

    def add(self, event: Event) -> None:
        with self._changed:
            if isinstance(event, PromptSent):
                self.prompts.append(event)
            else:
                self.events.append(event)
                self._changed.notify_all()

    def end(self, result: Result | None, error: QAError | None) -> None:
        with self._changed:
            self.result, self.error = result, error
            if result:
                self.events.append(Finished(result))
            self.done = True
            self.work = lambda run: None  # lets go of the model, which may since have been changed
            self._changed.notify_all()
