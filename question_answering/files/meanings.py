"""Search by meaning, in any language. Each excerpt's vector is made while no question is being worked on."""

import atexit
import heapq
import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from question_answering.errors import ModelError, ToolError
from question_answering.evidence.passages import excerpts_of, passages_of
from question_answering.evidence.source import Source
from question_answering.files.index import File, Index
from question_answering.judging import Embedder
from question_answering.run import is_busy

logger = logging.getLogger(__name__)
THREAD_NAME = "question-answering-meanings"
_SCALE = 400  # a vector has length 1, and its parts then fill a byte each
_UNRELATED = 0.25
_BATCH = 16  # pieces between two saves
_NAP = 0.25  # seconds


def embed_rest(index: Index, files: Sequence[File], embed: Embedder, go_on: Callable[[float], bool]) -> float:
    """Embeds what is not yet, for as long as `go_on` says so. Both it and the caller get the share that is done."""
    waiting, count = index.without_meaning(files)
    done = count - len(waiting)
    for start in range(0, len(waiting), _BATCH):
        made = []
        try:
            for piece, source in index.pieces(waiting[start : start + _BATCH], files).items():
                vectors = []
                for excerpt in excerpts_of(passages_of(source)):
                    if not go_on(done / count):
                        return done / count
                    vectors.append(embed(f"{excerpt.passages[0].heading} {excerpt.text}"))
                packed = np.clip(np.rint(np.array(vectors) * _SCALE), -127, 127).astype(np.int8)
                made.append((piece, source.text, packed.tobytes()))
                done += 1
        finally:
            index.keep_meanings(made)
    return 1.0


def nearest(index: Index, files: Sequence[File], meaning: np.ndarray, limit: int) -> list[Source]:
    """The pieces that hold the `limit` nearest excerpts, best first, each with those excerpts named."""
    best: list[tuple[float, int, int]] = []
    asked = (meaning / _SCALE).astype(np.float32)
    for piece, packed in index.meanings(files):
        if isinstance(packed, bytes) and packed and not len(packed) % len(asked):
            vectors = np.frombuffer(packed, np.int8).reshape(-1, len(asked))
            likeness = np.einsum("ij,j->i", vectors.astype(np.float32), asked).tolist()
            best += [(alike, piece, at) for at, alike in enumerate(likeness) if alike > _UNRELATED]
    best = heapq.nlargest(limit, best)
    found = []
    for piece, source in index.pieces([piece for _, piece, _ in best], files).items():
        excerpts = excerpts_of(passages_of(source))
        near = [e.text for _, own, at in best if own == piece for e in excerpts[at : at + 1]]
        found.append(replace(source, nearest=tuple(near)))
    return found


class _Background:
    """One thread for the whole process, which ends when nothing is left."""

    def __init__(self) -> None:
        self._jobs: dict[Path, tuple[Index, Sequence[File], Embedder]] = {}
        self._lock, self._leaving = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def add(self, index: Index, files: Sequence[File], embed: Embedder) -> None:
        with self._lock:
            self._jobs[index.file] = index, files, embed
            if not self._thread:
                self._thread = threading.Thread(target=self._work, name=THREAD_NAME, daemon=True)
                self._thread.start()

    def end(self) -> None:
        """A thread that is inside llama.cpp must not outlive the interpreter."""
        self._leaving.set()
        if thread := self._thread:
            thread.join(5)

    def _work(self) -> None:
        while True:
            self._when_idle()
            with self._lock:
                if not self._jobs or self._leaving.is_set():
                    self._thread = None
                    return
                job = self._jobs.popitem()[1]
            try:
                embed_rest(*job, self._when_idle)
            except (ToolError, ModelError) as error:  # the next question tries again
                logger.info("Embedding was left for later. %s", error)

    def _when_idle(self, _done: float = 0) -> bool:
        while is_busy() and not self._leaving.wait(_NAP):
            pass
        return not self._leaving.is_set()


_BACKGROUND = _Background()
atexit.register(_BACKGROUND.end)
embed_later = _BACKGROUND.add
