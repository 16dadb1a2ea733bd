"""A research assistant that runs on your own computer and checks its citations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from question_answering.agent import load_agent
    from question_answering.llm.loading import load_llm
    from question_answering.run import Options

__all__ = ["Options", "load_agent", "load_llm"]

_HOMES = {"load_agent": "agent", "load_llm": "llm.loading", "Options": "run"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and the first page do not wait for LangChain.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
