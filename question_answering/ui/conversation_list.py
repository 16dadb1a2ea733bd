"""The sidebar's saved conversations: search, reopen, rename, export, import, delete."""

import re
from functools import partial

import streamlit as st

from question_answering.history.export import FORMATS
from question_answering.history.records import Conversation
from question_answering.ui import dialogs
from question_answering.ui.visit import Visit
from question_answering.ui.words import plain, say

FIRST_SHOWN, MORE_SHOWN = 5, 20
EXPORTS = {
    "docx": "Word",
    "print.html": "Print view",
    "md": "Markdown",
    "html": "Web page",
    "json": "JSON",
    "bib": "BibTeX",
}


def draw_conversations(visit: Visit, opened: Conversation | None) -> None:
    with st.container(horizontal=True, wrap=False, gap="xsmall", vertical_alignment="center"):
        st.button(
            say("New conversation"),
            "new",
            icon=":material/add:",
            width="stretch",
            on_click=visit.open,
            args=(None,),
        )
        title = say("Import a conversation")
        importing = (title, dialogs.import_conversation)
        st.button(title, "import", title, icon=":material/upload:", on_click=dialogs.show, args=importing)
    shown, search = (
        st.session_state.get("conversations_shown", FIRST_SHOWN),
        st.session_state.get("search", ""),
    )
    found = visit.service.store.conversations(visit.owner, search, limit=shown + 1)
    opened_id = opened.id if opened else None
    if st.session_state.get("last_opened") != opened_id:
        st.session_state.last_opened = opened_id
        if search and opened_id not in {conversation.id for conversation in found}:  # it would hide a new one
            search = st.session_state.search = ""
            found = visit.service.store.conversations(visit.owner, limit=shown + 1)
    if not (found or search):
        return
    listed = found[:shown]
    if opened and not search and opened.id not in {conversation.id for conversation in listed}:
        listed.append(opened)
    label = say("Search conversations")
    st.text_input(
        label, key="search", type="search", placeholder=label, live=True, label_visibility="collapsed"
    )
    with st.container(gap=None, key="conversations"):
        for conversation in listed:
            if opened and conversation.id == opened.id:
                with st.container(
                    key="opened", horizontal=True, wrap=False, gap=None, vertical_alignment="center"
                ):
                    _link(visit, conversation)
                    _menu(visit, conversation)
            else:
                _link(visit, conversation)
        if len(found) > shown:
            more = {"conversations_shown": shown + MORE_SHOWN}
            st.button(
                say("Show more"), "more", type="tertiary", on_click=st.session_state.update, args=(more,)
            )
        if not found:
            st.caption(say("No conversation has those words."))


def _link(visit: Visit, conversation: Conversation) -> None:
    st.button(
        plain(conversation.title),
        f"open-{conversation.id}",
        type="tertiary",
        width="stretch",
        wrap=False,
        on_click=visit.open,
        args=(conversation.id,),
    )


def _menu(visit: Visit, conversation: Conversation) -> None:
    label = say("Rename, export or delete")
    with st.popover(
        label, type="tertiary", icon=":material/more_horiz:", key="menu", on_change="rerun"
    ) as menu:
        if not menu.open:
            return
        with st.container(gap=None, key="menu-items"):
            for title, symbol, body in [
                (say("Rename"), "edit", dialogs.rename),
                (say("Delete"), "delete", dialogs.delete),
            ]:
                arguments = (title, body, conversation)
                st.button(
                    title, type="tertiary", icon=f":material/{symbol}:", on_click=_from_menu, args=arguments
                )
            st.caption(say("Export as"))
            stem = re.sub(r"\W+", "-", conversation.title[:60]).strip("-") or "conversation"
            for suffix, name in EXPORTS.items():
                if suffix == "bib" and not visit.service.store.has_sources(visit.owner, conversation.id):
                    continue
                st.download_button(
                    say(name),
                    partial(_export, visit, conversation, suffix),
                    f"{stem}.{suffix}",
                    FORMATS[suffix][1],
                    on_click="ignore",
                    type="tertiary",
                    icon=":material/download:",
                )


def _from_menu(title: str, body: dialogs.Body, conversation: Conversation) -> None:
    st.session_state.menu = False
    dialogs.show(title, body, conversation)


def _export(visit: Visit, conversation: Conversation, suffix: str) -> str | bytes:
    return FORMATS[suffix][0](conversation, visit.service.store.turns(visit.owner, conversation.id))
