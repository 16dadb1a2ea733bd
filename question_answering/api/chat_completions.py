"""OpenAI's chat protocol, so that a chat client can use the assistant as a model. Nothing is saved."""

import time
from typing import Annotated, Any, Literal
from uuid import uuid4

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import format_sse_event
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from pydantic import BaseModel, Field

from question_answering.api.access import Owner, TheRunner
from question_answering.api.replies import RunStream, result_of, sse
from question_answering.errors import InputError
from question_answering.events import AnswerText, Event, Finished, Result
from question_answering.history.database import NotFound
from question_answering.reporting import SOURCES_HEADING, answer_markdown, inert_markdown
from question_answering.run import Options, encodable
from question_answering.runner import Choices, Place
from question_answering.strategies.registry import STRATEGIES

router = APIRouter(prefix="/v1", tags=["OpenAI"])

DEFAULT_MODEL = "question-answering"
_MODELS = {
    name: {"id": name, "object": "model", "created": 0, "owned_by": DEFAULT_MODEL}
    for name in (DEFAULT_MODEL, *STRATEGIES)
}


class Part(BaseModel):
    type: str
    text: str = ""


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | Annotated[list[Part], Field(fail_fast=True)] | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return encodable(self.content or "")
        if any(part.type != "text" for part in self.content):
            raise InputError("This assistant reads text only. Remove the image, sound or file.")
        return encodable("\n".join(part.text for part in self.content))


class Chat(BaseModel):
    messages: list[Message] = Field(min_length=1, fail_fast=True)
    model: str = Field(DEFAULT_MODEL, description="A strategy's name. Any other gets the default strategy.")
    stream: bool | None = False
    stream_options: dict[str, Any] | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    n: Literal[1] | None = None
    response_format: dict[str, Any] | None = None


@router.get("/models")
async def models(_: Owner) -> dict[str, Any]:
    """The assistant, and each of its strategies."""
    return {"object": "list", "data": list(_MODELS.values())}


@router.get("/models/{name}")
async def model(name: str, _: Owner) -> dict[str, Any]:
    if name not in _MODELS:
        raise NotFound(f"There is no such model. Choose from: {', '.join(_MODELS)}.")
    return _MODELS[name]


@router.post("/chat/completions")
async def complete(body: Chat, request: Request, owner: Owner, runner: TheRunner) -> Any:
    """Research the last message, with the earlier ones as memory."""
    said = [message for message in body.messages if message.role in ("user", "assistant")]
    if not said or said[-1].role != "user":
        raise InputError("The last message must be the user's question.")
    if body.response_format and body.response_format.get("type") != "text":
        raise InputError("This assistant writes Markdown only. Remove response_format, or use POST /ask.")
    rules = [message.text for message in body.messages if message.role in ("system", "developer")]
    options = Options(
        instructions="\n".join(rules),
        temperature=0.0 if body.top_p == 0 else body.temperature or 0.0,
        top_p=body.top_p or 1.0,
    )
    strategy = body.model if body.model in STRATEGIES else None
    history = [_remembered(message) for message in said[:-1]]
    run = await run_in_threadpool(
        runner.ask_unsaved, owner, said[-1].text, history, Choices(strategy=strategy, options=options)
    )
    head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": strategy or DEFAULT_MODEL}
    if body.stream:
        chunks = _Chunks(head, with_usage=bool((body.stream_options or {}).get("include_usage")))
        return RunStream(run, chunks.delta({"role": "assistant", "content": ""}), chunks.encode)
    result = await result_of(run, request)
    message = {"role": "assistant", "content": answer_markdown(result)}
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(result)}
    return head | {"object": "chat.completion", "choices": [choice], "usage": _usage(result)}


class _Chunks:
    """The pieces add up to the same text as a reply that is not streamed."""

    def __init__(self, head: dict[str, Any], with_usage: bool) -> None:
        self._head = head | {"object": "chat.completion.chunk"}
        self._with_usage = with_usage
        self._written = ""
        self._sent = 0

    def delta(self, delta: dict[str, str], finish_reason: str | None = None) -> bytes:
        return sse(self._head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})

    def encode(self, update: Event | Place) -> bytes:
        if isinstance(update, AnswerText):
            self._written += update.text
            return self._up_to(inert_markdown(self._written, whole=False))
        if not isinstance(update, Finished):
            return b""
        result = update.result
        end = self._up_to(answer_markdown(result)) + self.delta({}, _finish_reason(result))
        if self._with_usage:
            end += sse(self._head | {"choices": [], "usage": _usage(result)})
        return end + format_sse_event(data_str="[DONE]")

    def _up_to(self, text: str) -> bytes:
        news = text[self._sent :]
        self._sent += len(news)
        return self.delta({"content": news}) if news else b""


def _remembered(message: Message) -> BaseMessage:
    if message.role == "user":
        return HumanMessage(message.text)
    return AIMessage(message.text.partition(SOURCES_HEADING)[0])


def _finish_reason(result: Result) -> str:
    return "length" if result["status"] == "cut_short" else "stop"


def _usage(result: Result) -> dict[str, Any]:
    usage = result["usage"]
    prompt = usage["tokens_read"] + usage["tokens_reused"]
    return {
        "prompt_tokens": prompt,
        "completion_tokens": usage["tokens_written"],
        "total_tokens": prompt + usage["tokens_written"],
        "prompt_tokens_details": {"cached_tokens": usage["tokens_reused"]},
    }
