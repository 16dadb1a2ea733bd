"""Waiting for a run, streaming it, and errors. A client that hangs up stops its run."""

import json
import time
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.sse import format_sse_event
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from question_answering.errors import Busy, InputError, QAError, Unreadable
from question_answering.events import Event, Finished, Result
from question_answering.history.database import NotFound
from question_answering.runner import LiveRun, Place

_STATUSES = ((NotFound, 404), (InputError, 400), (Unreadable, 400), (Busy, 429), (QAError, 503))
_KEEP_ALIVE_SECONDS = 10  # proxies close a stream that stays silent


def error_body(message: str, kind: str) -> dict[str, Any]:
    """`error` is where OpenAI's clients look, and `detail` where FastAPI's do."""
    return {"error": {"message": message, "type": kind}, "detail": message}


async def error_reply(request: Request, error: Exception) -> JSONResponse:
    headers: Mapping[str, str] | None = None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
        if isinstance(first.get("input"), bytes):
            message = "Send the body as JSON, with the header 'Content-Type: application/json'."
    else:
        status, message = next(code for kind, code in _STATUSES if isinstance(error, kind)), str(error)
        headers = {"Retry-After": "10"} if status == 429 else None
    return JSONResponse(error_body(message, type(error).__name__), status, headers)


async def result_of(run: LiveRun, request: Request) -> Result:
    try:
        async for update in run.updates():
            if isinstance(update, Finished):
                return update.result
            if await request.is_disconnected():
                break
    finally:
        await run.hang_up()
    raise HTTPException(499, "The client hung up.")


def sse(data: Any, event: str | None = None) -> bytes:
    return format_sse_event(data_str=json.dumps(data), event=event)


class RunStream(StreamingResponse):
    """`first`, then each update as `encode` words it."""

    def __init__(self, run: LiveRun, first: bytes, encode: Callable[[Event | Place], bytes]) -> None:
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        self._run = run
        super().__init__(self._chunks(first, encode), headers=headers, media_type="text/event-stream")

    async def _chunks(self, first: bytes, encode: Callable[[Event | Place], bytes]) -> AsyncIterator[bytes]:
        yield first
        sent = time.monotonic()
        try:
            async for update in self._run.updates():
                chunk = encode(update) if update else b""
                if chunk or time.monotonic() - sent > _KEEP_ALIVE_SECONDS:
                    sent = time.monotonic()
                    yield chunk or format_sse_event(comment="working")
        except QAError as error:
            yield sse(error_body(str(error), type(error).__name__), "error")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            await self._run.hang_up()
