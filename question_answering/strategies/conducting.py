"""One question from start to finish, whatever the strategy: understand it, research it, and end honestly."""

import re
from collections.abc import Callable
from types import ModuleType

from langchain_core.tools import BaseTool

from question_answering.errors import MalformedReply, OutOfBudget, Stopped
from question_answering.events import Progress
from question_answering.evidence.ranking import choose
from question_answering.request import Request, Task
from question_answering.strategies.answer import citations_in
from question_answering.strategies.chatting import chat, reply_directly
from question_answering.strategies.concluding import add_caveats, conclude, quote, show_computed
from question_answering.strategies.editing import is_rewording
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.reading import READER
from question_answering.strategies.rewriting import in_english, stand_alone, with_years
from question_answering.strategies.routing import choose_tool, is_factual, router_for
from question_answering.traits import traits_of

Strategy = Callable[[Inquiry, BaseTool], None]
_URL = re.compile(r"https?://[^\s<>\"]+[^\s<>\".,;:!?\]]")


def conduct(inquiry: Inquiry, strategy: Strategy) -> None:
    run = inquiry.run
    run.request = Request(run.question, Task.FACT, run.question, inquiry.language)
    _take_in_history(inquiry)
    # Research ends early enough to leave time for an answer.
    inquiry.reserve = min(run.seconds_left / 4, 20)
    run.deadline -= inquiry.reserve
    ending = ""
    try:
        try:
            _research(inquiry, strategy)
        except (OutOfBudget, MalformedReply) as error:
            if isinstance(error, MalformedReply) and not inquiry.toolbox.steps:
                raise
            ending = f"out_of_{error}" if isinstance(error, OutOfBudget) else "malformed"
            if not inquiry.answer.text:
                conclude(inquiry)
    except Stopped:
        ending = "stopped"
    except (OutOfBudget, MalformedReply):
        if not ending:
            raise
        for passage in choose(inquiry.rank(inquiry.question), 100):  # no time is left even to read them
            quote(inquiry, passage)
    if ending and not inquiry.answer.text:
        for findings in inquiry.computed:
            show_computed(inquiry, findings)
    if ending or run.options.stop.is_set():
        inquiry.answer.status = "cut_short"
        inquiry.remarks.append(inquiry.sentence(ending or "stopped"))
    add_caveats(inquiry)


def read_fixed_prompts(inquiry: Inquiry, strategy: ModuleType) -> None:
    """A strategy's module may name the roles it starts with, in `roles(inquiry)`."""
    own = strategy.roles(inquiry) if hasattr(strategy, "roles") else []
    for role in [router_for(inquiry.toolbox.tools.values()), READER, *own]:
        inquiry.model.ask(role, "?", max_tokens=0)


def _research(inquiry: Inquiry, strategy: Strategy) -> None:
    inquiry.run.emit(Progress(inquiry.sentence("reading_question")))
    if reply_directly(inquiry):
        return
    inquiry.question = stand_alone(inquiry)
    inquiry.question = with_years(inquiry)
    if inquiry.language != "en" and inquiry.can_write and len(inquiry.question) <= 300:
        inquiry.translation = in_english(inquiry, inquiry.question)
        inquiry.toolbox.guard.derived(inquiry.translation, inquiry.question)
    if tool := choose_tool(inquiry):
        strategy(inquiry, tool)
    elif is_factual(inquiry.question):
        conclude(inquiry)
    else:
        chat(inquiry, inquiry.run.question)


def _take_in_history(inquiry: Inquiry) -> None:
    """Note which addresses may be opened, and which words came from the user or from their files."""
    run, guard = inquiry.run, inquiry.toolbox.guard
    for text in [run.question, *(message.text for message in inquiry.history if message.type == "human")]:
        (guard.keep if is_rewording(text) else guard.typed)(text)
        run.known_urls.update(
            url[:-1] if url.count(")") > url.count("(") else url for url in _URL.findall(text)
        )
    for message in inquiry.history:
        run.known_urls.update(citation["url"] for citation in citations_in(message) if citation.get("url"))
    guard.recall(inquiry.history, [traits_of(tool) for tool in inquiry.toolbox.tools.values()])
