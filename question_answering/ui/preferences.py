"""The sidebar's choices. Each field is the key of its widget, and outlasts a reload."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import streamlit as st
from pydantic import BaseModel, Field

from question_answering.choices import default_tools
from question_answering.history.memory import Kind, Memory
from question_answering.run import Options
from question_answering.runner import Choices, offered_tools
from question_answering.settings import Settings
from question_answering.strategies.registry import STRATEGIES, find_strategy
from question_answering.tools.registry import entries, load_tools
from question_answering.ui import saved

_TOOL = "tool:"  # each is saved by itself, as two tabs may switch different ones


class Preferences(BaseModel):
    strategy: str
    tools: list[str]
    max_steps: int = Field(ge=1)
    max_seconds: int = Field(ge=1)
    memory: Kind = Memory().kind
    recent_turns: int = Field(default=Memory().turns, ge=1, le=50)
    temperature: float = Field(default=0.0, ge=0, le=1.5)
    top_p: float = Field(default=1.0, ge=0.05, le=1)
    instructions: str = ""
    folder: str = ""
    thorough: bool = False


def defaults(settings: Settings) -> Preferences:
    find_strategy(settings.strategy)
    known = {entry.name for entry in entries(settings)}
    load_tools([name for name in settings.tools if name not in known], settings)  # raises with the remedy
    return Preferences(
        strategy=settings.strategy,
        tools=default_tools(settings),
        max_steps=settings.max_steps,
        max_seconds=max(1, round(settings.max_seconds)),
        thorough=settings.thorough,
    )


def current() -> Preferences:
    return Preferences(**{name: st.session_state[name] for name in Preferences.model_fields})


def restore(settings: Settings, stored: str) -> None:
    usual = chosen = defaults(settings)
    with suppress(ValueError):
        chosen = Preferences(**usual.model_dump() | saved.in_force(stored, usual.model_dump()))
    switched = saved.in_force(stored, {_TOOL + entry.name: usual.tools for entry in entries(settings)})
    switches = dict.fromkeys(chosen.tools, True) | {
        key.removeprefix(_TOOL): on for key, on in switched.items()
    }
    chosen.tools = [name for name, on in switches.items() if on]
    chosen.tools = usable_tools(chosen.tools, settings)
    if chosen.strategy not in STRATEGIES:
        chosen.strategy = settings.strategy
    if not settings.personal:
        chosen.max_steps = min(chosen.max_steps, usual.max_steps)
        chosen.max_seconds = min(chosen.max_seconds, usual.max_seconds)
    _renew_toggles()
    values = chosen.model_dump()
    tools = values.pop("tools")  # last, since it shows that all are there
    st.session_state.update(values, saved_choices=_pairs(chosen, settings), tools=tools)


def usable_tools(names: list[str], settings: Settings) -> list[str]:
    """Always in the same order, so that the same set gives the same cached prompt."""
    ordered = dict.fromkeys([*settings.tools, *(entry.name for entry in entries(settings))])
    usable = {entry.name for entry in offered_tools(settings) if not entry.missing(settings)}
    return [name for name in ordered if name in usable and name in names]


def to_save(settings: Settings) -> dict[str, list[Any]]:
    return _pairs(current(), settings)


def save_own(settings: Settings) -> None:
    """Only what this tab has changed since it last saved."""
    before, now = st.session_state.saved_choices, to_save(settings)
    if changes := {name: pair for name, pair in now.items() if pair[1] != before.get(name, pair)[1]}:
        saved.save_own(settings, changes)
    st.session_state.saved_choices = now


def _pairs(chosen: Preferences, settings: Settings) -> dict[str, list[Any]]:
    usual = defaults(settings).model_dump()
    pairs = {name: [usual[name], value] for name, value in chosen.model_dump(exclude={"tools"}).items()}
    return pairs | {
        _TOOL + tool.name: [usual["tools"], tool.name in chosen.tools] for tool in entries(settings)
    }


def switch_tool(name: str, on: bool) -> None:
    st.session_state.tools = [tool for tool in st.session_state.tools if tool != name] + [name] * on


def use_documents() -> None:
    if "documents" not in st.session_state.tools:
        switch_tool("documents", True)
        _renew_toggles()


def toggle_key(name: str) -> str:
    return f"tool-{name}-{st.session_state.toggles_renewed}"


def _renew_toggles() -> None:
    """A message already on its way from the browser would set the old toggles back, so they get new keys."""
    st.session_state.toggles_renewed = st.session_state.get("toggles_renewed", 0) + 1


def choices(settings: Settings) -> Choices:
    chosen = current()
    options = Options(
        max_steps=chosen.max_steps,
        max_seconds=chosen.max_seconds,
        temperature=chosen.temperature,
        top_p=chosen.top_p,
        instructions=chosen.instructions,
        thorough=chosen.thorough,
        timezone=_timezone(),
        documents=[folder_path(chosen.folder)] if chosen.folder.strip() and settings.personal else [],
        share_documents=st.session_state.get("share_documents", False),
    )
    memory = Memory(chosen.memory, chosen.recent_turns)
    return Choices(
        strategy=chosen.strategy, tools=usable_tools(chosen.tools, settings), memory=memory, options=options
    )


def folder_path(typed: str) -> Path:
    """A file manager's "Copy as path" adds quotes."""
    path = Path(typed.strip().strip("\"'"))
    with suppress(RuntimeError):
        return path.expanduser()
    return path


def widget(name: str) -> dict[str, Any]:
    """Arguments for a widget that keeps its value while its section is closed."""
    return {"key": name, "persist_state": "session"}


def _timezone() -> str | None:
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(st.context.timezone or "").key
    return None
