"""What all visitors share: the runner, and one model that is loaded in the background."""

import logging
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from question_answering.errors import ModelError, QAError, Stopped
from question_answering.llm import loading
from question_answering.llm.catalog import CATALOG
from question_answering.llm.choosing import default_model, download_first_model
from question_answering.llm.download import OnProgress, pull
from question_answering.runner import Runner
from question_answering.runner.line import Job
from question_answering.settings import Settings
from question_answering.ui.model_choice import Wanted, read_choice, save_choice

_log = logging.getLogger(__name__)
_SETTLING_SECONDS = 1.0
_FALLBACKS = 3


class Service(Runner):
    """Loading takes a turn in the line, where a question asked meanwhile waits and can be stopped."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.wanted: Wanted | None = None
        self.name = ""  # of the loaded model
        self.progress: tuple[str, float] | None = None
        self.problem = ""  # why there is no model
        self.notice = ""  # why it is not a better one
        self.failure = ""  # why it is not the chosen one
        self._stop_fetching: threading.Event | None = None
        self._stop_loading = threading.Event()
        self._starting = threading.Lock()
        self._tried: Wanted | None = None
        self._warmed: object = None
        self._stop_warming = threading.Event()
        self._switching = threading.Lock()

    @property
    def loading(self) -> bool:
        return self.wanted is None or self.wanted != self._tried

    @property
    def fetching(self) -> bool:
        return self._stop_fetching is not None

    @property
    def writes_korean(self) -> bool:
        """True unless the model is known not to."""
        return "ko" in (getattr(self.llm, "languages", None) or ["ko"])

    def start(self) -> None:
        """Load the saved model, and take up a download that the app was closed during."""
        if not self._starting.acquire(blocking=False):  # never released: only the first call counts
            return
        choice = read_choice(self.settings)
        wanted, entry = choice.wanted(self.settings), CATALOG.get(choice.downloading or "")
        if entry and entry.path(self.settings).is_file():
            save_choice(self.settings, downloading=None)  # one try, in case it crashes the app
            wanted, entry = wanted._replace(name=str(entry.path(self.settings))), None
        if entry:
            self._start_fetching(entry.name)
        if wanted != self.wanted:  # a question may have come first
            self.want(wanted)

    def want(self, wanted: Wanted) -> None:
        self.wanted, self._tried, self.problem = wanted, None, ""
        self.line.join(Job("", self._load, key="load"))

    def choose(self, name: str) -> None:
        """A catalog model is downloaded first. The one in use answers meanwhile, and stays if that fails."""
        if self.fetching or name not in CATALOG:
            self.cancel()
        self.failure = ""
        if name in CATALOG:
            self._start_fetching(name)
        else:
            self._switch_to(name)

    def cancel(self) -> None:
        """Stop downloading. What has arrived is kept for the next try."""
        (self._stop_fetching or self._stop_loading).set()
        self._stop_fetching = self.progress = None
        save_choice(self.settings, downloading=None)

    def accept_failure(self) -> None:
        """So that a saved model that has gone is not missed at every start."""
        self.failure = ""
        if self.wanted and read_choice(self.settings).model != self.settings.model:
            self._remember(self.wanted)

    def close(self) -> None:
        for stop in filter(None, [self._stop_fetching, self._stop_loading]):
            stop.set()
        super().close()

    def warm(self, tools: Sequence[str], strategy: str) -> None:
        """Have the model read its fixed prompts while nobody waits for it. A question interrupts that."""
        request, stop = (self.wanted, tuple(tools), strategy), threading.Event()

        def work() -> None:
            try:
                # Toggles come in bursts, and only the last set is worth reading.
                if not (stop.wait(_SETTLING_SECONDS) or self.problem):
                    from question_answering.agent import warm_up

                    warm_up(self.model(), list(tools), strategy, stop=stop)
            except QAError as error:  # the first question will show it
                _log.warning("%s", error)
            except Exception:  # noqa: BLE001 - the line's worker must live on
                _log.exception("The model was not warmed up")
            if stop.is_set() and stop is self._stop_warming:
                self._warmed = None  # the next redraw takes it up again

        if request != self._warmed:
            outdated, self._stop_warming, self._warmed = self._stop_warming, stop, request
            outdated.set()
            self.line.join(Job("", work, stop=stop, key="warm"))

    def model(self, on_progress: object = None) -> Any:
        self._load()
        if self.llm is None:
            raise ModelError(self.problem)
        return self.llm

    def _switch_to(self, name: str) -> None:
        self.want(Wanted(name, self.wanted.context_tokens if self.wanted else None))

    def _start_fetching(self, name: str) -> None:
        stop = self._stop_fetching = threading.Event()
        save_choice(self.settings, downloading=name)
        threading.Thread(target=self._fetch, args=(name, stop), name="download", daemon=True).start()

    def _fetch(self, name: str, stop: threading.Event) -> None:
        try:
            path = pull(name, self.settings, partial(self._report, stop))
            if not stop.is_set():
                self._switch_to(str(path))
        except Stopped:
            pass
        except Exception as error:  # noqa: BLE001 - the page must hear of it
            if not stop.is_set():
                self.failure = _explain(error)
                save_choice(self.settings, downloading=None)
        if self._stop_fetching is stop:
            self._stop_fetching = self.progress = None

    def _load(self) -> None:
        with self._switching:
            wanted = self.wanted = self.wanted or read_choice(self.settings).wanted(self.settings)
            if wanted == self._tried:
                return
            self._stop_loading, asked = threading.Event(), short_name(wanted.name or "")
            self.llm, self.name, self.notice = None, "", ""  # two models may not fit in memory
            try:
                self._open(wanted)
                self._remember(wanted)
            except Stopped:
                self.problem = "The download was cancelled."
            except Exception as error:  # noqa: BLE001 - the line's worker must live on
                wanted = self._fall_back(wanted, _explain(error))
            if asked == read_choice(self.settings).downloading:
                save_choice(self.settings, downloading=None)
            self._tried, self.progress = wanted, None

    def _fall_back(self, failed: Wanted, reason: str) -> Wanted:
        """To the last model that worked, and then to the default."""
        usual = [] if failed.name == self.settings.model else [Wanted(self.settings.model, None)]
        for other in [*read_choice(self.settings).worked, *usual]:
            if other != failed:
                try:
                    self._open(other)
                except Exception as error:  # noqa: BLE001 - the first reason is the one to tell
                    _log.warning("%s", _explain(error))
                    continue
                self.failure = reason
                if self.wanted == failed:  # unless yet another has been chosen since
                    self.wanted = other
                return other
        self.problem = reason
        return failed

    def _open(self, wanted: Wanted) -> None:
        report = partial(self._report, self._stop_loading)
        name = wanted.name or default_model(self.settings) or self._download_first(report)
        self.llm = loading.load_llm(name, context_tokens=wanted.context_tokens, on_progress=report)
        self.name, self.problem = name, ""

    def _remember(self, wanted: Wanted) -> None:
        """Only a model that loaded is saved, or a bad choice would spoil every later start."""
        earlier = [other for other in read_choice(self.settings).worked if other.name != self.name]
        save_choice(
            self.settings,
            model=wanted.name,
            context_tokens=wanted.context_tokens or self.settings.context_tokens,
            worked=[wanted._replace(name=self.name), *earlier][:_FALLBACKS],
        )

    def _download_first(self, report: OnProgress) -> str:
        first = download_first_model(self.settings, report)
        self.notice = first.notice or ""
        return str(first.path)

    def _report(self, stop: threading.Event, text: str, fraction: float) -> None:
        if stop.is_set():
            raise Stopped
        self.progress = text, fraction


def _explain(error: Exception) -> str:
    if isinstance(error, QAError):
        return str(error)
    _log.error("The model was not loaded", exc_info=error)
    return "The model could not be loaded. The details are in the app's log."


def short_name(model: str) -> str:
    """Without the folder or the server's address."""
    if loading.is_served(model):
        return model.partition("#")[2] if "://" in model else model
    return Path(model).name.removesuffix(".gguf")


@st.cache_resource(show_spinner=False, max_entries=1, on_release=Service.close, hash_funcs={Settings: repr})
def shared_service(settings: Settings) -> Service:
    return Service(settings)
