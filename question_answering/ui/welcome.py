"""The first screen."""

from functools import partial
from html import escape

import streamlit as st

from question_answering.ui import preferences
from question_answering.ui.elements import icon
from question_answering.ui.tool_names import FACES
from question_answering.ui.visit import Visit
from question_answering.ui.words import say

MOST_EXAMPLES = 4


def heading(subtitle: str) -> None:
    with st.container(key="welcome", gap="xsmall"):
        st.html(f'<div class="qa qa-emblem">{icon("local_library")}</div>')
        st.title(say("Ask a research question!"), anchor=False, text_alignment="center")
        st.html(f'<p class="qa qa-subtitle">{escape(subtitle)}</p>')


def draw_welcome(visit: Visit) -> None:
    heading(say("Watch each step of the research, then open the passage behind every citation."))
    tools = preferences.current().tools
    faces = {face.example: face for name, face in FACES.items() if name in tools and face.example}
    with st.container(key="examples", horizontal=True, horizontal_alignment="center"):
        for face in list(faces.values())[:MOST_EXAMPLES]:
            example = say(face.example) if visit.service.writes_korean else face.example
            ask = partial(visit.submit, example, clicked=True)
            st.button(example, icon=f":material/{face.icon}:", on_click=ask, wrap=True)
    hint = say("To have the facts in a text of your own checked, type /check and paste it.")
    st.caption(hint, text_alignment="center")
