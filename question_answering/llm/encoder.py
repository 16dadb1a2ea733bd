"""A small model that reads a text, or two together, in one pass. Its head makes it one kind of judge."""

import json
import math
import os
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from question_answering.errors import ModelError
from question_answering.judging import Entailment, Labels, Span
from question_answering.llm.vocabulary import Vocabulary

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as faults

TASK_ADAPTER = Path(__file__).with_name("adapters") / "task.npz"  # made by `python -m training.fit`
_MOST_TOKENS, _QUERY_TOKENS, _SPAN_TOKENS = 320, 72, 24
_OPENING_TOKENS, _CLOSING_TOKENS = 64, 32  # an instruction stands at one end of a message
_CHARACTERS = 2000  # at either end
_RUNTIME_FAULTS: tuple[type[Exception], ...] = tuple(
    kind for kind in vars(faults).values() if isinstance(kind, type) and issubclass(kind, Exception)
)
_FILE_FAULTS = (ModelError, OSError, ValueError, EOFError, RuntimeError, BadZipFile)


class Damaged(ModelError):
    """The download itself is at fault, and not the memory or our adapter."""


class Encoder:
    def __init__(self, folder: Path, threads: int) -> None:
        self._name = folder.name
        try:
            self._config = json.loads((folder / "config.json").read_bytes())
            self._vocabulary = Vocabulary(folder, self._config["model_type"])
            with np.load(folder / "ends.npz") as ends:
                self._ends = dict(ends)
            self._words = np.load(folder / "words.npy", mmap_mode="r")
            self._session = _open_graph(folder / "graph.onnx", threads)
        except _FILE_FAULTS + _RUNTIME_FAULTS as error:
            if "bad_alloc" in str(error) or "bad allocation" in str(error):
                raise ModelError(f"There is not enough memory for the {folder.name}.") from None
            raise Damaged(f"A file in {folder} is missing or damaged.") from error

    def embed(self, text: str) -> np.ndarray:
        mean = self._states(self.single(text)).mean(axis=0)
        return mean / np.linalg.norm(mean)

    def label(self, text: str) -> Labels:
        layers, heads = self._adapter
        mean = self._states(self.single(text), adapter=layers).mean(axis=0)

        def shares(head: str) -> dict[str, float]:
            return dict(zip(heads[f"{head}_names"].tolist(), _shares(_layer(heads, head, mean)), strict=True))

        return Labels(shares("task"), shares("language"))

    def relevance(self, query: str, passage: str) -> float:
        return float(self._classify(*self._pair(query, _QUERY_TOKENS, passage))[0])

    def entailment(self, quote: str, claim: str) -> Entailment:
        shares = _shares(self._classify(*self._pair(quote, _MOST_TOKENS - _QUERY_TOKENS, claim)))
        return Entailment(
            *(shares[self._config["label2id"][name]] for name in ("entailment", "contradiction"))
        )

    def span(self, question: str, passage: str) -> Span:
        tokens, first = self._pair(question, _QUERY_TOKENS, passage)
        starts, ends = _layer(self._ends, "out", self._states(tokens, first)).T
        table = starts[first:-1, None] + ends[None, first:-1]
        if not table.size:
            return Span("", -np.inf)
        allowed = np.tril(np.triu(np.ones_like(table, bool)), _SPAN_TOKENS)
        start, end = np.unravel_index(np.where(allowed, table, -np.inf).argmax(), table.shape)
        text = self._vocabulary.text(tokens[first + start : first + end + 1])
        return Span(text, float(table[start, end] - starts[0] - ends[0]))

    def single(self, text: str) -> list[int]:
        """The tokens of one text, without its middle if it is long."""
        words = self._vocabulary
        tokens = words.tokens(text[:_CHARACTERS] + text[_CHARACTERS:][-_CHARACTERS:])
        return [
            words.start,
            *tokens[:_OPENING_TOKENS],
            *tokens[_OPENING_TOKENS:][-_CLOSING_TOKENS:],
            words.end,
        ]

    @cached_property
    def _adapter(self) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """The low-rank matrices, which are inputs of the graph, and the heads."""
        with np.load(TASK_ADAPTER) as saved:
            layers = {name: saved[name].astype(np.float32) for name in saved if name.startswith("encoder.")}
            return layers, {name: saved[name] for name in saved if name not in layers}

    def _pair(self, first: str, most: int, second: str) -> tuple[list[int], int]:
        """The tokens, and the place at which the second text starts."""
        words = self._vocabulary
        opening = [words.start, *words.tokens(first)[:most], *words.between]
        return [*opening, *words.tokens(second)[: _MOST_TOKENS - len(opening) - 1], words.end], len(opening)

    def _classify(self, tokens: list[int], second: int) -> np.ndarray:
        hidden = _layer(self._ends, "hidden", self._states(tokens, second)[0])
        if self._config.get("pooler_hidden_act") == "gelu":
            return _layer(
                self._ends, "out", hidden * [(1 + math.erf(x / 2**0.5)) / 2 for x in hidden.tolist()]
            )
        return _layer(self._ends, "out", np.tanh(hidden))

    def _states(
        self, tokens: list[int], second: int = _MOST_TOKENS, adapter: dict[str, np.ndarray] | None = None
    ) -> np.ndarray:
        vectors = self._words[tokens].astype(np.float32)
        inputs = {"vectors": vectors[None], **(adapter or {})}
        if "places" in self._ends:
            vectors += self._ends["places"][: len(tokens)]
            vectors[:second] += self._ends["segments"][0]
            vectors[second:] += self._ends["segments"][-1]
        else:
            inputs |= _distances(len(tokens), self._config)
        try:
            return self._session.run(None, inputs)[0][0]
        except _RUNTIME_FAULTS as error:
            raise ModelError(f"ONNX Runtime failed on the {self._name}: {error}") from None


def _open_graph(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # each would keep its largest size
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the chat model needs the cores
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def _distances(length: int, config: dict[str, Any]) -> dict[str, np.ndarray]:
    """DeBERTa's row for each distance, far ones sharing a row, and which distance each pair of tokens has."""
    near, apart = config["position_buckets"] // 2, np.arange(1 - length, length)
    steps = np.log(np.maximum(abs(apart), near) / near) / np.log(
        (config["max_position_embeddings"] - 1) / near
    )
    rows = (
        np.where(abs(apart) <= near, apart, np.sign(apart) * (np.ceil(steps * (near - 1)) + near)) + 2 * near
    )
    pairs = np.subtract.outer(np.arange(length), np.arange(length)).astype(np.int32) + (length - 1)
    heads = (1, config["num_attention_heads"], 1, 1)
    return {
        "distances": rows.astype(np.int64),
        "ahead": np.tile(pairs, heads),
        "behind": np.tile(pairs.T, heads),
    }


def _layer(arrays: dict[str, np.ndarray], name: str, values: np.ndarray) -> np.ndarray:
    # einsum, as a matrix product would wake BLAS's threads, which then spin beside llama.cpp's.
    return np.einsum("...i,oi->...o", values, arrays[f"{name}_weight"]) + arrays[f"{name}_bias"]


def _shares(scores: np.ndarray) -> list[float]:
    odds = np.exp(scores - scores.max())
    return (odds / odds.sum()).tolist()
