"""The foot of the page: the model's state, messages, Stop, the question box and what leaves the computer."""

import os
import re
from collections.abc import Sequence
from functools import partial

import streamlit as st

from question_answering.events import Step
from question_answering.history.library import largest_upload_mb
from question_answering.llm.loading import is_served
from question_answering.runner import offered_tools
from question_answering.ui import preferences
from question_answering.ui.conversation import Transcript
from question_answering.ui.elements import note, text
from question_answering.ui.model_choice import Wanted
from question_answering.ui.service import Service, short_name
from question_answering.ui.steps import working_html
from question_answering.ui.trail import CHECK_OFFER
from question_answering.ui.visit import Visit
from question_answering.ui.words import language, relay, say

_TRACING = ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2")


def take_late_question(visit: Visit) -> None:
    """Before any widget is drawn, as a callback would."""
    if entered := st.session_state.pop("late", None):
        visit.submit(entered.text, entered.files)


def draw_composer(visit: Visit, transcript: Transcript | None) -> None:
    with st.bottom, st.container(gap="xsmall"):
        with st.container(gap="xsmall", horizontal_alignment="center", key="messages"):
            _model_state(visit, transcript)
            for notice in st.session_state.get("notices", []):
                st.html(notice, width="content")
            if transcript and transcript.running:
                stopping = (transcript.conversation_id,)
                st.button(
                    say("Stop"), "stop", icon=":material/stop_circle:", on_click=visit.stop, args=stopping
                )
            elif transcript and transcript.last and transcript.last.result:
                _offer_searches(visit, transcript.last.result["steps"])
        entered = st.chat_input(
            say("Ask a follow-up") if transcript else say("Ask a question, or add a file"),
            key="question",
            accept_file="multiple",
            max_upload_size=largest_upload_mb(visit.settings),
            on_submit=_submit,
            args=(visit,),
        )
        st.html(f'<div class="qa">{text("privacy", _what_leaves(visit))}</div>')
    # A box that an earlier session drew has no callback in this one.
    if "box_drawn" not in st.session_state:
        st.session_state.box_drawn = True
        if entered:
            st.session_state.late = entered
            st.rerun()


def _submit(visit: Visit) -> None:
    if entered := st.session_state.question:
        visit.submit(entered.text, entered.files)


def _offer_searches(visit: Visit, steps: Sequence[Step]) -> None:
    """The checked text just above lists the queries."""
    for command in (step["input"] for step in steps if step["tool"] == CHECK_OFFER):
        st.button(
            say("Send the searches listed above"),
            f"approve-{hash(command)}",  # so that a late click cannot approve the next ones
            icon=":material/travel_explore:",
            on_click=partial(visit.submit, command, clicked=True),
        )


def _model_state(visit: Visit, transcript: Transcript | None) -> None:
    service = visit.service
    if service.loading or service.fetching:
        _show_loading(service)
    elif service.problem:
        if service.failure:
            st.html(note("error", relay(service.failure)), width="content")
        if not (transcript and transcript.last and transcript.last.error == service.problem):
            st.html(note("error", relay(service.problem)), width="content")
        again = (service.wanted or Wanted(None, None),)
        st.button(
            say("Try loading the model again"), icon=":material/refresh:", on_click=service.want, args=again
        )
    else:
        if service.failure and visit.settings.personal:
            stays = say("{name} answers instead.", name=short_name(service.name))
            st.html(note("error", f"{relay(service.failure)} {stays}"), width="content")
            st.button(say("Close"), "accept-failure", type="tertiary", on_click=service.accept_failure)
        if service.notice and not transcript:
            st.html(note("quiet", relay(service.notice)), width="content")
        asked = transcript.last.question if transcript and transcript.last else None
        if not service.writes_korean and (re.search("[가-힣]", asked) if asked else language() == "ko"):
            warning = say("This model cannot write Korean. Ask in English, or choose Granite or Qwen3.")
            st.html(note("warning", warning, "translate"), width="content")


@st.fragment(run_every=0.5)
def _show_loading(service: Service) -> None:
    if not (service.loading or service.fetching):
        st.rerun()
    doing, fraction = service.progress or (say("Loading the model. You can ask already."), None)
    st.html(f'<div class="qa qa-loading">{working_html(relay(doing), fraction)}</div>', width="content")
    if service.settings.personal and (service.fetching or service.progress):
        st.button(say("Cancel"), "cancel-download", type="tertiary", on_click=service.cancel)


def _what_leaves(visit: Visit) -> str:
    settings, tools = visit.settings, preferences.current().tools
    receivers = [
        entry.sends_to for entry in offered_tools(settings) if entry.name in tools and entry.sends_to
    ]
    if any(os.environ.get(name) == "true" for name in _TRACING):  # often left set by another project
        model = say("Tracing is on: your questions and what is read go to LangSmith.")
    elif any(map(is_served, [visit.service.name or settings.model or "", *settings.role_models.values()])):
        model = say("Your questions and what is read go to a model server.")
    elif not settings.personal:
        model = say("Your questions and files go to the computer that hosts this page.")
    elif receivers:
        model = say("The model runs on this computer.")
    else:
        return say("Nothing leaves this computer.")
    if not receivers:
        return model
    names = ", ".join(dict.fromkeys(map(relay, receivers)))
    if st.session_state.get("share_documents"):
        return f"{model} {say('Searches, which may hold text from your files, go to: {names}.', names=names)}"
    return f"{model} {say('Searches go to: {names}.', names=names)}"
