"""Choosing the first tool for a request, and any tool's arguments."""

import json
import re
from collections.abc import Iterable, Mapping

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function

from question_answering.asking import Json, OneOf, Role
from question_answering.errors import MalformedReply
from question_answering.prompts import research as prompts
from question_answering.prompts.research import ARGUMENTS, NO_TOOL
from question_answering.request import ON_FILES, PUBLIC, Request, Task
from question_answering.research.notebook import Call
from question_answering.run import current_run
from question_answering.traits import one_of_each_family, traits_of

_SWAY = 12.0  # of a request's likeness to a tool's examples, against the model's log odds


def summaries(tools: Iterable[BaseTool]) -> dict[str, str]:
    return {tool.name: tool.description.strip().partition("\n")[0][:200] for tool in tools}


def described(tools: Mapping[str, BaseTool]) -> tuple[dict[str, str], str, str]:
    """What a strategy's prompt needs: each tool's summary, and the names of a search and a calculator."""
    searchers = sorted(
        (t for t in tools.values() if traits_of(t).searches), key=lambda t: traits_of(t).alongside
    )
    calculator = next((name for name, tool in tools.items() if traits_of(tool).calculates), "")
    return summaries(tools.values()), searchers[0].name if searchers else "", calculator


def first_tool(request: Request, tools: Mapping[str, BaseTool]) -> BaseTool | None:
    """The task narrows the choice, and the model makes it where more than one is left."""
    offered = _offered(request, list(tools.values()))
    may_decline = request.task is Task.OPERATE or not any(traits_of(tool).searches for tool in offered)
    if len(offered) < 2 and request.task not in PUBLIC | {Task.OPERATE}:
        return next(iter(offered), None)
    names = [tool.name for tool in offered] + [NO_TOOL] * (may_decline and request.task is not Task.CALCULATE)
    examples = {
        name: traits_of(tool).examples or [*summaries([tool]).values()] for name, tool in tools.items()
    }
    run, question, bias = current_run(), request.question[:600], tuple[float, ...]()
    if len(names) > 1 and (embed := run.judges.embedder()):
        asked = embed(question)
        likeness = {t.name: max(float(asked @ embed(text)) for text in examples[t.name]) for t in offered}
        bias = tuple(_SWAY * likeness.get(name, 0.2) for name in names)
    role = prompts.router(summaries(tools.values()), {name: texts[:3] for name, texts in examples.items()})
    return tools.get(run.model.ask(role, question, OneOf(tuple(names), bias)).text)


def _offered(request: Request, tools: list[BaseTool]) -> list[BaseTool]:
    task = request.task
    if cued := [tool for tool in tools if (cue := traits_of(tool).cue) and re.search(cue, request.message)]:
        return cued[:1]
    own = [tool for tool in tools if traits_of(tool).alongside]
    if task is Task.CALCULATE and (calculators := [tool for tool in tools if traits_of(tool).calculates]):
        # Days between dates are a sum too, for a tool of their own.
        return [calculators[0], *(tool for tool in tools if traits_of(tool).family == "dates")]
    if task in ON_FILES and own:
        return own[:1]
    kinds = one_of_each_family(tools)
    searchers = [tool for tool in reversed(kinds) if traits_of(tool).searches and tool not in own]
    specialists = [
        tool
        for tool in tools
        if not (traits := traits_of(tool)).searches
        and not traits.calculates
        and not (traits.cue and traits.takes_request)
    ]
    if task not in PUBLIC:
        return [
            t
            for t in specialists
            if task is Task.OPERATE or not (traits_of(t).built_in and traits_of(t).outside)
        ]
    # An encyclopedia is the better start for what stays true, and the web for what changes.
    searchers.sort(key=lambda tool: (traits_of(tool).family == "web") != (task is Task.FETCH))
    return [*(searchers or own)[:1], *specialists]


def call_for(tool: BaseTool, request: str, label: str = "") -> Call:
    """The model writes arguments only where the tool cannot take the request as it is."""
    traits = traits_of(tool)
    if traits.takes_request:
        # Of a message with an address in it, only the address need leave.
        cued = " ".join(found[0] for found in re.finditer(traits.cue, request)) if traits.cue else ""
        return Call.of(tool, cued or request, label)
    if not tool.args:
        return Call(tool, {}, label)
    schema = {**convert_to_openai_function(tool)["parameters"], "additionalProperties": False}
    heading = (
        f"Tool: {tool.name}({', '.join(tool.args)}): {' '.join(tool.description.split())[:400]}\nRequest: "
    )
    examples = tuple((heading + asked, written) for asked, written in traits.argument_examples)
    role = Role(ARGUMENTS.name, ARGUMENTS.instruction, examples or ARGUMENTS.examples)
    try:
        arguments = json.loads(
            current_run().model.ask(role, heading + request, Json(schema), max_tokens=600).text
        )
    except MalformedReply as error:
        raise MalformedReply(
            f"The model could not write the input for {tool.name}, so it was not run. {error} "
            "Ask for a smaller step, or choose a larger model."
        ) from None
    copied = any(arguments == json.loads(written) and asked != request for asked, written in role.examples)
    call = Call(tool, arguments, label)
    if len(tool.args) == 1 and (
        not call.text.strip() or (copied and call.text.lower() not in request.lower())
    ):
        return Call.of(tool, request, label)
    return call
