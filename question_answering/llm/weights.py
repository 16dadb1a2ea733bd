"""A GGUF file, opened by llama.cpp: its weights, vocabulary and chat template."""

import ctypes
import logging
import os
import weakref
from functools import cached_property
from pathlib import Path

import llama_cpp as native

from question_answering.errors import ModelError
from question_answering.llm.machine import check_engine, is_intel_mac

_REMEDY = "Download it again, or fetch another with `question-answering models pull NAME`."
_NO_DEVICES = (ctypes.c_void_p * 1)()  # an empty list; with none given, llama.cpp takes every GPU

# Or macOS 15 aborts a process that exits with a model still loaded.
os.environ.setdefault("GGML_METAL_NO_RESIDENCY", "1")


def check_gguf(path: Path) -> None:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise ModelError(
            f"The model file {path} cannot be opened: {error.strerror}. Check its path."
        ) from None
    if magic != b"GGUF":
        raise ModelError(f"{path.name} is not a GGUF model file. {_REMEDY}")


class Weights:
    def __init__(self, path: Path, *, gpu_layers: int = 0, vocabulary_only: bool = False) -> None:
        check_gguf(path)
        check_engine()
        logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL + 1)
        native.llama_backend_init()
        params = native.llama_model_default_params()
        # On an Intel Mac, Metal can write garbage.
        params.n_gpu_layers = gpu_layers if not is_intel_mac() and native.llama_supports_gpu_offload() else 0
        self.on_gpu = params.n_gpu_layers != 0
        if not self.on_gpu:  # or large batches would go to the GPU all the same
            params.devices = ctypes.addressof(_NO_DEVICES)
        params.vocab_only = vocabulary_only
        # llama.cpp repacks the tensors, so a mapped file would sit in memory twice.
        params.load_mode = native.LLAMA_LOAD_MODE_NONE
        handle = native.llama_model_load_from_file(str(path).encode(), params)
        if not handle:
            raise ModelError(f"{path.name} is cut short, damaged, or too new for this llama.cpp. {_REMEDY}")
        weakref.finalize(self, native.llama_model_free, handle).atexit = False
        self.name = path.name
        self.handle = handle
        vocab = native.llama_model_get_vocab(handle)
        assert vocab is not None
        self.vocab = vocab
        self.size = native.llama_vocab_n_tokens(vocab)

    @property
    def chat_template(self) -> str:
        template = native.llama_model_chat_template(self.handle, None)
        if not template:
            raise ModelError(f"{self.name} has no chat template. Use the model's Instruct or Chat version.")
        return template.decode()

    @cached_property
    def special(self) -> dict[int, str]:
        """Tokens that steer the model: control tokens, and added tags such as <think>."""
        found = {}
        for token in range(self.size):
            kind = native.llama_vocab_get_attr(self.vocab, token)
            control = kind & (native.LLAMA_TOKEN_ATTR_CONTROL | native.LLAMA_TOKEN_ATTR_UNKNOWN)
            if control or kind & native.LLAMA_TOKEN_ATTR_USER_DEFINED:
                text = self.text_of(token)
                if len(text) > 1 and (control or text[0] in "<["):
                    found[token] = text
        return found

    @cached_property
    def endings(self) -> list[int]:
        return [token for token in self.special if native.llama_vocab_is_eog(self.vocab, token)]

    @property
    def start(self) -> int:
        return native.llama_vocab_bos(self.vocab)

    @property
    def end(self) -> int:
        return native.llama_vocab_eos(self.vocab)

    def tokenize(self, prompt: str) -> list[int]:
        """Special tokens are recognised, so the text of messages must have been defused."""
        data = prompt.encode(errors="replace")
        buffer = (native.llama_token * (len(data) + 8))()
        count = native.llama_tokenize(self.vocab, data, len(data), buffer, len(buffer), False, True)
        tokens = list(buffer[:count])
        needs_start = native.llama_vocab_get_add_bos(self.vocab) and tokens[:1] != [self.start]
        return [self.start, *tokens] if needs_start else tokens

    def bytes_of(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(512)
        length = native.llama_token_to_piece(self.vocab, token, buffer, len(buffer), 0, True)
        return buffer.raw[: max(length, 0)]

    def text_of(self, token: int) -> str:
        return self.bytes_of(token).decode(errors="replace") if token >= 0 else ""
