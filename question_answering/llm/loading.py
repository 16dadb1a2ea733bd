"""`load_llm`: from a path, a catalog name or a server's address to a LangChain chat model."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

from question_answering.errors import ModelError
from question_answering.llm.catalog import CATALOG
from question_answering.llm.choosing import context_size, default_model, download_first_model
from question_answering.llm.download import OnProgress, pull
from question_answering.llm.judges import fetch_encoders
from question_answering.settings import Settings, load_settings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

logger = logging.getLogger(__name__)


def is_served(name: str) -> bool:
    """Whether the model runs in a server, and not in this process."""
    return name.lower().startswith(("ollama:", "http://", "https://"))


def load_llm(
    name_or_path: str | Path | None = None,
    *,
    context_tokens: int | None = None,
    on_progress: OnProgress | None = None,
    lazy: bool = False,
) -> BaseChatModel:
    """Load a GGUF file, a catalog model, "ollama:NAME" or "http://host:8080/v1#MODEL" (`#MODEL` is optional).

    With no name: QA_MODEL, else the best model already here, else the best one that can be downloaded.
    With `lazy`, a file's weights are loaded only when the model is first needed.
    """
    settings = load_settings()
    name = str(name_or_path or default_model(settings) or "").strip()
    if is_served(name):
        from question_answering.llm.connecting import connect

        llm = connect(name, settings, context_tokens)
        fetch_encoders(settings, on_progress)
        return llm
    path = _find_file(name, settings, on_progress)
    fetch_encoders(settings, on_progress)

    from question_answering.llm.chat_model import ChatGGUF

    entry = CATALOG.get(path.stem)
    return ChatGGUF(
        model_path=str(path),
        context_tokens=context_tokens or context_size(settings),
        languages=entry.languages if entry else None,
        lazy=lazy,
    )


def _find_file(name: str, settings: Settings, on_progress: OnProgress | None) -> Path:
    if not name:
        first = download_first_model(settings, on_progress)
        if first.notice:
            logger.warning(first.notice)
        return first.path
    if name.lower() in CATALOG:
        return pull(name, settings, on_progress)
    given = Path(os.path.expanduser(name))  # noqa: PTH111 - pathlib raises on a name that cannot exist
    for path in (given, settings.models_dir / given, settings.models_dir / f"{given}.gguf"):
        if os.path.isfile(path):  # noqa: PTH113
            return path
    raise ModelError(
        f"There is no model file at {name}. Give the path of a .gguf file, a catalog name "
        f"({', '.join(CATALOG)}), ollama:NAME, or a server's address such as http://localhost:8080/v1."
    )
