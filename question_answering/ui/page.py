"""The whole page, top to bottom."""

import logging

import streamlit as st

from question_answering.errors import QAError
from question_answering.history.database import StorageError
from question_answering.settings import Settings, load_settings
from question_answering.ui import browser, identity, preferences, saved
from question_answering.ui.composer import draw_composer, take_late_question
from question_answering.ui.conversation import draw_transcript, read_transcript
from question_answering.ui.dialogs import draw_dialog
from question_answering.ui.elements import note
from question_answering.ui.readiness import draw_readiness
from question_answering.ui.secrets import export_secrets
from question_answering.ui.service import shared_service
from question_answering.ui.sidebar import draw_sidebar
from question_answering.ui.visit import Visit
from question_answering.ui.welcome import draw_welcome
from question_answering.ui.words import asset, relay, say
from question_answering.ui.workspace import draw_workspace

# A live turn's last tick often arrives after the turn has ended, which is not worth a line in the log.
logging.getLogger("streamlit.runtime.app_session").addFilter(
    lambda record: "does not exist anymore" not in str(record.msg)
)


def draw_page() -> None:
    # Our own icon: Streamlit would fetch a named one from Google.
    st.set_page_config(say("Research assistant"), asset("icon.svg"), initial_sidebar_state=300)
    st.html(f"<style>{asset('turn.css')}{asset('page.css')}</style>")
    export_secrets()
    try:
        _draw(load_settings())
    except QAError as error:
        st.html(note("error", relay(str(error))))


def _draw(settings: Settings) -> None:
    service = shared_service(settings)
    if "tools" not in st.session_state:
        preferences.restore(settings, saved.read_own(settings) if settings.personal else "{}")
    if settings.personal:
        identity.follow_link(
            settings
        )  # first: the keeper's reply would cut it short, and it may work only once
    scripts = st.container(key="bridge")
    with scripts:
        browser.mount_keeper(settings)
    owner = identity.find_owner(settings)
    visit = Visit(service, owner) if owner else None
    if visit and settings.personal:
        preferences.save_own(settings)
    if visit:
        _draw_visit(visit)
    with scripts:
        browser.mount_bridge(settings, visit)
    if visit or not settings.personal:
        service.start()  # after the drawing, which its imports would hold up
        chosen = preferences.current() if settings.personal else preferences.defaults(settings)
        service.warm(preferences.usable_tools(chosen.tools, settings), chosen.strategy)


def _draw_visit(visit: Visit) -> None:
    take_late_question(visit)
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
            draw_readiness(visit.settings)
    draw_composer(visit, transcript)
    draw_sidebar(visit, conversation)
    draw_dialog(visit)
