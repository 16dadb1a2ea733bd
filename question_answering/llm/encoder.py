"""A small model that reads a text, or two together, in one pass. Its head makes it one kind of judge."""

import ctypes
import threading
import weakref
import zipfile
from functools import cache
from pathlib import Path

import llama_cpp as native
import numpy as np
from sentencepiece import SentencePieceProcessor

from question_answering.errors import ModelError
from question_answering.judging import Entailment, Labels, Span
from question_answering.llm.sequence import fill_batch, free_context
from question_answering.llm.weights import Weights

TASK_ADAPTER = Path(__file__).with_name("adapters") / "task.gguf"  # made by `python -m training.fit`
_MOST_TOKENS, _QUERY_TOKENS, _SPAN_TOKENS = 320, 72, 24
_OPENING_TOKENS, _CLOSING_TOKENS = 64, 32  # an instruction stands at one end of a message
_START, _END, _UNKNOWN = 0, 2, 3  # in RoBERTa's vocabularies
_CHARACTERS = 4000  # more would be tokenised only to be cut off


class Damaged(ModelError):
    """The download itself is at fault, and not the memory or our adapter."""


@cache
def _pieces(model: bytes) -> SentencePieceProcessor:
    return SentencePieceProcessor(model_proto=model)


class Encoder:
    def __init__(self, path: Path, threads: int, adapter: Path | None = None) -> None:
        try:
            self._weights = weights = Weights(path, mapped=True)
            with np.load(path.with_suffix(".npz")) as extras:
                self._head = dict(extras)
            self._words = np.load(path.with_suffix(".npy"), mmap_mode="r") if "pieces" in self._head else None
        except (ModelError, OSError, ValueError, EOFError, zipfile.BadZipFile):
            raise Damaged(f"{path.name} or its head is missing or damaged.") from None
        self._pieces = _pieces(self._head.pop("pieces").tobytes()) if "pieces" in self._head else None
        params = native.llama_context_default_params()
        params.n_ctx = params.n_batch = params.n_ubatch = _MOST_TOKENS
        params.n_threads = params.n_threads_batch = threads
        params.embeddings = True
        if not (context := native.llama_init_from_model(weights.handle, params)):
            raise ModelError(f"There is not enough memory for {weights.name}.")
        self._context = context
        self._width = native.llama_model_n_embd(weights.handle)
        self._batch = native.llama_batch_init(_MOST_TOKENS, 0 if self._words is None else self._width, 1)
        weakref.finalize(self, free_context, context, self._batch, weights).atexit = False
        if adapter:
            self._adapt(adapter)
        self._lock = threading.Lock()

    def embed(self, text: str) -> np.ndarray:
        mean = self._states(self.single(text)).mean(axis=0)
        return mean / np.linalg.norm(mean)

    def label(self, text: str) -> Labels:
        mean = self._states(self.single(text)).mean(axis=0)

        def shares(head: str) -> dict[str, float]:
            odds = np.exp(self._layer(head, mean))
            return dict(zip(self._head[f"{head}_names"].tolist(), (odds / odds.sum()).tolist(), strict=True))

        return Labels(shares("task"), shares("language"))

    def relevance(self, query: str, passage: str) -> float:
        return float(self._classify(self._tokens(query)[:_QUERY_TOKENS], passage)[0])

    def entailment(self, quote: str, claim: str) -> Entailment:
        odds = np.exp(self._classify(self._tokens(quote)[: _MOST_TOKENS - _QUERY_TOKENS], claim))
        contradicts, follows, _ = odds / odds.sum()
        return Entailment(float(follows), float(contradicts))

    def span(self, question: str, passage: str) -> Span:
        asked = self._tokens(question)[:_QUERY_TOKENS]
        tokens, first = self._pair(asked, passage), len(asked) + 3
        starts, ends = self._layer("out", self._states(tokens)).T
        table = starts[first:-1, None] + ends[None, first:-1]
        if not table.size:
            return Span("", -np.inf)
        allowed = np.tril(np.triu(np.ones_like(table, bool)), _SPAN_TOKENS)
        start, end = np.unravel_index(np.where(allowed, table, -np.inf).argmax(), table.shape)
        text = b"".join(map(self._weights.bytes_of, tokens[first + start : first + end + 1]))
        return Span(text.decode(errors="ignore").strip(), float(table[start, end] - starts[0] - ends[0]))

    def single(self, text: str) -> list[int]:
        """The tokens of one text, without its middle if it is long."""
        tokens = self._tokens(text[: _CHARACTERS // 2] + text[_CHARACTERS // 2 :][-_CHARACTERS // 2 :])
        return [_START, *tokens[:_OPENING_TOKENS], *tokens[_OPENING_TOKENS:][-_CLOSING_TOKENS:], _END]

    def _adapt(self, path: Path) -> None:
        """The adapter is freed with the weights."""
        if not (adapter := native.llama_adapter_lora_init(self._weights.handle, str(path).encode())):
            raise ModelError(f"{path} is damaged. Install the package again.")
        adapters, scales = (native.llama_adapter_lora_p_ctypes * 1)(adapter), (ctypes.c_float * 1)(1.0)
        native.llama_set_adapters_lora(self._context, adapters, 1, scales)
        with np.load(path.with_suffix(".npz")) as head:
            self._head |= head

    def _tokens(self, text: str) -> list[int]:
        """Without the marks that open and end a text."""
        text = text[:_CHARACTERS]
        if self._pieces:  # the model's ids are SentencePiece's, moved up by one
            return [n + 1 if n else _UNKNOWN for n in self._pieces.encode(text.encode(errors="replace"))]
        return self._weights.tokenize(text)["second_segment" in self._head :]

    def _pair(self, first: list[int], second: str) -> list[int]:
        rest = self._tokens(second)[: _MOST_TOKENS - len(first) - 4]
        if "second_segment" not in self._head:
            return [_START, *first, _END, _END, *rest, _END]
        separator, shift = native.llama_vocab_sep(self._weights.vocab), int(self._head["second_segment"])
        return [self._weights.start, *first, separator, *(token + shift for token in [*rest, separator])]

    def _classify(self, first: list[int], second: str) -> np.ndarray:
        return self._layer("out", np.tanh(self._layer("hidden", self._states(self._pair(first, second))[0])))

    def _layer(self, name: str, values: np.ndarray) -> np.ndarray:
        # einsum, as a matrix product would wake BLAS's threads, which then spin beside llama.cpp's.
        return np.einsum("...i,oi->...o", values, self._head[f"{name}_weight"]) + self._head[f"{name}_bias"]

    def _states(self, tokens: list[int]) -> np.ndarray:
        with self._lock:
            fill_batch(self._batch, tokens, 0, outputs=len(tokens))
            if self._words is not None:
                np.ctypeslib.as_array(self._batch.embd, (len(tokens), self._width))[:] = self._words[tokens]
            if code := native.llama_encode(self._context, self._batch):
                raise ModelError(f"llama.cpp failed with code {code} on {self._weights.name}.")
            states = native.llama_get_embeddings(self._context)
            return np.ctypeslib.as_array(states, (len(tokens), self._width)).copy()
