"""What someone may choose for a question, and the checks that come before it joins the queue."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from zoneinfo import ZoneInfo

from question_answering.errors import InputError
from question_answering.history.memory import Memory
from question_answering.run import Options
from question_answering.settings import Settings
from question_answering.strategies.registry import find_strategy
from question_answering.tools.registry import MCP_PREFIX, Entry, entries


@dataclass(frozen=True, slots=True)
class Choices:
    """None means the setting. The runner fills in the options' stop, files, workspace and approval."""

    llm: Any = None  # a loaded model
    strategy: str | None = None
    tools: Sequence[str] | None = None
    memory: Memory = field(default_factory=Memory)
    options: Options = field(default_factory=Options)
    attended: bool = True  # is anyone there to approve a command?


def offered_tools(settings: Settings) -> list[Entry]:
    """An MCP server acts with the host's rights, so visitors get one only if QA_TOOLS names it."""
    return [
        entry
        for entry in entries(settings)
        if settings.personal
        or not (entry.personal or (entry.name.startswith(MCP_PREFIX) and entry.name not in settings.tools))
    ]


def default_tools(settings: Settings) -> list[str]:
    """Naming documents in the settings switches their tool on."""
    return list(dict.fromkeys([*settings.tools, *(["documents"] if settings.documents else [])]))


def checked(choices: Choices, settings: Settings) -> Choices:
    """With the defaults filled in, and a visitor's budgets no larger than the host's."""
    strategy = choices.strategy or settings.strategy
    find_strategy(strategy)
    offered = {entry.name: entry for entry in offered_tools(settings)}
    withheld = {entry.name for entry in entries(settings)} - offered.keys()
    usual = [name for name in default_tools(settings) if name not in withheld]
    tools = usual if choices.tools is None else choices.tools
    for name in tools:
        if name not in offered:
            raise InputError(f"There is no tool called {name!r} here. Choose from: {', '.join(offered)}.")
        if remedy := offered[name].missing(settings):
            raise InputError(f"The tool {name} is not set up. {remedy}")
    options = choices.options
    if len(options.instructions) > settings.max_question_chars:
        raise InputError(f"The instructions are longer than {settings.max_question_chars:,} characters.")
    if options.timezone:
        try:
            ZoneInfo(options.timezone)
        except (KeyError, ValueError, OSError):
            raise InputError("That time zone is unknown. Give a name such as Asia/Seoul.") from None
    if not settings.personal:
        options = replace(
            options,
            documents=(),
            max_steps=options.max_steps and min(options.max_steps, settings.max_steps),
            max_seconds=options.max_seconds and min(options.max_seconds, settings.max_seconds),
        )
    return replace(choices, strategy=strategy, tools=tuple(tools), options=options)
