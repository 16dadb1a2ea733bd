"""A `Backend` for any LangChain model: constrained where a server can do that, and otherwise checked."""

import contextvars
import logging
import queue
import re
import threading
import time
from collections.abc import Generator
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from langchain_core.runnables import Runnable

from question_answering.asking import Json, OneOf, Role
from question_answering.errors import InputError, MalformedReply, ModelError
from question_answering.llm import repair
from question_answering.llm.backend import Backend, Request, Tally
from question_answering.llm.catalog import ENTRIES
from question_answering.llm.dialects import Dialect, LlamaServer, dialect_of, with_lead_inside
from question_answering.llm.fitting import fit
from question_answering.llm.server_errors import address_of, explain, is_connection_failure, status_of
from question_answering.settings import load_settings

ATTEMPTS = 3
THINKING_TOKENS = 1000  # more room for a model that spent all of its reply on thought
_OPTIONAL = re.compile(
    r"\b(chat_template_kwargs|reasoning_effort|stream_options|max_(?:completion_)?tokens|temperature|top_p)\b"
)
_OVERFLOW = re.compile(r"context[ _](size|length|window)|prompt is too long", re.IGNORECASE)
# The first character of <|im_end|>, <start_of_turn>, </s>, [INST] and their kin.
_MARKER = re.compile(r"<(?=[|｜/A-Za-z][^\s<>]{0,60}>)|\[(?=/?[A-Z_]{4,30}\])")
_CUT_OFF = {"length", "max_tokens", "MAX_TOKENS", "content_filter", "abort"}
_ONE_WORD = Request(Role("probe", ""), ("Reply with only the word OK.",), max_tokens=THINKING_TOKENS)
_IN_PROCESS = threading.Lock()  # a model that another library loaded is not safe on two threads


logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _Learnt:
    """A backend lasts for one run, and what it found out about its model for longer."""

    read_speed: float | None = None
    refused: set[str] = field(default_factory=set)
    opens_thought: bool | None = None  # its template opens a thought, so replies hold only the closing tag


_LEARNT: dict[str, _Learnt] = {}


class _ConstraintRefused(ModelError):
    """The server does not take this schema or grammar."""


def backend_for(llm: Any) -> Backend:
    if not isinstance(llm, Runnable):
        raise InputError(
            f"The model must be a LangChain model, not {type(llm).__name__}. `load_llm` makes one."
        )
    return ServerBackend(dialect_of(llm))


class ServerBackend:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        names = " ".join(str(getattr(dialect.llm, key, "")) for key in ("model_name", "model", "model_path"))
        self.languages = next((entry.languages for entry in ENTRIES if entry.name in names.lower()), None)
        self.context_tokens = dialect.context_tokens or load_settings().context_tokens
        identity = f"{type(dialect.llm).__name__} {address_of(dialect.llm)} {names}"
        self._learnt = _LEARNT.setdefault(identity, _Learnt())
        dialect.refused = self._learnt.refused

    @property
    def read_speed(self) -> float | None:
        return self._learnt.read_speed or self._dialect.first_speed

    def stream(self, request: Request, tally: Tally) -> Generator[str]:
        if request.shape is None:
            yield from self._write(request, tally)
        elif (text := self._decide(request, tally)) is not None:
            yield text

    def _write(self, request: Request, tally: Tally) -> Generator[str]:
        for extra in (THINKING_TOKENS,) if self._learnt.opens_thought else (0, THINKING_TOKENS):
            asked = self._told(replace(request, max_tokens=request.max_tokens + extra), "")
            written = 0
            with closing(self._with_thought_marked(asked, tally)) as pieces:
                for piece in repair.without_echo(repair.without_thinking(pieces), request.lead):
                    if piece := piece if written or request.lead else piece.lstrip():
                        written += 1
                        yield piece
                    if written > request.max_tokens:  # not every model can be given a limit
                        tally.cut = True
                        break
            if written or not tally.cut or request.interrupted():
                return

    def _with_thought_marked(self, request: Request, tally: Tally) -> Generator[str]:
        """Only its end shows that an untagged text was a thought, so a model's first reply is held back."""
        learnt, held = self._learnt, ""
        with closing(self._send(request, tally, prose=True)) as pieces:
            if learnt.opens_thought is False or self._dialect.parts_thought or request.lead:
                yield from pieces
                return
            for count, piece in enumerate(pieces):
                held += piece
                if (unopened := repair.closes_unopened(held)) is not None:
                    self._learn_thinking(unopened)
                    yield "<think>" * unopened + held
                    yield from pieces
                    return
                if count > request.max_tokens:
                    tally.cut = True
                    break
        if not request.interrupted():
            self._learn_thinking(
                tally.cut and (learnt.opens_thought or self._thinks_about_a_word(request, tally))
            )
        if not learnt.opens_thought:
            yield held

    def _thinks_about_a_word(self, request: Request, tally: Tally) -> bool:
        """Tells a thought that was cut off from an answer that was."""
        spent = Tally()
        with suppress(ModelError):
            reply = "".join(self._send(replace(_ONE_WORD, interrupted=request.interrupted), spent))
            tally.tokens_read += spent.tokens_read
            tally.tokens_written += spent.tokens_written
            return bool(repair.closes_unopened(reply))
        return False

    def _learn_thinking(self, opens_thought: bool) -> None:
        if opens_thought and not self._learnt.opens_thought:
            logger.warning(
                "This model thinks before every reply, which is slow. "
                "Choose one that does not, such as ollama:qwen3:4b-instruct."
            )
        self._learnt.opens_thought = opens_thought

    def _decide(self, request: Request, tally: Tally) -> str | None:
        shape, prompt = request.shape, request.turns[-1]
        assert shape
        longest = max(map(len, shape.options)) if isinstance(shape, OneOf) else 0
        request = replace(request, max_tokens=max(request.max_tokens, longest) + len(request.lead) + 32)
        constrained, reply = self._dialect.constrains, ""
        for attempt in range(ATTEMPTS + constrained):
            hint = repair.describe(shape, prompt, in_full=attempt > 0 or not request.role.examples)
            if reply:
                hint = f"Do not reply {reply[:100]!r}: that has the wrong form. {hint}"
            try:
                reply = self._constrained(request, tally) if constrained else self._free(request, hint, tally)
            except _ConstraintRefused:
                constrained = False
                continue
            if request.interrupted():
                return None
            reply = "".join(repair.without_echo([reply], request.lead))
            whole = reply.rpartition("\n")[0] if tally.cut and not isinstance(shape, Json) else reply
            text = repair.snap(whole, shape, prompt)
            if text is not None:
                tally.cut = False
                return text
            if tally.cut:
                request = replace(
                    request, max_tokens=request.max_tokens + (200 if reply else THINKING_TOKENS)
                )
            constrained = constrained and tally.cut  # if it was not cut off, the server ignores constraints
        raise MalformedReply(
            f"The model kept replying in the wrong form to the {request.role.name}'s prompt. "
            "Use a stronger model, or a GGUF file, llama-server or Ollama, which enforce the form."
        )

    def _constrained(self, request: Request, tally: Tally) -> str:
        request, dialect = with_lead_inside(request), self._dialect
        shape = request.shape
        assert shape
        examples = tuple((asked, dialect.wrap(reply, shape)) for asked, reply in request.role.examples)
        request = replace(request, role=replace(request.role, examples=examples))
        return dialect.unwrap(repair.after_thinking("".join(self._send(request, tally))), shape)

    def _free(self, request: Request, hint: str, tally: Tally) -> str:
        return repair.after_thinking("".join(self._send(self._told(request, hint), tally)))

    def _told(self, request: Request, hint: str) -> Request:
        """The request with no constraint: what the model cannot be made to do, it is asked to do."""
        if request.lead and not self._dialect.continues:
            hint = (
                f"{hint}\nBegin your reply with exactly this, and go on from there:\n{request.lead}".lstrip()
            )
            request = replace(request, lead="", max_tokens=request.max_tokens + self._estimate(request.lead))
        last = f"{request.turns[-1]}\n\n{hint}" if hint else request.turns[-1]
        return replace(request, turns=(*request.turns[:-1], last), shape=None)

    def _send(self, request: Request, tally: Tally, *, prose: bool = False) -> Generator[str]:
        """One reply. A request that is rejected outright goes again without what the server named."""
        dialect, context = self._dialect, self.context_tokens
        # The server tokenises for us, so break up whatever it might read as a control token.
        request = replace(request, turns=tuple(_MARKER.sub("\\g<0>\u200b", turn) for turn in request.turns))
        while True:
            fitted = fit(request, context, partial(self._count, context=context))
            fitted = replace(
                fitted, max_tokens=min(fitted.max_tokens, context - self._count(fitted, context))
            )
            begun, refused = False, set(dialect.refused)  # other runs add to it meanwhile
            try:
                with closing(self._receive(fitted, tally, prose)) as pieces:
                    for piece in pieces:
                        begun = True
                        yield piece
                return
            except Exception as error:  # noqa: BLE001 - every provider has exceptions of its own
                if begun and is_connection_failure(error):  # what has arrived is kept
                    tally.cut = True
                    return
                rejected = not begun and status_of(error) in (400, 422)
                named = set(_OPTIONAL.findall(str(error))) - refused
                if "max_tokens" in named:  # the refusal names its successor too
                    named.discard("max_completion_tokens")
                if not begun and _OVERFLOW.search(str(error)) and context > 1024:
                    context //= 2
                elif rejected and named and dialect.constrains:
                    dialect.refused |= named
                elif request.shape and not begun and status_of(error) in (400, 422, 500, 501):
                    raise _ConstraintRefused(str(explain(error, dialect.llm))) from None
                else:
                    raise explain(error, dialect.llm) from None

    def _receive(self, request: Request, tally: Tally, prose: bool) -> Generator[str]:
        tally.prompt, tally.cut = _text_of(request), False
        usage: dict[str, Any] = {}
        ending: dict[str, Any] = {}
        written, started, reading_time, reason = 0, time.monotonic(), 0.0, None
        try:
            with closing(self._chunks(request, tally)) as chunks:
                for chunk in chunks:
                    usage = getattr(chunk, "usage_metadata", None) or usage
                    ending |= getattr(chunk, "response_metadata", {})
                    reason = (
                        ending.get("finish_reason") or ending.get("done_reason") or ending.get("stop_reason")
                    )
                    tally.cut |= str(reason) in _CUT_OFF
                    if text := chunk if isinstance(chunk, str) else str(chunk.text):
                        reading_time = reading_time or time.monotonic() - started
                        written += 1
                        yield text
                    if written > request.max_tokens + 2 * THINKING_TOKENS:  # it ignores limits, and runs on
                        tally.cut = True
                        return
            # These protocols close a whole reply with its reason and its usage. A decision shows it by its shape.
            tally.cut |= prose and self._dialect.constrains and bool(written) and not (reason or usage)
        finally:
            if usage or written:
                reused = usage.get("input_token_details", {}).get("cache_read") or 0
                read = (usage.get("input_tokens") or self._estimate(tally.prompt)) - reused
                tally.tokens_read += read
                tally.tokens_reused += reused
                tally.tokens_written += usage.get("output_tokens") or written
                if read >= 50 and reading_time:
                    self._note_speed(read, reading_time, ending.get("prompt_eval_duration"))

    def _note_speed(self, tokens: int, seconds: float, ollama_nanoseconds: int | None) -> None:
        if ollama_nanoseconds:  # its count includes cached tokens, so the slowest reading is the true one
            speed = tokens / ollama_nanoseconds * 1e9
            self._learnt.read_speed = min(speed, self._learnt.read_speed or speed)
        elif isinstance(self._dialect, LlamaServer):
            # Time in its queue counts, so a busy server gets less to read.
            self._learnt.read_speed = tokens / seconds

    def _chunks(self, request: Request, tally: Tally) -> Generator[Any]:
        """The model runs on another thread, so that Stop works while it is silent."""
        dialect, abandoned = self._dialect, threading.Event()
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def work() -> None:
            try:
                asked = time.monotonic()
                with _IN_PROCESS if dialect.in_process else nullcontext():
                    tally.seconds_waited += time.monotonic() - asked
                    if abandoned.is_set():
                        return
                    with closing(
                        dialect.llm.stream(dialect.prompt(request), **dialect.options(request))
                    ) as chunks:
                        for chunk in chunks:
                            inbox.put(chunk)
                            if abandoned.is_set():
                                break
                inbox.put(None)
            except Exception as error:  # noqa: BLE001 - raised again on the caller's thread
                inbox.put(error)

        threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
        try:
            while not request.interrupted():
                try:
                    item = inbox.get(timeout=0.1)
                except queue.Empty:
                    continue
                if isinstance(item, Exception):
                    raise item
                if item is None:
                    return
                yield item
        finally:
            abandoned.set()

    def _count(self, request: Request, context: int) -> int:
        text, framing = _text_of(request), 8 * len(request.messages()) + 16
        if len(text.encode()) + framing + request.max_tokens <= context:  # no tokenizer can make it overflow
            return self._estimate(text) + framing
        return (self._dialect.count(text) or self._estimate(text)) + framing

    def _estimate(self, text: str) -> int:
        """On the high side. A vocabulary made for English spends a token on each byte of other scripts."""
        foreign = re.sub(r"[\x00-\x7f]", "", text)
        pieces = len(re.findall(r"[A-Za-z]{1,5}|[!-~\n]", text))
        return pieces + (len(foreign.encode()) if self.languages == ("en",) else len(foreign) * 3 // 2)


def _text_of(request: Request) -> str:
    return "\n".join([*(message["content"] for message in request.messages()), request.lead]).rstrip("\n")
