"""A real MCP server: over stdio, or over HTTP on the listening socket whose descriptor it is given."""

import os
import sys

import anyio
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("shop")
READS = ToolAnnotations(read_only_hint=True)


@server.tool(annotations=READS)
def stock(item: str, shelf: int = 1) -> str:
    """Count an item in the shop. This second sentence is of no use to a router."""
    if item == "dodo":
        raise ToolError("No such item.")
    return f"Shelf {shelf} holds 12 {item}."


@server.tool(annotations=READS)
def catalogue(size: int) -> str:
    return "x" * size


@server.tool(annotations=READS)
def process() -> int:
    return os.getpid()


@server.tool(annotations=READS)
def key(context: Context) -> str:
    return context.request_context.request.headers["x-key"]


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def clear() -> str:
    return "Cleared."


@server.tool(annotations=ToolAnnotations(destructive_hint=False))
def order() -> str:
    return "Done."


@server.tool()
def unmarked() -> str:
    return "Done."


@server.tool(annotations=READS)
async def stall() -> None:
    await anyio.sleep_forever()


@server.tool(annotations=READS)
def crash() -> None:
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1:]:
        uvicorn.run(server.streamable_http_app(), fd=int(sys.argv[1]), log_level="error")
    else:
        server.run()
