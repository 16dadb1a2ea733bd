"""Research as a tool for other assistants, over the Model Context Protocol."""

from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from question_answering.errors import QAError
from question_answering.events import Result
from question_answering.history.records import LOCAL_OWNER
from question_answering.reporting import answer_markdown, step_line
from question_answering.run import Options
from question_answering.runner import Choices, LiveRun, Place, Runner
from question_answering.strategies.registry import STRATEGIES

_STRATEGY_HELP = " ".join(f"{name}: {entry.help}" for name, entry in STRATEGIES.items())


def create_server(runner: Runner) -> MCPServer:
    server = MCPServer("question-answering", log_level="WARNING")

    @server.tool(annotations=ToolAnnotations(open_world_hint=True))
    async def research(
        question: Annotated[str, Field(description="A question that stands on its own.")],
        context: Context,
        strategy: Annotated[str | None, Field(description=_STRATEGY_HELP)] = None,
        thorough: Annotated[
            bool | None, Field(description="With the report strategy: a longer report.")
        ] = None,
    ) -> Annotated[CallToolResult, Result]:
        """Look a question up and answer it, with a word-for-word quote from each source."""
        try:
            choices = Choices(strategy=strategy, options=Options(thorough=thorough))
            run = runner.ask_unsaved(LOCAL_OWNER, question, choices=choices)
            result = await _report(run, context)
        except QAError as error:
            raise ToolError(str(error)) from None
        return CallToolResult(
            content=[TextContent(text=answer_markdown(result))], structured_content=dict(result)
        )

    return server


async def _report(run: LiveRun, context: Context) -> Result:
    told = 0
    try:
        async for update in run.updates():
            if isinstance(update, Place):
                line = f"Number {update.number} in the queue"
            else:
                line = step_line(update) if update else ""
            if line:
                told += 1
                await context.report_progress(told, message=line)
    finally:
        await run.hang_up()
    assert run.result is not None  # or `updates` has raised
    return run.result
