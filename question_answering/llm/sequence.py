"""llama.cpp's working memory: the tokens that the model has read so far."""

import ctypes
import time
import weakref
from typing import Any

import llama_cpp as native
import numpy as np
from numpy.typing import NDArray

from question_answering.errors import ModelError
from question_answering.llm.threads import Threads
from question_answering.llm.weights import Weights

MAX_BATCH = 256
MAX_OUTPUTS = 8
GROUP = 4  # a CPU's kernels take tokens by fours. Each one left over costs nearly as much as a whole group.
_BYTES = ctypes.POINTER(ctypes.c_uint8)
State = NDArray[np.uint8]


class Sequence:
    def __init__(self, weights: Weights, context_tokens: int, threads: int) -> None:
        params = native.llama_context_default_params()
        params.n_ctx = min(context_tokens, native.llama_model_n_ctx_train(weights.handle))
        params.n_batch = params.n_ubatch = MAX_BATCH
        params.n_outputs_max = MAX_OUTPUTS
        params.n_threads = params.n_threads_batch = threads
        if not weights.on_gpu:
            # On a CPU its fast path needs batches too long for Stop to be prompt; short ones are slower with it.
            params.flash_attn_type = native.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.swa_full = True  # or a sliding-window cache could not be wound back
        context = native.llama_init_from_model(weights.handle, params)
        if not context:
            raise ModelError(f"There is not enough memory for {weights.name}. Lower QA_CONTEXT_TOKENS.")
        self._weights = weights
        self._context = context
        self._threads = Threads(threads)
        self._memory = native.llama_get_memory(context)
        self._batch = native.llama_batch_init(MAX_BATCH, 0, 1)
        weakref.finalize(self, _free_context, context, self._batch, weights).atexit = False
        self.capacity: int = native.llama_n_ctx(context)
        self.can_trim = not (
            native.llama_model_is_recurrent(weights.handle) or native.llama_model_is_hybrid(weights.handle)
        )
        self.tokens: list[int] = []
        self.read_speed: float | None = None
        self._batch_start = 0

    def read(self, tokens: list[int], outputs: int = 1) -> None:
        """Read one batch, keeping the logits of its last `outputs` tokens."""
        start, end = len(self.tokens), len(self.tokens) + len(tokens)
        _fill_batch(
            self._batch,
            tokens + [0] * (filler := self._filler(len(tokens))),
            start,
            range(end - outputs, end),
        )
        threads = self._threads.count()
        native.llama_set_n_threads(self._context, threads, threads)
        started = time.perf_counter()
        if code := native.llama_decode(self._context, self._batch):
            self.trim(0)
            raise ModelError(f"llama.cpp failed with code {code}. Try again, or lower QA_CONTEXT_TOKENS.")
        if len(tokens) >= 16:
            native.llama_synchronize(self._context)
            speed = len(tokens) / (time.perf_counter() - started)
            self.read_speed = 0.8 * (self.read_speed or speed) + 0.2 * speed
        if filler:
            native.llama_memory_seq_rm(self._memory, 0, end, -1)
        self._batch_start = start
        self.tokens += tokens

    def _filler(self, count: int) -> int:
        """Tokens that complete the last group, and are forgotten again."""
        helps = count % GROUP > 1 and self.can_trim and not self._weights.on_gpu
        return min(-count % GROUP, self.capacity - len(self.tokens) - count) if helps else 0

    def logits_after(self, length: int) -> NDArray[np.float32]:
        """What follows the first `length` tokens. The last of them must be an output of the last batch."""
        row = native.llama_get_logits_ith(self._context, length - 1 - self._batch_start)
        return np.ctypeslib.as_array(row, (self._weights.size,))

    def trim(self, length: int) -> None:
        if length == 0:
            native.llama_memory_clear(self._memory, False)
        elif length < len(self.tokens):
            native.llama_memory_seq_rm(self._memory, 0, length, -1)
        del self.tokens[length:]

    @property
    def state_size(self) -> int:
        return native.llama_state_seq_get_size(self._context, 0)

    def save(self, spare: State | None = None) -> State:
        """`spare` is a state that is no longer needed. Filling used memory is ten times quicker than fresh."""
        size, room = self.state_size, spare.base if spare is not None else None
        if room is None or room.size < size:
            room = np.empty(size + size // 4, np.uint8)
        state = room[:size]
        native.llama_state_seq_get_data(self._context, state.ctypes.data_as(_BYTES), state.size, 0)
        return state

    def restore(self, tokens: list[int], state: State) -> None:
        """If llama.cpp refuses the state, the sequence is left empty."""
        self.trim(0)
        if native.llama_state_seq_set_data(self._context, state.ctypes.data_as(_BYTES), state.size, 0):
            self.tokens = list(tokens)
        else:
            self.trim(0)


def _fill_batch(batch: Any, tokens: list[int], position: int, outputs: range) -> None:
    batch.n_tokens = len(tokens)
    for index, token in enumerate(tokens):
        batch.token[index] = token
        batch.pos[index] = position + index
        batch.n_seq_id[index] = 1
        batch.seq_id[index][0] = 0
        batch.logits[index] = position + index in outputs


def _free_context(context: native.llama_context_p, batch: native.llama_batch, weights: Weights) -> None:
    """Takes the weights so that they outlive their context."""
    native.llama_batch_free(batch)
    native.llama_free(context)
