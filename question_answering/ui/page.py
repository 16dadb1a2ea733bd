"""The whole page, top to bottom."""

import logging

import streamlit as st

from question_answering.errors import QAError
from question_answering.history.database import StorageError
from question_answering.settings import Settings, load_settings
from question_answering.ui import identity, preferences
from question_answering.ui.composer import draw_composer
from question_answering.ui.conversation import draw_transcript, read_transcript
from question_answering.ui.dialogs import draw_dialog
from question_answering.ui.elements import note
from question_answering.ui.model_picker import start_model
from question_answering.ui.service import shared_service
from question_answering.ui.sidebar import draw_sidebar
from question_answering.ui.visit import Visit
from question_answering.ui.welcome import draw_welcome
from question_answering.ui.words import asset, language, relay, say
from question_answering.ui.workspace import draw_workspace

# A live turn's last tick often arrives after the turn has ended, which is not worth a line in the log.
logging.getLogger("streamlit.runtime.app_session").addFilter(
    lambda record: "does not exist anymore" not in str(record.msg)
)


def draw_page() -> None:
    # Our own icon: Streamlit would fetch a named one from Google.
    st.set_page_config(say("Research assistant"), asset("icon.svg"), initial_sidebar_state=300)
    st.html(f"<style>{asset('turn.css')}{asset('page.css')}</style>")
    try:
        _draw(load_settings())
    except QAError as error:
        st.html(note("error", relay(str(error))))


def _draw(settings: Settings) -> None:
    service = shared_service(settings)
    if "restored" not in st.session_state:
        preferences.restore(settings, preferences.read_own(settings) if settings.personal else "{}")
        st.session_state.restored = True
    bridge = st.container(key="bridge")
    owner = identity.find_owner(settings)
    visit = Visit(service, owner) if owner else None
    if visit:
        _draw_visit(visit)
    with bridge:
        _mount_bridge(settings, visit)
    if settings.personal and not visit:
        return
    start_model(service)  # after the drawing, which its imports would hold up
    if settings.personal:
        preferences.save_own(settings)


def _draw_visit(visit: Visit) -> None:
    conversation = visit.conversation()
    transcript, problem = None, ""
    try:
        transcript = read_transcript(visit, conversation.id) if conversation else None
    except StorageError as error:  # the sidebar must still lead to the other conversations
        problem = str(error)
    st.session_state.transcript = transcript
    with st.container(key=f"main-{'conversation' if transcript else 'welcome'}"):
        if transcript:
            draw_transcript(visit, transcript)
            if visit.settings.personal and not transcript.running:
                draw_workspace(visit, transcript.conversation_id)
        elif problem:
            st.html(note("error", relay(problem)))
        elif identity.key_is_settled() or not st.query_params:
            draw_welcome(visit)
    draw_composer(visit, transcript)
    draw_sidebar(visit, conversation)
    draw_dialog(visit)


def _mount_bridge(settings: Settings, visit: Visit | None) -> None:
    """bridge.js keeps the key and a visitor's choices in the browser, and answers the buttons under an answer."""
    transcript = st.session_state.get("transcript")
    data = {
        "language": language(),
        "lastTurn": transcript.last.id if transcript and transcript.last else None,
        # Two names, so that a personal page and a shared one at the same address keep each other's key.
        "keyName": "question-answering.own-key" if settings.personal else "question-answering.key",
        "key": identity.browser_key(),
        "settled": identity.key_is_settled(),
    }
    if not settings.personal:
        data["choices"] = preferences.to_save(settings)

    def heard() -> None:
        if isinstance(stored := st.session_state.browser.get("stored"), dict):
            identity.hear_from_browser(settings, stored)

    def retry() -> None:
        if visit and isinstance(turn_id := st.session_state.browser.get("retry"), int):
            visit.retry(turn_id)

    mount = st.components.v2.component("question_answering_bridge", js=asset("bridge.js"))
    mount(key="browser", data=data, on_stored_change=heard, on_retry_change=retry)
