"""The sidebar's choices. Each field is the key of its widget, and outlasts a reload."""

import json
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
    model: str | None = None
    context_tokens: int = Field(ge=1024)


def defaults(settings: Settings) -> Preferences:
    find_strategy(settings.strategy)
    known = {entry.name for entry in entries(settings)}
    load_tools([name for name in settings.tools if name not in known], settings)  # raises with the remedy
    return Preferences(
        strategy=settings.strategy,
        tools=default_tools(settings),
        max_steps=settings.max_steps,
        max_seconds=max(1, round(settings.max_seconds)),
        model=settings.model,
        context_tokens=settings.context_tokens,
    )


def current() -> Preferences:
    return Preferences(**{name: st.session_state[name] for name in Preferences.model_fields})


def restore(settings: Settings, saved: str) -> None:
    """A saved choice lapses when its setting changes, so that QA_MODEL and the like always take effect."""
    usual = defaults(settings)
    chosen = usual
    with suppress(ValueError, TypeError, AttributeError):
        values = usual.model_dump()
        changes = {name: new for name, (old, new) in json.loads(saved).items() if values.get(name) == old}
        chosen = Preferences(**values | changes)
    chosen.tools = usable_tools(chosen.tools, settings)
    if chosen.strategy not in STRATEGIES:
        chosen.strategy = settings.strategy
    if not settings.personal:
        chosen.max_steps = min(chosen.max_steps, usual.max_steps)
        chosen.max_seconds = min(chosen.max_seconds, usual.max_seconds)
    st.session_state.update(chosen.model_dump())
    _renew_toggles()


def usable_tools(names: list[str], settings: Settings) -> list[str]:
    """Always in the same order, so that the same set gives the same cached prompt."""
    ordered = dict.fromkeys([*settings.tools, *(entry.name for entry in entries(settings))])
    usable = {entry.name for entry in offered_tools(settings) if not entry.missing(settings)}
    return [name for name in ordered if name in usable and name in names]


def to_save(settings: Settings) -> str:
    usual = defaults(settings).model_dump()
    return json.dumps(
        {name: [usual[name], value] for name, value in current().model_dump().items() if value != usual[name]}
    )


def read_own(settings: Settings) -> str:
    """One person's choices are kept in a file, since a browser's storage changes with the port."""
    with suppress(OSError, ValueError):
        return _file(settings).read_text(encoding="utf-8")
    return "{}"


def save_own(settings: Settings) -> None:
    saved = to_save(settings)
    if st.session_state.setdefault("saved_choices", saved) != saved:
        st.session_state.saved_choices = saved
        with suppress(OSError):
            _file(settings).touch(mode=0o600)
            _file(settings).write_text(saved, encoding="utf-8")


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


def _file(settings: Settings) -> Path:
    return settings.data_dir / "preferences.json"
