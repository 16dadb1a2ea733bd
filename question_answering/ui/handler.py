"""A LangChain callback handler that draws a run in any Streamlit page."""

import threading
from contextvars import copy_context
from typing import Any
from uuid import UUID, uuid4

from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import add_script_run_ctx, get_script_run_ctx

from question_answering.callbacks import EventHandler
from question_answering.events import Event, PromptSent
from question_answering.ui.answer import reply_html
from question_answering.ui.steps import steps_html
from question_answering.ui.trail import Trail
from question_answering.ui.words import asset


class StreamlitCallbackHandler(EventHandler):
    """Draws each step as it happens, then the answer and its sources.

        handler = StreamlitCallbackHandler(st.container())
        agent.invoke({"input": question}, {"callbacks": [handler]})

    Make one for each question, in the script's own thread. Events may then come from any thread.
    """

    def __init__(self, container: DeltaGenerator, *, show_answer: bool = True) -> None:
        super().__init__(self._add)
        self._context = get_script_run_ctx()
        self._variables = copy_context()  # Streamlit keeps part of a script's state in these
        self._lock = threading.Lock()
        self._trail = Trail(uuid4().hex)
        self._show_answer = show_answer
        self._outermost: UUID | None = None
        container.html(f"<style>{asset('turn.css')}</style>")
        inner = container.container(gap=None)
        self._slots = inner.empty(), inner.empty()
        self._drawn = ["", ""]

    def on_chain_start(self, *args: Any, run_id: UUID, **kwargs: Any) -> None:
        if self._outermost is None:
            self._outermost = run_id
            self._add()

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if run_id == self._outermost and self._trail.live:
            self._trail.problem = str(error) or type(error).__name__
            self._add()

    def _add(self, event: Event | None = None) -> None:
        if isinstance(event, PromptSent):
            return
        with self._lock:
            self._trail.add([event] if event else [])
            if get_script_run_ctx(suppress_warning=True) is self._context:
                self._draw()
                return
            # A pool's thread may serve another visitor next, so it must not be tied to this page.
            painter = threading.Thread(target=self._variables.run, args=(self._draw,))
            add_script_run_ctx(painter, self._context)
            painter.start()
            painter.join()

    def _draw(self) -> None:
        parts = [steps_html(self._trail), reply_html(self._trail) if self._show_answer else ""]
        for slot, part, drawn in zip(self._slots, parts, self._drawn, strict=True):
            if part != drawn:
                slot.html(part)
        self._drawn = parts
