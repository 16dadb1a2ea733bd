"""Getting the ranking model. Explanations are better with it, and nothing fails without it."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from pathlib import Path

from question_answering.errors import ModelError
from question_answering.llm.catalog import RANKER
from question_answering.llm.download import pull
from question_answering.llm.machine import usable_cores
from question_answering.settings import Settings
from question_answering.waiting import result_of, start

logger = logging.getLogger(__name__)
_PATIENCE = 10  # seconds that a question waits for a download that is under way
_TRIED: set[Path] = set()
_DOWNLOADS: dict[Path, Future[Path]] = {}


def fetch_ranker(settings: Settings) -> None:
    """Start its download in the background, unless it is here or this process has tried before."""
    path = RANKER.path(settings)
    if settings.ranker and path not in _TRIED and not path.is_file():
        _TRIED.add(path)
        _DOWNLOADS[path] = start(lambda: pull(RANKER.name, settings))


def load_ranker(settings: Settings) -> Callable[[str, str], float] | None:
    """What scores a passage for a query, if the model can be had. A question never starts a download."""
    path = RANKER.path(settings)
    try:
        if download := _DOWNLOADS.pop(path, None):
            result_of(download, _PATIENCE)
        return _open(path, settings.threads or usable_cores()) if settings.ranker and path.is_file() else None
    except (ModelError, TimeoutError) as error:
        logger.warning(
            "Passages are ranked by their words alone. %s", str(error) or "The ranker is on its way."
        )
        return None


@cache
def _open(path: Path, threads: int) -> Callable[[str, str], float]:
    from question_answering.llm.cross_encoder import CrossEncoder

    try:
        return CrossEncoder(path, threads).score
    except ModelError:
        with suppress(OSError):
            path.unlink()  # the next start fetches it again
        raise
