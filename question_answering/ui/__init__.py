"""The Streamlit page, and a callback handler for drawing a run in a page of your own."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from question_answering.ui.handler import StreamlitCallbackHandler

__all__ = ["StreamlitCallbackHandler"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the page is drawn before LangChain is imported.
    if name != "StreamlitCallbackHandler":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from question_answering.ui.handler import StreamlitCallbackHandler

    return StreamlitCallbackHandler
