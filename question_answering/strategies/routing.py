"""Choosing a tool for a request, and its arguments."""

import json
import re
from collections.abc import Iterable
from itertools import zip_longest

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function

from question_answering.asking import Json, OneOf, Role
from question_answering.errors import MalformedReply
from question_answering.evidence.grounding import share_covered
from question_answering.evidence.numbers import find_dates, find_numbers
from question_answering.evidence.words import keywords, names, terms
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.toolbox import Call
from question_answering.traits import traits_of

NO_TOOL = "none"
_COVERED = 0.7
_CHAT_EXAMPLES = ("Good morning, how are you?", "Write a two-line poem about rain")
_CREATIVE = re.compile(
    r"\b(?:poem|haiku|limerick|jokes?|riddle|slogans?|brainstorm|pretend|role.?play)\b"
    r"|\b(?:write|draft|compose|tell)(?: me)? an? (?:\w+ ){0,2}(?:story|e-?mail|letter|message|note|song|toast)\b"
    r"|농담|지어 ?줘|써 ?줘",
    re.IGNORECASE,
)
_ASKS_ABOUT = re.compile(
    r"who|when|where|why|what (?:is|was|does|did) (?:the|an? \w+\W*$)|.{1,40}에 대해 써", re.IGNORECASE
)
_OPENER = re.compile(
    r"^(?:(?:hi|hello|hey|thanks)[,.!]? |can you help me )+(?=tell me about|find|explain|understand|wh|how)",
    re.IGNORECASE,
)
_PERSONAL = re.compile(
    r"\b(?:(?:how|who|what) are you|are you|do you (?:like|think|feel)|can you (?:do|help)|about you(?:rself)?|"
    r"your (?:name|favou?rite|opinion|day|purpose|creator|own|thoughts)|"
    r"what's up|how's it|I(?: am|'m| feel) (?:so |very )?(?:bored|tired|sad|happy))\b"
    r"|^(?:hi|hello|hey|good \w+|thanks?|nice|great|cool|bye)\b[^?]*$|^(?:안녕|고마|감사합|잘 지)|(?:너는|넌) ",
    re.IGNORECASE,
)
# "Who sang Your Song?" is not about the assistant.
_TITLE_WORD = re.compile(r"(?<=[\w\"“] |.[\"“])[A-Z][a-z]+")
_MORE_TO_DO = re.compile(
    r"\?[^\w?]*+\w[^?]*+\?|\b(?:and|also) (?:then|also|what|how|when|who|tell|find|calculate|convert|show|give)\b|"
    r", then\b|그리고|"
    r"\d ?(?:%|percent) of [^\d$]|\b(?:half|double|twice|squared|square root) of|\b(?:divided|multiplied) by|\btimes \d",
    re.IGNORECASE,
)
_SUMS = (
    r"[%=+*/×÷^]|"
    r"\b(?:how (?:many|much)|percent\w*|total|sum|average|mean|rate|cagr|split|interest)\b|calcul|얼마|계산"
)
_ARITHMETIC = (
    r"\b(?:half|a third|twice|sum of|difference|ratio|per|times|how (?:much|many) (?:\w+ )?(?:more|less|\w+er))\b"
    r"|%|절반|합계|차이"
)
_OF_ONE_NUMBER = r"\b(?:root|squared?|cubed?|factorial|log\w*|double|triple|solve|convert|round)\b|\d!|제곱"
_ASKS_FACT = r"^(?:wh|how|explain|describe|compare|in wh)|누구|누가|언제|왜|설명"
# "9/11" may be a name.
_BARE_SUM = (
    r"(?:what(?:'s| is) (?!\d\d?/\d\d?\W*$)|calculate )?"
    r"[($]*\d[\d ,.()$]*(?:(?:[-+*/×÷^x]|% of|percent of)[ ($]*\d[\d ,.()]*)+[?= ]*"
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
    each = 3 if len(tools) <= 5 else 2
    columns = [
        [(text, tool.name) for text in traits_of(tool).examples[:each] or [summary(tool)]] for tool in tools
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
    """All but what may be small talk or creative writing. It is looked up, whatever the model thinks it knows."""
    request = _OPENER.sub("", request)
    untitled = _TITLE_WORD.sub("", request) if not request.istitle() and not request.isupper() else request
    creative = _CREATIVE.search(untitled) and not _ASKS_ABOUT.match(request)
    return bool(keywords(request)) and not creative and not _PERSONAL.search(untitled)


def has_several_parts(request: str) -> bool:
    """It may need a second tool: it asks two things, or a sum on something that must be looked up."""
    return bool(_MORE_TO_DO.search(request))


def _has_its_numbers(request: str) -> bool:
    """Otherwise a calculator would have to guess: "15% of the population of Porto"."""
    count = len(find_numbers(request))
    if count > len(find_dates(request)) + 1:
        return True
    is_sum = _matches(f"{_SUMS}|{_ARITHMETIC}|{_OF_ONE_NUMBER}", request)
    return is_sum and count >= (2 if names(request) else 1)


def _matches(pattern: str | None, request: str) -> bool:
    return bool(pattern and re.search(pattern, request, re.IGNORECASE))


def _is_about(tool: BaseTool, request: str) -> bool:
    traits = traits_of(tool)
    if traits.calculates:
        return len(find_numbers(request)) - len(find_dates(request)) >= 2 and _matches(_SUMS, request)
    if traits.examples:
        return _matches(traits.topic, request)
    # Of a user's own tool, only its name and description are known.
    return not traits.searches and not set(terms(f"{tool.name} {summary(tool)}")).isdisjoint(terms(request))


def shortlist(inquiry: Inquiry) -> list[str]:
    """The tools worth choosing among. A small model picks well from three, and badly from twenty."""
    request = f"{inquiry.question} {inquiry.translation}".strip()
    tools = usable(inquiry.toolbox.tools.values(), request)
    if cued := [tool.name for tool in tools if _matches(traits_of(tool).cue, request)]:
        return cued
    families: dict[str, BaseTool] = {}
    for tool in tools:
        if not traits_of(tool).calculates or _has_its_numbers(request) or not inquiry.searchers:
            families.setdefault(traits_of(tool).family or tool.name, tool)
    tools = list(families.values())
    if re.fullmatch(_BARE_SUM, inquiry.question, re.IGNORECASE):
        tools = [tool for tool in tools if traits_of(tool).calculates] or tools
    general = [tool for tool in tools if not traits_of(tool).topic] or tools
    fit = [tool for tool in general if not _matches(traits_of(tool).unfit, request)]
    general = fit if any(traits_of(tool).searches for tool in fit) else general
    if specialists := [tool for tool in tools if _is_about(tool, request)]:
        # "Who invented paper?" is not about papers, so a source of facts stays on the list.
        fallback = [tool for tool in general if traits_of(tool).searches][:1]
        return [
            tool.name
            for tool in specialists
            + (fallback if inquiry.can_write and _matches(_ASKS_FACT, request) else [])
        ]
    chatty = not (inquiry.searchers and (is_factual(request) or not inquiry.can_write))
    return [tool.name for tool in general] + [NO_TOOL] * chatty


def further_tools(inquiry: Inquiry, situation: str) -> list[BaseTool]:
    """What a later step may use. A calculator needs a sum in the request: it cannot stand in for a missing fact."""
    question, used = inquiry.question, {seen.call.tool.name for seen in inquiry.toolbox.observations.values()}
    has_sum = has_several_parts(question) or _matches(_ARITHMETIC, question) or not inquiry.searchers
    tools = usable(inquiry.toolbox.tools.values(), situation)
    return [tool for tool in tools if has_sum or tool.name in used or not traits_of(tool).calculates]


def choose_tool(inquiry: Inquiry) -> BaseTool | None:
    tools, prompt = inquiry.toolbox.tools, (inquiry.translation or inquiry.question)[:600]
    tool = tools.get(
        inquiry.model.ask(router_for(tools.values()), prompt, OneOf(tuple(shortlist(inquiry)))).text
    )
    traits = traits_of(tool) if tool else None
    if traits and traits.searches and traits.outside and not _matches(traits.cue, inquiry.question):
        return _own_source(inquiry) or tool
    return tool


def _own_source(inquiry: Inquiry) -> BaseTool | None:
    """The user's own collection, if it is about the question: then nothing need leave the computer."""
    question = inquiry.question
    for tool in inquiry.searchers:
        if traits_of(tool).alongside and inquiry.act([Call.of(tool, question)])[0].findings:
            best = [entry.passage for entry in inquiry.rank(question)[:2]]
            if inquiry.computed or share_covered(question, best) >= _COVERED:
                return tool
    return None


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
    try:
        arguments = json.loads(inquiry.model.ask(role, heading + request, Json(schema), max_tokens=600).text)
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
