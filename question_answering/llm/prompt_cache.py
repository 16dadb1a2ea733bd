"""Saved states of the model, so that nothing is read twice.

A role's fixed prompt goes to disk, which makes a restart warm. States that hold a user's text stay in memory.
"""

import hashlib
import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import numpy as np

from question_answering.llm.sequence import Sequence, State
from question_answering.llm.template import Prompt, shared_length

_DISK_BYTES = 3 * 2**30
_LEFT_FREE = 200 * 2**20  # the history shares this disk, and matters more
_WORTH_SAVING = 96  # tokens; fewer are read again in little more time than a copy takes


class PromptCache:
    def __init__(self, sequence: Sequence, folder: Path, identity: str, memory_bytes: int) -> None:
        self._sequence = sequence
        self._folder = folder
        self._identity = identity
        self._memory_bytes = memory_bytes
        self._recent: list[tuple[list[int], State]] = []  # oldest first
        self._verified: dict[Path, int] = {}  # the time of last change at which the checksum held
        self._fixed = 0  # how much of the live sequence is a fixed prompt

    def rewind_for(self, prompt: Prompt) -> None:
        """Leave the sequence holding the longest start of the prompt that has been read before."""
        sequence = self._sequence
        wanted = prompt.tokens[:-1]  # the last token is always read, for its logits
        live = self._usable(sequence.tokens, wanted)
        best = max(self._recent, key=lambda entry: self._usable(entry[0], wanted), default=None)
        saved = self._usable(best[0], wanted) if best else 0
        if sequence.can_trim and live < self._fixed and len(sequence.tokens) - self._fixed >= _WORTH_SAVING:
            self.keep(needed=best[1] if best else None)  # another role takes over, and this one may come back
        if max(live, saved) < prompt.fixed:
            self._load(prompt.tokens[: prompt.fixed])
        elif best and saved > live + (8 if sequence.can_trim else 0):  # a restore costs a few tokens' time
            sequence.restore(*best)
        sequence.trim(self._usable(sequence.tokens, wanted))
        self._fixed = prompt.fixed

    def _usable(self, held: list[int], wanted: list[int]) -> int:
        shared = shared_length(held, wanted)
        return shared if self._sequence.can_trim or shared == len(held) else 0

    def keep(self, needed: State | None = None) -> None:
        """Hold the live state in the memory of an old one, but never of the one `needed` next."""
        room = self._memory_bytes - self._sequence.state_size
        if room < 0:
            return
        spare = None
        while sum(state.size for _, state in self._recent) > room:
            spare = self._recent.pop(0)[1]
        self._recent.append(
            (list(self._sequence.tokens), self._sequence.save(None if spare is needed else spare))
        )

    def keep_fixed(self) -> None:
        """Write the live state, which is exactly a fixed prompt, to disk."""
        state = self._sequence.save()
        path = self._folder / f"{self._key(self._sequence.tokens)}-{zlib.crc32(state.data):08x}.state"
        partial = self._folder / f"{uuid4().hex}.partial"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._prune()
            if shutil.disk_usage(self._folder).free < state.size + _LEFT_FREE:
                raise OSError("the disk is nearly full")
            partial.write_bytes(state.data)
            partial.replace(path)
            self._verified[path] = path.stat().st_mtime_ns
        except OSError:
            with suppress(OSError):
                partial.unlink()
            self.keep()

    def _load(self, tokens: list[int]) -> None:
        for path in self._folder.glob(f"{self._key(tokens)}-*.state"):
            with suppress(OSError, ValueError):
                state = np.memmap(path, np.uint8, "r")
                unchanged = self._verified.get(path) == path.stat().st_mtime_ns
                if unchanged or path.stem.endswith(f"-{zlib.crc32(state.data):08x}"):
                    self._sequence.restore(tokens, state)
                    with suppress(OSError):
                        os.utime(path)  # pruning takes the least recently used
                    self._verified[path] = path.stat().st_mtime_ns
                    return

    def _prune(self) -> None:
        files = sorted(self._folder.iterdir(), key=lambda path: path.stat().st_mtime, reverse=True)
        total = 0
        for path in files:
            total += path.stat().st_size
            if total > _DISK_BYTES:
                path.unlink(missing_ok=True)

    def _key(self, tokens: list[int]) -> str:
        return hashlib.sha256(f"{self._identity}{tokens}".encode()).hexdigest()[:32]
