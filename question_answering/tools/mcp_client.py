"""The tools of an MCP server named in QA_MCP_SERVERS, over stdio or streamable HTTP."""

import asyncio
import atexit
import json
import re
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, TypeVar

import httpx2
from langchain_core.tools import BaseTool, StructuredTool
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client
from pydantic import ValidationError

from question_answering.errors import InputError, ServiceDown, ToolError
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.approval import require_approval
from question_answering.traits import Traits

MAX_SECONDS = 60.0
MAX_RESULT_CHARS = 500_000
MAX_DESCRIPTION_CHARS = 160
T = TypeVar("T")


def build(settings: Settings, server_name: str) -> list[BaseTool]:
    server = _server(server_name, json.dumps(settings.mcp_servers[server_name]), settings.personal)
    return [_as_tool(server, tool) for tool in server.tools()]


def _as_tool(server: "Server", tool: types.Tool) -> BaseTool:
    name = re.sub(r"[^\w-]", "_", f"{server.name}_{tool.name}")
    hints = tool.annotations or types.ToolAnnotations()
    # "Not destructive" is not enough: such a tool may still send a message or place an order.
    harmless = hints.read_only_hint or tool.name in server.unasked

    def call(**arguments: Any) -> str:
        if not harmless:
            require_approval(f"{name} {json.dumps(arguments, ensure_ascii=False)}")
        result = server.use(lambda client: client.call_tool(tool.name, arguments))
        text = _text_of(result)
        if result.is_error:
            raise ToolError(f"{name} failed: {text[:500]}")
        if len(text) > MAX_RESULT_CHARS:
            raise ToolError(f"{name} returned more than {MAX_RESULT_CHARS:,} characters. Ask for less.")
        return text

    # Servers describe their tools at length, and the router has to read every description.
    first_sentence = re.split(r"(?<=\.)\s|\n\s*\n", (tool.description or tool.name).strip())[0]
    return StructuredTool(
        name=name,
        description=" ".join(first_sentence.split())[:MAX_DESCRIPTION_CHARS],
        args_schema={"properties": {}, **tool.input_schema},
        func=call,
        metadata={"traits": Traits()},
    )


def _text_of(result: types.CallToolResult) -> str:
    parts = [getattr(block, "resource", block) for block in result.content]
    texts = [text for part in parts if (text := getattr(part, "text", None) or getattr(part, "uri", None))]
    if not texts and result.structured_content:
        return json.dumps(result.structured_content, ensure_ascii=False)
    if not texts and parts and not any(isinstance(part, types.TextContent) for part in parts):
        raise ToolError("The tool returned an image or other data, and only text can be read.")
    return "\n".join(map(str, texts))


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """The SDK is asynchronous and the agent is not, so connections live on a thread of their own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mcp", daemon=True).start()
    return loop


@cache
def _server(name: str, config: str, keep_open: bool) -> "Server":
    return Server(name, json.loads(config), keep_open)


class Server:
    """One user's connection stays open. Visitors get a new one for each call, so they share no session."""

    def __init__(self, name: str, config: dict[str, Any], keep_open: bool) -> None:
        self.name = name
        self.unasked = set(config.get("unasked", ()))
        self._config = config
        self._keep_open = keep_open
        self._tools: list[types.Tool] | None = None
        self._held: tuple[asyncio.Task[None], asyncio.Future[Client]] | None = None
        try:
            self._process = None if "url" in config else StdioServerParameters.model_validate(config)
        except ValidationError:
            raise InputError(
                f'In QA_MCP_SERVERS, {name} needs a "url", or a "command" with a list of "args".'
            ) from None
        atexit.register(self.close)

    def tools(self) -> list[types.Tool]:
        async def every_page(client: Client) -> list[types.Tool]:
            pages = [await client.list_tools()]
            while cursor := pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=cursor))
            return [tool for page in pages for tool in page.tools]

        if self._tools is None:
            self._tools = self.use(every_page)
        return self._tools

    def use(self, action: Callable[[Client], Awaitable[T]]) -> T:
        run = current_run()
        ends = time.monotonic() + MAX_SECONDS
        job: Future[T] = asyncio.run_coroutine_threadsafe(self._use(action), _event_loop())
        try:
            while not wait([job], timeout=0.1).done:
                run.check()
                if time.monotonic() > ends:
                    self.close()
                    raise ServiceDown(
                        f"The MCP server {self.name} did not reply within {MAX_SECONDS:g} seconds."
                    )
        finally:
            job.cancel()
        if error := job.exception():
            self.close()  # the next call connects afresh
            raise ServiceDown(
                f"The MCP server {self.name} failed ({_reason(error)}). Check its entry in QA_MCP_SERVERS."
            ) from None
        return job.result()

    def close(self) -> None:
        async def let_go() -> None:
            if held := self._held:
                self._held = None
                held[0].cancel()
                await asyncio.wait([held[0]])

        closing = asyncio.run_coroutine_threadsafe(let_go(), _event_loop())
        wait([closing], timeout=5)

    async def _use(self, action: Callable[[Client], Awaitable[T]]) -> T:
        if not self._keep_open:
            async with self._connect() as client:
                return await action(client)
        if self._held is None or self._held[0].done():
            ready: asyncio.Future[Client] = asyncio.Future()
            self._held = asyncio.create_task(self._hold(ready)), ready
        holder, ready = self._held
        either: list[asyncio.Future[Any]] = [holder, ready]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if holder.done():
            raise ConnectionError if holder.cancelled() else holder.exception() or ConnectionError
        return await action(ready.result())

    async def _hold(self, ready: "asyncio.Future[Client]") -> None:
        """A connection must be opened and closed by the same task."""
        async with self._connect() as client:
            ready.set_result(client)
            await asyncio.Event().wait()

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Client]:
        if self._process:
            async with Client(self._process) as client:
                yield client
        else:
            async with (
                httpx2.AsyncClient(
                    headers=self._config.get("headers"), timeout=httpx2.Timeout(10, read=None)
                ) as http,
                Client(streamable_http_client(self._config["url"], http_client=http)) as client,
            ):
                yield client


def _reason(error: BaseException) -> str:
    """Never an HTTP error's own text, which may quote an address that holds a key."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, MCPError):
        return str(error)[:200]
    return getattr(error, "strerror", None) or type(error).__name__
