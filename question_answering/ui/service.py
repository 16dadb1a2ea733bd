"""What all visitors share: the runner, and one model that is loaded in the background."""

import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from question_answering.errors import ModelError, QAError
from question_answering.llm import loading
from question_answering.llm.choosing import default_model, download_first_model
from question_answering.llm.download import pull
from question_answering.runner import Runner
from question_answering.runner.line import Job
from question_answering.settings import Settings

_log = logging.getLogger(__name__)
_SETTLING_SECONDS = 1.0


class Wanted(NamedTuple):
    name: str | None  # None: the default
    context_tokens: int | None


class Service(Runner):
    """Loading takes a turn in the line, where a question asked meanwhile waits and can be stopped."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.wanted: Wanted | None = None
        self.name = ""  # of the loaded model
        self.progress: tuple[str, float] | None = None
        self.fetching = False
        self.problem = ""  # why there is no model
        self.notice = ""  # why it is not a better one
        self._tried: Wanted | None = None
        self._warmed: object = None
        self._stop_warming = threading.Event()
        self._switching = threading.Lock()

    @property
    def loading(self) -> bool:
        return self.wanted is None or self.wanted != self._tried

    @property
    def writes_korean(self) -> bool:
        """True unless the model is known not to."""
        return "ko" in (getattr(self.llm, "languages", None) or ["ko"])

    def want(self, wanted: Wanted) -> None:
        self.wanted, self._tried, self.problem = wanted, None, ""
        self.line.join(Job("", self._load, key="load"))

    def fetch(self, name: str, context_tokens: int | None) -> None:
        """Download a catalog model, then switch to it. The one in use answers meanwhile, and stays if that fails."""

        def work() -> None:
            try:
                self.want(Wanted(str(pull(name, self.settings, self._report)), context_tokens))
            except QAError as error:
                self.notice = str(error)
            finally:
                self.fetching, self.progress = False, None

        if not self.fetching:
            self.fetching, self.notice = True, ""
            threading.Thread(target=work, name="download", daemon=True).start()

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

    def _load(self) -> None:
        with self._switching:
            wanted = self.wanted = self.wanted or Wanted(None, None)
            if wanted == self._tried:
                return
            self.llm, self.name, self.notice = None, "", ""  # two models may not fit in memory
            try:
                name = wanted.name or default_model(self.settings) or self._download_first()
                self.llm = loading.load_llm(
                    name, context_tokens=wanted.context_tokens, on_progress=self._report
                )
                self.name, self.problem = name, ""
            except QAError as error:
                self.problem = str(error)
            except Exception:  # noqa: BLE001 - the line's worker must live on
                _log.exception("The model was not loaded")
                self.problem = "The model could not be loaded. The details are in the app's log."
            self._tried, self.progress = wanted, None

    def _download_first(self) -> str:
        first = download_first_model(self.settings, self._report)
        self.notice = first.notice or ""
        return str(first.path)

    def _report(self, text: str, fraction: float) -> None:
        self.progress = text, fraction


def short_name(model: str) -> str:
    """Without the folder or the server's address."""
    if loading.is_served(model):
        return model.partition("#")[2] if "://" in model else model
    return Path(model).name.removesuffix(".gguf")


@st.cache_resource(show_spinner=False, max_entries=1, on_release=Service.close, hash_funcs={Settings: repr})
def shared_service(settings: Settings) -> Service:
    return Service(settings)
