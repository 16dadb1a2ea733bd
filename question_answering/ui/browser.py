"""The two scripts that run in the browser: keeper.js before the page is drawn, and bridge.js after."""

import secrets
from collections.abc import Callable
from typing import Any

import streamlit as st

from question_answering.history.library import largest_upload_mb
from question_answering.settings import Settings
from question_answering.ui import identity, preferences
from question_answering.ui.cited_file import open_citation
from question_answering.ui.visit import Visit, tell
from question_answering.ui.words import asset, language, say


def mount_keeper(settings: Settings) -> None:
    """The browser repeats this state in every message, so even a new session knows its owner at once."""
    # Two names, so that a personal page and a shared one at the same address keep each other's key.
    name = "question-answering.own-key" if settings.personal else "question-answering.key"
    mount = st.components.v2.component("question_answering_keeper", js=asset("keeper.js"))
    state = mount(
        key="keeper", data={"keyName": name, "key": identity.browser_key()}, on_stored_change=lambda: None
    )
    if isinstance(stored := state.get("stored"), dict):
        identity.hear_from_browser(settings, stored)


def mount_bridge(settings: Settings, visit: Visit | None) -> None:
    transcript = st.session_state.get("transcript")
    data = {
        "language": language(),
        "session": st.session_state.setdefault("session", secrets.token_hex(4)),
        "lastTurn": transcript.last.id if transcript and transcript.last else None,
        "key": identity.browser_key() if identity.key_is_settled() else None,
        "owner": bool(visit),  # so that the script runs again when the box comes back
        "choices": None if settings.personal else preferences.to_save(settings),
    }

    def on(name: str, kind: type, act: Callable[[Visit, Any], None]) -> Callable[[], None]:
        def heard() -> None:
            if visit and isinstance(value := st.session_state.browser.get(name), kind):
                act(visit, value)

        return heard

    mount = st.components.v2.component("question_answering_bridge", js=asset("bridge.js"))
    mount(
        key="browser",
        data=data,
        on_retry_change=on("retry", int, Visit.retry),
        on_search_change=on("search", str, Visit.search),
        on_cited_change=on("cited", str, open_citation),
        on_refused_change=on("refused", str, _refused),
        on_lost_change=on("lost", str, _lost),
    )


def _refused(visit: Visit, names: str) -> None:
    st.session_state.notices = []
    message = say(
        "Not sent: {names} could not be added. A file can be up to {n} MB. Remove it, then send again.",
        names=names,
        n=largest_upload_mb(visit.settings),
    )
    tell("error", message)


def _lost(visit: Visit, names: str) -> None:
    tell("warning", say("The connection was lost before you sent {names}. Please add again.", names=names))
