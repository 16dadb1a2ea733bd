"""The one way that the page, the HTTP API and the MCP server run a question."""

from question_answering.choices import Choices, offered_tools
from question_answering.runner.line import Place
from question_answering.runner.live import LiveRun
from question_answering.runner.runner import Runner

__all__ = ["Choices", "LiveRun", "Place", "Runner", "offered_tools"]
