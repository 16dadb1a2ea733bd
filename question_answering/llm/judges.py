"""Getting the encoders. Answers are better and quicker with them, and nothing fails without them."""

import logging
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from question_answering.errors import ModelError
from question_answering.judging import Checker, Classifier, Embedder, Ranker, Reader
from question_answering.llm.catalog import ENCODERS, Entry
from question_answering.llm.download import OnProgress, Unavailable, pull
from question_answering.llm.machine import usable_cores
from question_answering.settings import Settings

if TYPE_CHECKING:
    from question_answering.llm.encoder import Encoder

logger = logging.getLogger(__name__)
_FAILED: set[Path] = set()


def _wanted(settings: Settings) -> list[Entry]:
    return [e for e in ENCODERS.values() if settings.encoders and (settings.ranker or "ranker" not in e.name)]


def fetch_encoders(settings: Settings, on_progress: OnProgress | None = None) -> None:
    """Each that is missing. One that cannot be had is done without, and not tried again by this process."""
    for entry in _wanted(settings):
        if (path := entry.path(settings)) not in _FAILED:
            try:
                pull(entry.name, settings, on_progress)
            except ModelError as error:
                logger.warning("Going on without the %s. %s", entry.name, error)
                # Without a connection, each of the others would keep the start waiting as well.
                _FAILED.update(
                    [path]
                    if isinstance(error, Unavailable)
                    else (e.path(settings) for e in _wanted(settings))
                )


@dataclass(slots=True)
class LocalJudges:
    """One run's view of the encoders. Each is opened at its first use; a question never starts a download."""

    settings: Settings
    lacking: bool = False

    def classifier(self) -> Classifier | None:
        return encoder.label if (encoder := self._find("embedder")) else None

    def embedder(self) -> Embedder | None:
        return encoder.embed if (encoder := self._find("embedder")) else None

    def ranker(self, *, english: bool) -> Ranker | None:
        encoder = self._find("ranker" if english else "multilingual-ranker")
        return encoder.relevance if encoder else None

    def reader(self) -> Reader | None:
        return encoder.span if (encoder := self._find("reader")) else None

    def checker(self) -> Checker | None:
        return encoder.entailment if (encoder := self._find("checker")) else None

    def _find(self, name: str) -> "Encoder | None":
        entry, settings = ENCODERS[name], self.settings
        if entry not in _wanted(settings):
            return None
        if (path := entry.path(settings)).is_dir():
            try:
                return _open(path, settings.threads or usable_cores())
            except ModelError as error:
                logger.warning("Going on without the %s. %s", name, error)
        self.lacking = True
        return None


@cache
def _open(path: Path, threads: int) -> "Encoder":
    try:
        from question_answering.llm.encoder import Damaged, Encoder
    except ImportError as error:
        raise ModelError(f"ONNX Runtime does not load ({error}).") from None

    try:
        return Encoder(path, threads)
    except Damaged:
        shutil.rmtree(path, ignore_errors=True)  # the next start fetches it again
        raise
