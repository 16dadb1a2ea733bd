"""Takes questions, runs them on worker threads, and saves what happens."""

import logging
import os
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from question_answering.choices import Choices, checked
from question_answering.errors import Busy, InputError, QAError, Stopped
from question_answering.events import Event, Finished, Progress, Result, Thought
from question_answering.history.database import NotFound, StorageError
from question_answering.history.library import Library, remove_folder
from question_answering.history.memory import chat_history, update_summary
from question_answering.history.records import KEY_OWNER, Turn
from question_answering.history.schema import storable
from question_answering.history.store import Store
from question_answering.llm.loading import is_served, load_llm
from question_answering.run import Options, Run, checked_question, encodable
from question_answering.runner.line import Job, Line
from question_answering.runner.live import LiveRun
from question_answering.runner.rate import RateLimit
from question_answering.settings import Settings

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

logger = logging.getLogger(__name__)
_SERVER_SLOTS = 4  # llama-server's own default
_FINISHED_KEPT = 50  # runs whose prompts can still be shown
_HEARTBEAT_SECONDS = 1.0
_TIDY_SECONDS = 60
_BUG = "Something went wrong inside the app. The details are in its log."


class Runner:
    """One a process. `llm` is the model for questions that choose none; by default, the setting's."""

    def __init__(self, settings: Settings, llm: Any = None) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.library = Library(settings, self.store.database)
        served = is_served(settings.model or "")
        self.line = Line(settings.parallel_runs or (_SERVER_SLOTS if served else 1))
        self.llm = llm
        self._rate = RateLimit(settings.questions_per_minute)
        self._runs: list[LiveRun] = []
        self._unsaved: dict[LiveRun, Callable[[], None]] = {}  # endings that wait for the disk or database
        self._lock = threading.Lock()
        self._loading = threading.Lock()
        self._closed = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="keeper", daemon=True)
        self._keeper.start()

    def ask(
        self,
        owner: str,
        question: str,
        conversation_id: str | None = None,
        choices: Choices | None = None,
        *,
        once: bool = False,
    ) -> LiveRun:
        """Add a turn to a conversation, or start one. Returns at once.

        With `once`, which is for buttons, asking the same again returns the first run until that ends.
        """
        return self._admit(owner, question, conversation_id, choices or Choices(), request=once and question)

    def ask_unsaved(
        self, owner: str, question: str, history: Sequence["BaseMessage"] = (), choices: Choices | None = None
    ) -> LiveRun:
        """For clients that keep their own conversation."""
        return self._admit(owner, question, None, choices or Choices(), history=history)

    def retry(
        self, owner: str, conversation_id: str, turn_id: int, choices: Choices | None = None
    ) -> LiveRun:
        """Ask again, with the history of that time and no cached replies.

        A last turn is replaced, unless the new answer is worse.
        """
        old, choices = self.store.turn(owner, conversation_id, turn_id), choices or Choices()
        if old.state == "running":
            raise InputError("That question is still running. Stop it first.")
        is_last = self.store.turns(owner, conversation_id, last=1)[0].id == turn_id
        first = self.live(owner, turn_id)  # which may itself have repeated an older turn
        options = replace(choices.options, fresh=True, attached=first.attached if first else ())
        choices = replace(choices, options=options)
        return self._admit(
            owner,
            old.question,
            conversation_id,
            choices,
            replaces=old if is_last else None,
            request=turn_id,
            before=(first and first.before) or turn_id,
        )

    def live(self, owner: str, turn_id: int) -> LiveRun | None:
        """The turn, if this process is running it or did so lately."""
        return next((run for run in self._runs if (run.owner, run.turn_id) == (owner, turn_id)), None)

    def stop(self, owner: str, conversation_id: str) -> None:
        """Stop the conversation's unfinished turns, whichever process has them."""
        here = [run for run in self._of(owner, conversation_id) if not run.done]
        for run in here:
            run.stop()
        try:
            self.store.ask_to_stop(owner, conversation_id)
        except StorageError:
            if not here:  # Stop must work on a full disk
                raise

    def delete(self, owner: str, conversation_id: str) -> None:
        self.store.conversation(owner, conversation_id)
        self._drop(self._of(owner, conversation_id))
        remove_folder(self.library.workspace(owner, conversation_id))
        self.store.delete(owner, conversation_id)

    def clear(self, owner: str) -> None:
        """Delete every conversation of this owner, and keep the uploads."""
        self._drop([run for run in self._runs if run.owner == owner and run.turn_id])
        remove_folder(self.library.workspaces(owner))
        self.store.forget(owner)

    def forget(self, owner: str) -> None:
        """Delete every conversation and file of this owner."""
        self._drop([run for run in self._runs if run.owner == owner])
        self.library.forget(owner)
        self.store.forget(owner)

    def model(self, on_progress: Callable[[str, float], None] | None = None) -> Any:
        with self._loading:
            if self.llm is None:
                self.llm = load_llm(self.settings.model, on_progress=on_progress)
            return self.llm

    def close(self) -> None:
        self._closed.set()
        self._drop(self._runs)
        self.line.drop_chores()
        self.line.drain(timeout=10)
        self._keeper.join()
        self._save_late()
        self.store.close()

    def _admit(
        self,
        owner: str,
        question: str,
        conversation_id: str | None,
        choices: Choices,
        *,
        history: Sequence["BaseMessage"] | None = None,
        replaces: Turn | None = None,
        request: Hashable = None,
        before: int | None = None,
    ) -> LiveRun:
        settings = self.settings
        question = storable(checked_question(question, settings))
        work = partial(self._work, choices=checked(choices, settings), history=history, replaces=replaces)
        with self._lock:
            for run in self._runs:
                if request and (run.owner, run.request) == (owner, request) and not run.done:
                    return run
            if len(self.line) >= settings.max_queue:
                raise Busy(
                    f"The queue is full: {len(self.line)} questions are waiting. Try again in a minute."
                )
            if not settings.personal and owner != KEY_OWNER:
                self._rate.count(owner)
            ids = self.store.start_turn(owner, conversation_id, question) if history is None else ("", 0)
            run = LiveRun(owner, question, *ids, self.line, work, request, before, choices.options.attached)
            lately = [old for old in self._runs if old.done and old.turn_id][-_FINISHED_KEPT:]
            self._runs = [*(old for old in self._runs if old in lately or not old.done), run]
            self.line.join(run.job)
        return run

    def _work(
        self, run: LiveRun, choices: Choices, history: Sequence["BaseMessage"] | None, replaces: Turn | None
    ) -> None:
        result, error = None, None
        try:
            result = _never_started() if run.job.stop.is_set() else self._research(run, choices, history)
        except QAError as failure:
            error = failure.with_traceback(None)
        except Exception:
            logger.exception("A question failed")
            error = QAError(_BUG)
        if run.turn_id:
            replaced = replaces.id if replaces and _as_good(result, replaces.result) else None
            ending = (run.turn_id, run.question, result, str(error or ""), replaced)
            self._save_ending(run, partial(self.store.end_turn, *ending))
            if result and result["output"] and choices.memory.summarises:
                self._summarise_later(run.owner, run.conversation_id, choices)
        run.end(result, error)

    def _save_ending(self, run: LiveRun, save: Callable[[], None]) -> None:
        """The result holds the steps too, so saving it makes up for any that were not."""
        try:
            save()
            run.unsaved = ""
        except StorageError as error:
            run.unsaved = str(error)
            self._unsaved[run] = save
        except Exception:  # the worker must live, and readers must hear of the end
            logger.exception("An answer could not be saved")
            run.unsaved = _BUG

    def _save_late(self) -> None:
        for run in list(self._unsaved):
            self._save_ending(run, self._unsaved.pop(run))

    def _research(self, run: LiveRun, choices: Choices, history: Sequence["BaseMessage"] | None) -> Result:
        from question_answering.agent import load_agent
        from question_answering.callbacks import EventHandler

        def on_event(event: Event) -> None:
            if not isinstance(event, Finished):  # readers get that once the turn is saved
                try:
                    if run.turn_id and not run.unsaved:  # each failure may take a long wait
                        self.store.add_event(run.turn_id, event)
                except NotFound:
                    run.job.stop.set()
                except StorageError as error:  # an answer is worth having even if it cannot be saved
                    run.unsaved = str(error)
                run.add(event)

        llm = choices.llm or self.model(lambda text, fraction: run.add(Progress(text, fraction)))
        if history is None:
            tokens = getattr(llm, "context_tokens", self.settings.context_tokens)
            history = chat_history(
                self.store, run.owner, run.conversation_id, choices.memory, tokens, run.before
            )
        agent = load_agent(llm, list(choices.tools or ()), choices.strategy or "")
        options = self._options(run, choices, on_event)
        return agent.invoke(
            {"input": run.question, "chat_history": list(history)},
            {"callbacks": [EventHandler(on_event)], "configurable": {"options": options}},
        )

    def _options(self, run: LiveRun, choices: Choices, emit: Callable[[Event], None]) -> Options:
        uploads = self.library.paths(run.owner) if "documents" in (choices.tools or ()) else []
        named = choices.options.documents or ([self.settings.documents] if self.settings.documents else [])
        if uploads and (gone := [root for root in named if not os.path.exists(root)]):  # noqa: PTH110 - never raises
            named = [
                root for root in named if root not in gone
            ]  # or the uploads could not be searched either
            emit(Thought(f"{gone[0].name} is no longer there, so only the uploads are searched."))
        sent = {path.name for path in run.attached}  # by name: one may have been replaced since
        works = self.settings.personal and bool(run.turn_id)
        return replace(
            choices.options,
            stop=run.job.stop,
            instructions=encodable(choices.options.instructions),
            documents=(*uploads, *named),
            attached=[path for path in uploads if path.name in sent],
            index_dir=self.library.index_dir(run.owner) if uploads else None,
            workspace=self.library.workspace(run.owner, run.conversation_id) if works else None,
            approve=run.ask_approval if works and choices.attended else None,
        )

    def _summarise_later(self, owner: str, conversation_id: str, choices: Choices) -> None:
        def work() -> None:
            from question_answering.llm.bound import bind

            try:
                model = bind(choices.llm or self.model(), Run(options=Options(stop=job.stop)))
                update_summary(self.store, owner, conversation_id, choices.memory, model)
            except Stopped:  # it gave way to a question
                self._summarise_later(owner, conversation_id, choices)
            except NotFound:
                pass
            except Exception:
                logger.exception("A summary failed; it is tried again after the next answer")

        if not self._closed.is_set():
            job = Job(owner, work, key=conversation_id)
            self.line.join(job)

    def _of(self, owner: str, conversation_id: str) -> list[LiveRun]:
        return [run for run in self._runs if (run.owner, run.conversation_id) == (owner, conversation_id)]

    def _drop(self, runs: list[LiveRun]) -> None:
        """Stop them and wait, so that none writes after a deletion; then clear the memory of them."""
        from question_answering.tools.http_manners import forget_replies

        for run in reversed(runs):
            run.stop()
        for run in runs:
            run.wait(5)
        with self._lock:
            self._runs = [run for run in self._runs if not (run in runs and run.done)]
        forget_replies()

    def _keep(self) -> None:
        tidied = -float("inf")
        while not self._closed.wait(_HEARTBEAT_SECONDS):
            self._save_late()
            try:
                if unfinished := {run.turn_id: run for run in self._runs if run.turn_id and not run.done}:
                    for turn_id in self.store.keep_alive(unfinished.keys()):
                        unfinished[turn_id].stop()
                if time.monotonic() - tidied > _TIDY_SECONDS:
                    tidied = time.monotonic()
                    self.library.tidy()
            except QAError as error:
                logger.warning("%s", error)
            except Exception:
                logger.exception("Housekeeping failed")


def _as_good(new: Result | None, old: Result | None) -> bool:
    """A retry that is stopped, or finds the network down, must not cost the answer that there was."""
    if new is None or new["status"] == "cut_short":
        return False
    return new["status"] == "answered" or not (old and (old["status"] == "answered" or old["sources"]))


def _never_started() -> Result:
    return Result(output="", answer=None, status="cut_short", sources=[], steps=[], usage=Run().usage)
