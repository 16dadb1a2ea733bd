"""Dialogs. The open one is remembered, so that it stays open when an answer arrives behind it."""

from collections.abc import Callable
from typing import Any, Literal

import streamlit as st

from question_answering.errors import QAError
from question_answering.history.export import MAX_IMPORT_MB, import_json
from question_answering.history.records import Conversation, File
from question_answering.ui import identity
from question_answering.ui.elements import note, text
from question_answering.ui.visit import Visit, telling
from question_answering.ui.words import plain, relay, say

Body = Callable[..., None]


def show(title: str, body: Body, *arguments: Any, wide: bool = False) -> None:
    """For a button's `on_click`. The body gets the visit, then the arguments."""
    st.session_state.dialog = title, body, arguments, wide


def draw_dialog(visit: Visit) -> None:
    if shown := st.session_state.get("dialog"):
        title, body, arguments, wide = shown
        width: Literal["medium", "small"] = "medium" if wide else "small"
        st.dialog(title, width=width, on_dismiss=_forget_dialog)(body)(visit, *arguments)


def close() -> None:
    _forget_dialog()
    st.rerun()


def _forget_dialog() -> None:
    st.session_state.pop("dialog", None)


def rename(visit: Visit, conversation: Conversation) -> None:
    with st.form("rename", border=False):
        title = st.text_input(say("Title"), conversation.title)
        if st.form_submit_button(say("Save"), type="primary"):
            try:
                visit.service.store.rename(visit.owner, conversation.id, title)
            except QAError as error:
                st.html(note("error", relay(str(error))))
            else:
                close()


def delete(visit: Visit, conversation: Conversation) -> None:
    st.markdown(say("“{title}” will be deleted for good.", title=plain(conversation.title)))
    if st.button(say("Delete this conversation"), type="primary"):
        _delete(visit, visit.service.delete, conversation.id)


def delete_file(visit: Visit, file: File) -> None:
    st.markdown(say("The file “{name}” will be deleted for good.", name=plain(file.name)))
    if st.button(say("Delete this file"), type="primary"):
        st.session_state.notices = []
        with telling():
            visit.service.library.delete(visit.owner, file.id)
        close()


def clear(visit: Visit) -> None:
    st.markdown(say("This cannot be undone. Your uploaded files are kept."))
    conversation = visit.conversation()
    with st.container(horizontal=True):
        if conversation and st.button(say("Delete this conversation"), type="primary"):
            _delete(visit, visit.service.delete, conversation.id)
        if st.button(say("Delete all conversations")):
            _delete(visit, visit.service.clear)


def _delete(visit: Visit, deleting: Callable[..., None], *which: str) -> None:
    visit.open(None)
    with telling():
        deleting(visit.owner, *which)
    close()


def forget(visit: Visit) -> None:
    st.markdown(say("Your conversations, your files and this browser's key will be deleted for good."))
    if st.button(say("Forget me"), type="primary"):
        visit.open(None)
        with telling():
            visit.service.forget(visit.owner)
            identity.replace_key()
        close()


def import_conversation(visit: Visit) -> None:
    label = say("A conversation exported as JSON")
    if upload := st.file_uploader(label, type="json", max_upload_size=MAX_IMPORT_MB):
        try:
            visit.open(import_json(visit.service.store, visit.owner, upload.getvalue()).id)
        except QAError as error:
            st.html(note("error", relay(str(error))))
        else:
            close()


def prompts(visit: Visit) -> None:
    transcript = st.session_state.get("transcript")
    turn_ids = [*transcript.settled, *(turn.id for turn in transcript.running)] if transcript else []
    runs = {i: run for i in reversed(turn_ids) if (run := visit.service.live(visit.owner, i)) and run.prompts}
    st.caption(say("Prompts are kept in memory for recent questions, and never saved."))
    if not runs:
        st.html(note("quiet", say("The chat model has had no prompt in this conversation.")))
        return
    chosen = st.selectbox(say("Question"), runs, format_func=lambda turn_id: runs[turn_id].question[:100])
    for number, sent in enumerate(runs[chosen].prompts[:], 1):
        with st.expander(plain(f"{number} · {sent.role} → {sent.reply[:60]}"), expanded=number == 1):
            parts = (
                text("prompt", sent.prompt, "pre")
                + text("site", say("Reply"))
                + text("prompt", sent.reply, "pre")
            )
            st.html(f'<div class="qa">{parts}</div>')
