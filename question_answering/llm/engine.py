"""Runs requests on a GGUF model, one at a time, reading only the tokens that it has not read before."""

import codecs
import threading
import time
import warnings
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

import llama_cpp
import numpy as np
from llguidance.llamacpp import lltokenizer_from_vocab

from question_answering.asking import OneOf
from question_answering.errors import MalformedReply, ModelError
from question_answering.llm.backend import Request, Tally
from question_answering.llm.fitting import fit
from question_answering.llm.machine import usable_cores, usable_memory
from question_answering.llm.picking import Picker
from question_answering.llm.prompt_cache import PromptCache
from question_answering.llm.sampling import Sampler
from question_answering.llm.sequence import GROUP, MAX_BATCH, Sequence
from question_answering.llm.template import ChatTemplate, Prompt, shared_length
from question_answering.llm.weights import Weights, check_gguf
from question_answering.settings import Settings

_MATCHED = 8  # tokens; an earlier place that agrees for longer is no better a guide
_LAPTOP_SPEED = 45.0  # tokens read a second, assumed until measured
_SECONDS_A_BATCH = 0.75  # Stop is noticed between batches


class Engine:
    def __init__(self, path: Path, context_tokens: int, settings: Settings) -> None:
        self.languages: tuple[str, ...] | None = None
        self._weights = weights = Weights(path, gpu_layers=settings.gpu_layers)
        self._template = ChatTemplate(weights, weights.chat_template)
        self._sequence = Sequence(weights, context_tokens, settings.threads or usable_cores())
        with warnings.catch_warnings(action="ignore"):  # it calls a renamed function once for every token
            self._tokenizer = lltokenizer_from_vocab(weights.vocab, eos_token=weights.endings)
        self._banned = [token for token in weights.special if token not in weights.endings]
        # A small host cannot spare memory for saved states; its fixed prompts still come from the disk.
        spare_mb = min(settings.prompt_cache_mb, max(usable_memory() // 2**20 - 3500, 0))
        identity = f"{_identity(path)} {weights.on_gpu}"  # the two lay out their states differently
        self._cache = PromptCache(self._sequence, settings.data_dir / "prompts", identity, spare_mb * 2**20)
        self._lock = threading.Lock()
        self._holder: int | None = None

    @property
    def context_tokens(self) -> int:
        return self._sequence.capacity

    @property
    def read_speed(self) -> float:
        return self._sequence.read_speed or _LAPTOP_SPEED

    def stream(self, request: Request, tally: Tally) -> Generator[str]:
        if isinstance(request.shape, OneOf) and request.lead.endswith(" "):
            # A space belongs to the token after it, and the model must be free to choose that token.
            spaced = replace(request.shape, options=tuple(f" {option}" for option in request.shape.options))
            yield "".join(self.stream(replace(request, shape=spaced, lead=request.lead.rstrip()), tally))[1:]
            return
        request = fit(request, self.context_tokens, self._count)
        prompt = self._template.prompt(request)
        tally.prompt = prompt.text
        if self._holder == threading.get_ident():
            raise ModelError(
                "This thread has not finished reading the model's last reply. Close that stream first."
            )
        waiting_since = time.monotonic() - tally.seconds_waited
        while not self._lock.acquire(timeout=0.1):
            tally.seconds_waited = time.monotonic() - waiting_since
            if request.interrupted():
                return
        try:
            self._holder = threading.get_ident()
            if not self._read(prompt, request, tally):
                return
            if isinstance(request.shape, OneOf) and request.shape.bias:
                yield from self._pick(request.shape, request, tally)
                return
            # A character may span tokens.
            decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
            for token in self._write(prompt, request, tally):
                if text := decoder.decode(self._weights.bytes_of(token)):
                    yield text
        finally:
            self._holder = None
            self._lock.release()

    def _count(self, request: Request) -> int:
        return len(self._weights.tokenize(self._template.render(request)))

    def _read(self, prompt: Prompt, request: Request, tally: Tally) -> bool:
        sequence, tokens = self._sequence, prompt.tokens
        self._cache.rewind_for(prompt)
        tally.tokens_reused = len(sequence.tokens)
        # A cache that cannot be trimmed is saved where the next prompt is likely to part from this one.
        fork = 0 if sequence.can_trim else self._last_line(prompt, request)
        while (done := len(sequence.tokens)) < len(tokens):
            if request.interrupted():
                return False
            size = min(max(int(self.read_speed * _SECONDS_A_BATCH) // 16 * 16, 16), MAX_BATCH)
            end = min(mark for mark in (prompt.fixed, fork, done + size, len(tokens)) if mark > done)
            started = time.monotonic()
            sequence.read(tokens[done:end], outputs=int(end == len(tokens)))
            if end <= prompt.fixed:
                tally.seconds_waited += time.monotonic() - started
            tally.tokens_read += end - done
            if end == prompt.fixed:
                self._cache.keep_fixed()
            elif end == fork:
                self._cache.keep()
        return True

    def _last_line(self, prompt: Prompt, request: Request) -> int:
        start = prompt.text.rfind(request.turns[-1].strip().rpartition("\n")[2])
        return shared_length(self._weights.tokenize(prompt.text[: max(start, 0)]), prompt.tokens)

    def _pick(self, shape: OneOf, request: Request, tally: Tally) -> Iterator[str]:
        room = min(request.max_tokens, self.context_tokens - len(self._sequence.tokens))
        options = [tuple(self._tokenizer.tokenize_str(option))[:room] for option in shape.options]
        picker = Picker(self._sequence, self._weights.endings)
        if pick := picker.pick(options, shape.bias, request.interrupted):
            tally.confidence, tally.tokens_written = pick.confidence, len(options[pick.index])
            tally.tokens_read += max(picker.tokens_read - tally.tokens_written, 0)
            yield shape.options[pick.index]

    def _write(self, prompt: Prompt, request: Request, tally: Tally) -> Iterator[int]:
        sequence, tokens = self._sequence, list(prompt.tokens)
        sampler = Sampler(request, self._tokenizer, self._banned)
        limit = min(len(tokens) + request.max_tokens, sequence.capacity)
        while not request.interrupted():
            for token in sampler.forced():
                tokens.append(token)
                tally.tokens_written += 1
                yield token
            if sampler.finished:
                return
            if len(tokens) >= limit:
                tally.cut = True
                if request.shape and not sampler.whole:
                    raise MalformedReply(
                        f"The {request.role.name}'s reply ran past {request.max_tokens} tokens."
                    )
                return
            self._catch_up(tokens, prompt.fixed)
            token = sampler.pick(sequence.logits_after(len(tokens)))
            tally.confidence = sampler.confidence
            if token in self._weights.endings:
                return
            tokens.append(token)
            tally.tokens_written += 1
            yield token

    def _catch_up(self, tokens: list[int], fixed: int) -> None:
        """Read what was just written, and a guess at what follows: a right guess costs no further pass."""
        sequence = self._sequence
        known = fixed + shared_length(sequence.tokens[fixed:], tokens[fixed:])
        if known == len(tokens):
            return
        sequence.trim(known)
        while len(tokens) - known > MAX_BATCH:
            sequence.read(tokens[known : known + MAX_BATCH], outputs=0)
            known = len(sequence.tokens)
        room = min((known - len(tokens)) % GROUP, sequence.capacity - len(tokens))
        guess = _copied_next(tokens)[:room] if sequence.can_trim else []
        sequence.read(tokens[known:] + guess, outputs=len(guess) + 1)


def _copied_next(tokens: list[int]) -> list[int]:
    """What followed where the last tokens, two at least, stood before. Replies copy from prompts and examples."""
    held, guess = np.array(tokens), []
    places = np.flatnonzero(held[:-1] == held[-1])
    for back in range(1, min(_MATCHED, len(tokens))):
        places = places[places >= back]
        places = places[held[places - back] == held[-1 - back]]
        if not places.size:
            break
        guess = tokens[places[-1] + 1 : places[-1] + GROUP]
    return guess


def _identity(path: Path) -> str:
    status = path.stat()
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {llama_cpp.__version__}"


_LOADED: WeakValueDictionary[tuple[str, int], Engine] = WeakValueDictionary()
_LOADING = threading.Lock()


def shared_engine(path: Path, context_tokens: int, settings: Settings) -> Engine:
    """One engine a file, for as long as anyone holds it."""
    check_gguf(path)
    key = (_identity(path), context_tokens)
    with _LOADING:
        engine = _LOADED.get(key) or Engine(path, context_tokens, settings)
        _LOADED[key] = engine
        return engine
