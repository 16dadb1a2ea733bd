"""A small model that reads a query and a passage together, and says how well the one answers the other."""

import threading
import weakref
from pathlib import Path

import llama_cpp as native

from question_answering.errors import ModelError
from question_answering.llm.sequence import fill_batch, free_context
from question_answering.llm.weights import Weights

_QUERY_TOKENS, _PAIR_TOKENS = 64, 192


class CrossEncoder:
    def __init__(self, path: Path, threads: int) -> None:
        self._weights = weights = Weights(path)
        params = native.llama_context_default_params()
        params.n_ctx = params.n_batch = params.n_ubatch = _PAIR_TOKENS
        params.n_threads = params.n_threads_batch = threads
        params.embeddings = True
        if not (context := native.llama_init_from_model(weights.handle, params)):
            raise ModelError(f"There is not enough memory for {weights.name}.")
        self._context = context
        self._batch = native.llama_batch_init(_PAIR_TOKENS, 0, 1)
        weakref.finalize(self, free_context, context, self._batch, weights).atexit = False
        self._lock = threading.Lock()

    def score(self, query: str, passage: str) -> float:
        """Log odds, from about -11 to 11."""
        weights = self._weights
        separator = native.llama_vocab_sep(weights.vocab)
        tokens = [*weights.tokenize(query)[:_QUERY_TOKENS], separator]
        second = [*weights.tokenize(passage)[1 : _PAIR_TOKENS - len(tokens)], separator]
        tokens += [token + weights.size // 2 for token in second]  # see `convert_ranker`
        with self._lock:
            fill_batch(self._batch, tokens, 0, outputs=len(tokens))
            if code := native.llama_encode(self._context, self._batch):
                raise ModelError(f"llama.cpp failed with code {code} on {weights.name}.")
            return native.llama_get_embeddings_seq(self._context, 0)[0]
