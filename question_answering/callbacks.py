"""The bridge from LangChain's callbacks to our typed events."""

from collections.abc import Callable
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

from question_answering.events import EVENT_NAME, Event


class EventHandler(BaseCallbackHandler):
    """Hands each event of a run to `on_event`, on whichever thread raised it."""

    raise_error = True

    def __init__(self, on_event: Callable[[Event], None]) -> None:
        self.on_event = on_event

    def on_custom_event(self, name: str, data: Any, **kwargs: Any) -> None:
        if name == EVENT_NAME:
            self.on_event(data)
