"""Whose page this is: the one person's, a signed-in user's, or that of a key in the browser's storage."""

import hashlib
import re
import secrets
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from question_answering.history.keys import page_key, redeem_ticket, same
from question_answering.history.records import LOCAL_OWNER
from question_answering.settings import Settings
from question_answering.ui import preferences
from question_answering.ui.elements import note
from question_answering.ui.welcome import heading
from question_answering.ui.words import plain, say

_WRONG_A_MINUTE = 30  # from everyone together, since a guesser can take a new key at will


@dataclass(slots=True)
class Gate:
    admitted: dict[str, str] = field(default_factory=dict)  # the passcode that each owner gave
    mistakes: deque[float] = field(default_factory=lambda: deque(maxlen=_WRONG_A_MINUTE))

    def try_code(self, owner: str, typed: str, passcode: str) -> str:
        """What is wrong, if anything."""
        if len(self.mistakes) == _WRONG_A_MINUTE and time.monotonic() - self.mistakes[0] < 60:
            return say("Too many wrong passcodes. Try again in a minute.")
        if not same(typed.strip(), passcode):
            self.mistakes.append(time.monotonic())
            return say("That is not the passcode. Ask whoever runs this page.")
        self.admitted[owner] = passcode
        return ""


def browser_key() -> str:
    """A new one serves until the browser says that it has one, and for good if it cannot store any."""
    return st.session_state.setdefault("browser_key", secrets.token_hex(24))


def key_is_settled() -> bool:
    return st.session_state.get("key_settled", False)


def follow_link(settings: Settings) -> None:
    """A link lets the one person's browser in. It then keeps the key, for reloads and bookmarks."""
    key, linked = page_key(settings), st.query_params.pop("key", "")
    if same(linked, key) or redeem_ticket(linked):
        st.session_state.update(browser_key=key, key_settled=True)


def hear_from_browser(settings: Settings, stored: Mapping[str, Any]) -> None:
    """It speaks when the tab opens, and again each time that it reconnects."""
    if stored == st.session_state.get("heard"):
        return
    if re.fullmatch(r"[0-9a-f]{48}", str(stored.get("key"))) and not _is_the_one_person(settings):
        st.session_state.browser_key = stored["key"]
    if not settings.personal:
        preferences.restore(settings, str(stored.get("choices")))
    st.session_state.update(heard=stored, key_settled=True)


def replace_key() -> None:
    _gate().admitted.pop(_browser_owner(), None)
    st.session_state.browser_key = secrets.token_hex(24)
    del st.session_state.tools  # the next run starts from the default choices


def signed_in() -> bool:
    return bool(st.user.get("is_logged_in"))


def find_owner(settings: Settings) -> str | None:
    """None while the page waits for the key, a sign-in or the passcode."""
    if _is_the_one_person(settings):
        return LOCAL_OWNER
    if settings.personal:
        if key_is_settled():
            heading(say("This page is private. Open it with the link that the app printed in its terminal."))
        return None
    if (providers := _providers()) and not signed_in():
        heading(say("Sign in to keep your conversations and files."))
        with st.container(horizontal=True, horizontal_alignment="center"):
            for name in providers:
                label = say("Sign in with {name}", name=plain(name)) if name else say("Sign in")
                st.button(label, type="primary", on_click=st.login, args=(name,))
        return None
    owner = f"login:{st.user.get('iss')} {st.user['sub']}" if providers else _browser_owner()
    passcode = settings.passcode.get_secret_value() if settings.passcode else ""
    if passcode and _gate().admitted.get(owner) != passcode:
        if providers or key_is_settled():  # or it would flash before a browser that has given it
            _ask_passcode(owner, passcode)
        return None
    return owner


def _is_the_one_person(settings: Settings) -> bool:
    return settings.personal and same(browser_key(), page_key(settings))


def _browser_owner() -> str:
    """A digest, so that a copy of the database holds nobody's key."""
    return f"browser:{hashlib.sha256(browser_key().encode()).hexdigest()}"


def _providers() -> list[str | None]:
    with suppress(StreamlitSecretNotFoundError):
        auth = st.secrets.get("auth", {})
        named = [name for name, value in auth.items() if isinstance(value, Mapping) and "client_id" in value]
        return [None] * ("client_id" in auth) + [*named]
    return []


def _ask_passcode(owner: str, passcode: str) -> None:
    heading(say("This page needs a passcode."))
    with st.container(horizontal_alignment="center"), st.form("passcode", border=False, width=320):
        typed = st.text_input(say("Passcode"), type="password")
        if st.form_submit_button(say("Continue"), type="primary", width="stretch"):
            if not (problem := _gate().try_code(owner, typed, passcode)):
                st.rerun()
            st.html(note("error", problem))


@st.cache_resource(show_spinner=False)
def _gate() -> Gate:
    return Gate()
