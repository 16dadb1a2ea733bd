"""A GGUF file as a LangChain chat model."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models.chat_models import BaseChatModel, generate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from pydantic import PrivateAttr

from question_answering.asking import Role, as_turns
from question_answering.llm.backend import Backend, Request, Tally
from question_answering.llm.engine import Engine, shared_engine
from question_answering.llm.weights import check_gguf
from question_answering.settings import load_settings


class ChatGGUF(BaseChatModel):
    model_path: str
    context_tokens: int = 4096
    languages: tuple[str, ...] | None = None
    temperature: float = 0.0
    top_p: float = 1.0
    max_tokens: int = 512
    lazy: bool = False  # load the weights only once the model is asked something

    _backend: Backend = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        check_gguf(Path(self.model_path))
        self._backend = _Deferred(cache(self._load), self.languages) if self.lazy else self._load()

    @property
    def backend(self) -> Backend:
        return self._backend

    def _load(self) -> Engine:
        engine = shared_engine(Path(self.model_path), self.context_tokens, load_settings())
        engine.languages = self.languages or engine.languages
        return engine

    @property
    def _llm_type(self) -> str:
        return "gguf"

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        return generate_from_stream(self._stream(messages, stop, **kwargs))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        choices = {
            name: kwargs.get(name, getattr(self, name)) for name in ("max_tokens", "temperature", "top_p")
        }
        tally = Tally()
        with closing(self._backend.stream(_request(messages, **choices), tally)) as pieces:
            for text in _until(pieces, stop or []):
                yield ChatGenerationChunk(message=AIMessageChunk(content=text))
        read, written = tally.tokens_read + tally.tokens_reused, tally.tokens_written
        usage = UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)
        yield ChatGenerationChunk(message=AIMessageChunk(content="", usage_metadata=usage))


@dataclass(frozen=True, slots=True)
class _Deferred:
    engine: Callable[[], Engine]
    languages: tuple[str, ...] | None

    @property
    def context_tokens(self) -> int:
        return self.engine().context_tokens

    @property
    def read_speed(self) -> float:
        return self.engine().read_speed

    def stream(self, request: Request, tally: Tally) -> Generator[str]:
        started, engine = time.monotonic(), self.engine()
        tally.seconds_waited += time.monotonic() - started
        yield from engine.stream(request, tally)


def _request(messages: list[BaseMessage], **choices: Any) -> Request:
    instruction = "\n\n".join(message.text for message in messages if message.type == "system")
    turns = as_turns((message.type == "ai", message.text) for message in messages if message.type != "system")
    lead = turns.pop() if len(turns) % 2 == 0 else ""
    return Request(Role("caller", instruction, private=True), tuple(turns), lead=lead, **choices)


def _until(pieces: Iterator[str], stops: list[str]) -> Iterator[str]:
    held, margin = "", max(map(len, stops), default=1) - 1
    for piece in pieces:
        held += piece
        if ends := [held.index(stop) for stop in stops if stop in held]:
            held = held[: min(ends)]
            break
        if len(held) > margin:
            yield held[: len(held) - margin]
            held = held[len(held) - margin :]
    if held:
        yield held
