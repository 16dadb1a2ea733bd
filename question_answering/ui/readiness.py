"""On the first screen: which of the enabled services cannot be reached, and a contact for Wikipedia."""

import logging
import threading
import time
from dataclasses import dataclass, field

import streamlit as st

from question_answering.contact import contact_needed, save_contact
from question_answering.errors import QAError
from question_answering.llm.choosing import BROWSER_LANGUAGES
from question_answering.settings import Settings
from question_answering.ui import preferences, saved
from question_answering.ui.elements import note
from question_answering.ui.words import language, relay, say

_log = logging.getLogger(__name__)
_KEPT_SECONDS = 600  # for all visitors together, so that opening the page costs a service next to nothing
_DECLINED = "contact_declined"


@dataclass(slots=True)
class _Check:
    """One tool's. It runs in the background, so that the page never waits for the network."""

    began: float = field(default_factory=time.monotonic)
    done: bool = False
    needs_contact: bool = False
    faults: list[str] = field(default_factory=list)

    def run(self, tool: str, settings: Settings) -> None:
        try:
            self.needs_contact = settings.personal and contact_needed([tool], settings)
            if _declined(settings) or not self.needs_contact:
                from question_answering.doctor import unreachable  # slow to import: it brings LangChain

                self.faults = unreachable([tool], settings)
        except Exception:  # noqa: BLE001 - the page works without it
            _log.exception("A service was not checked")
        self.done = True


def draw_readiness(settings: Settings) -> None:
    if settings.personal:  # a first start is about to choose its model
        BROWSER_LANGUAGES.add(language())
    checks = [_check(tool, settings) for tool in preferences.current().tools]
    pending = [check for check in checks if not check.done]
    with st.container(key="readiness", gap="xsmall", horizontal_alignment="center"):
        needed, declined = any(check.needs_contact for check in checks), _declined(settings)
        if needed and not declined:
            _ask_contact(settings)
        faults = dict.fromkeys(fault for check in checks for fault in check.faults)
        for fault in faults:
            st.html(note("warning", relay(fault), "cloud_off"), width="content")
        if faults and settings.personal:
            st.button(say("Check again"), type="tertiary", icon=":material/refresh:", on_click=_checks.clear)
        if needed and declined:
            st.button(
                say("Give Wikipedia a contact"), type="tertiary", on_click=_decline, args=(settings, False)
            )
        if pending:
            _wait_for(pending)


@st.fragment(run_every=1)
def _wait_for(pending: list[_Check]) -> None:
    if all(check.done for check in pending):
        st.rerun()


def _check(tool: str, settings: Settings) -> _Check:
    checks = _checks(settings)
    if tool not in checks or time.monotonic() - checks[tool].began > _KEPT_SECONDS:
        checks[tool] = _Check()
        threading.Thread(target=checks[tool].run, args=(tool, settings), name="check", daemon=True).start()
    return checks[tool]


@st.cache_resource(show_spinner=False, max_entries=1, hash_funcs={Settings: repr})
def _checks(settings: Settings) -> dict[str, _Check]:
    return {}


def _declined(settings: Settings) -> bool:
    return bool(saved.in_force(saved.read_own(settings), {_DECLINED: False}).get(_DECLINED))


def _decline(settings: Settings, declined: bool) -> None:
    saved.save_own(settings, {_DECLINED: [False, declined]})


def _ask_contact(settings: Settings) -> None:
    with st.form("contact", width=480):
        st.caption(
            say(
                "Wikipedia turns away programs that give no contact. "
                "Yours is saved on this computer, and sent to Wikipedia alone."
            )
        )
        typed = st.text_input(
            say("Your e-mail address, web address or User:Name"), placeholder="name@example.org"
        )
        with st.container(horizontal=True):
            saving = st.form_submit_button(say("Save"), type="primary")
            declining = st.form_submit_button(say("No, thanks"), type="tertiary")
        try:
            if saving:
                save_contact(typed, settings)
        except QAError as error:
            st.html(note("error", relay(str(error))))
            return
    if declining:
        _decline(settings, True)
    if saving or declining:
        _checks.clear()
        st.rerun()
