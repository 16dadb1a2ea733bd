"""Choosing a tool for a request, and its arguments."""

import json
import re
from collections.abc import Iterable
from itertools import zip_longest

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function

from question_answering.asking import Json, OneOf, Role
from question_answering.evidence.words import STOP_WORDS, names
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.toolbox import Call
from question_answering.traits import traits_of

NO_TOOL = "none"
_CHAT_EXAMPLES = ("Good morning, how are you?", "Write a two-line poem about rain")
_QUESTION = re.compile(
    r"\?|^(?:wh|how|explain|compare|describe|list|find|search|look)|누구|무엇|언제|어디|얼마|알려|설명|찾아",
    re.IGNORECASE,
)
_PERSONAL = re.compile(
    r"\b(?:are|do|can|about) you\b(?! (?:please )?(?:tell|know|find|explain|give|list))|\byour\b|what's up|how's it",
    re.IGNORECASE,
)

ARGUMENTS = Role(
    "arguments",
    "Fill in the arguments of the tool from the request. Reply in JSON.",
    (
        (
            "Tool: book_table(guests, day): Reserve a table.\nRequest: Get us a table on Friday, we are four",
            '{"guests": 4, "day": "Friday"}',
        ),
    ),
)


def summary(tool: BaseTool) -> str:
    return tool.description.strip().partition("\n")[0][:200]


def tool_list(tools: Iterable[BaseTool]) -> str:
    return "\n".join(f"{tool.name}: {summary(tool)}" for tool in tools)


def router_for(tools: Iterable[BaseTool]) -> Role:
    tools = list(tools)
    columns = [
        [(text, tool.name) for text in traits_of(tool).examples[:2] or [summary(tool)]] for tool in tools
    ]
    columns.append([(text, NO_TOOL) for text in _CHAT_EXAMPLES])
    return Role(
        "router",
        f"Name the best tool for each request.\n{tool_list(tools)}\n{NO_TOOL}: Small talk or creative writing.",
        tuple(example for row in zip_longest(*columns) for example in row if example),
    )


def usable(tools: Iterable[BaseTool], request: str) -> list[BaseTool]:
    return [tool for tool in tools if re.search(traits_of(tool).needs or "", request, re.IGNORECASE)]


def is_factual(request: str) -> bool:
    """It asks about the world. That is always looked up, whatever the model thinks it knows."""
    about_something = any(name.lower() not in STOP_WORDS for name in names(request))
    return bool(_QUESTION.search(request)) and (about_something or not _PERSONAL.search(request))


def choose_tool(inquiry: Inquiry) -> BaseTool | None:
    tools, request = inquiry.toolbox.tools, inquiry.question
    offered = usable(tools.values(), request)
    cued = [
        tool for tool in offered if (cue := traits_of(tool).cue) and re.search(cue, request, re.IGNORECASE)
    ]
    options = [tool.name for tool in cued or offered]
    if not cued and not (is_factual(request) and inquiry.searchers):
        options.append(NO_TOOL)
    prompt = (inquiry.translation or request)[:600]
    return tools.get(inquiry.model.ask(router_for(tools.values()), prompt, OneOf(tuple(options))).text)


def call_for(inquiry: Inquiry, tool: BaseTool, request: str, label: str = "") -> Call:
    """The model writes arguments only where the tool cannot take the request as it is."""
    traits = traits_of(tool)
    if traits.takes_request:
        return Call.of(tool, request, label)
    if not tool.args:
        return Call(tool, {}, label)
    schema = {**convert_to_openai_function(tool)["parameters"], "additionalProperties": False}
    heading = (
        f"Tool: {tool.name}({', '.join(tool.args)}): {' '.join(tool.description.split())[:400]}\nRequest: "
    )
    examples = tuple((heading + asked, written) for asked, written in traits.argument_examples)
    role = Role(ARGUMENTS.name, ARGUMENTS.instruction, examples or ARGUMENTS.examples)
    arguments = json.loads(inquiry.model.ask(role, heading + request, Json(schema), max_tokens=600).text)
    copied = any(arguments == json.loads(written) and asked != request for asked, written in role.examples)
    call = Call(tool, arguments, label)
    if len(tool.args) == 1 and (
        not call.text.strip() or (copied and call.text.lower() not in request.lower())
    ):
        return Call.of(tool, request, label)
    return call
