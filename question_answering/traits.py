"""What a strategy may know about a tool, beside its name, description and arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from langchain_core.tools import BaseTool, StructuredTool

from question_answering.evidence.source import Findings


@dataclass(frozen=True, slots=True)
class Traits:
    searches: bool = False  # a general source of text, fit for any factual question and for further hops
    alongside: bool = False  # the user's own collection: searched together with whichever source is chosen
    takes_request: bool = False  # its one argument is the request as asked, so the model need not write it
    calculates: bool = False  # works out sums and word problems
    outside: bool = True  # its input leaves this computer
    built_in: bool = False  # what other tools return may be private
    examples: tuple[str, ...] = ()  # two or three short requests that call for it
    argument_examples: tuple[tuple[str, str], ...] = ()  # (request, JSON arguments)
    family: str = ""  # tools that do the same job; the first that is switched on stands for them all
    cue: str | None = None  # a pattern for a format that only this tool reads, such as an arXiv id


def make_tool(name: str, function: Callable[..., Findings], traits: Traits) -> BaseTool:
    """The function's docstring is its description for the model: one short line.

    It raises `ToolError` for what the user should hear of, and finds its run with `current_run()`.
    """
    return StructuredTool.from_function(
        function, name=name, metadata={"traits": replace(traits, built_in=True)}
    )


def traits_of(tool: BaseTool) -> Traits:
    return (tool.metadata or {}).get("traits") or Traits()


def one_of_each_family(tools: Sequence[BaseTool]) -> list[BaseTool]:
    """Of tools that do the same job, the first stands for them all. The last family comes first."""
    return list({traits_of(tool).family or tool.name: tool for tool in reversed(tools)}.values())
