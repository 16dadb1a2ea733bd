"""Choosing, and downloading, the model. Visitors see only its name."""

import streamlit as st

from question_answering.llm.catalog import CATALOG, readable_size
from question_answering.llm.choosing import better_model, context_size, fit, local_models
from question_answering.llm.loading import is_served
from question_answering.ui.elements import note
from question_answering.ui.service import short_name
from question_answering.ui.visit import Visit
from question_answering.ui.words import plain, relay, say

CONTEXT_SIZES = (2048, 4096, 8192, 16384, 32768)


def draw_model_picker(visit: Visit) -> None:
    service, settings = visit.service, visit.settings
    if not settings.personal:
        st.caption(plain(short_name(service.name)) or say("Chosen by whoever runs this page."))
        return
    files = {short_name(str(path)): str(path) for path in local_models(settings)}
    in_use = service.name or (service.wanted and service.wanted.name) or ""
    names = (
        {name: name for name in CATALOG} | files | ({short_name(in_use) or in_use: in_use} if in_use else {})
    )
    labels = sorted(names, key=lambda label: label in CATALOG and label not in files)
    index = next((i for i, label in enumerate(labels) if names[label] == in_use), None)
    label = st.selectbox(
        say("Model"), labels, index, placeholder=say("Choose a model"), label_visibility="collapsed"
    )
    if entry := CATALOG.get(label or ""):
        badge = {
            "fits": f":green-badge[{say('Fits this computer')}]",
            "slow": f":orange-badge[{say('Slow on this computer')}]",
            "too_large": f":red-badge[{say('Too large for this computer')}]",
        }[fit(entry, settings)]
        st.caption(f"{badge}  \n{plain(relay(entry.summary))}")
    if label and names[label] != in_use:
        fetch = entry and label not in files
        words = (
            say("Download ({size})", size=readable_size(entry.download_size))
            if entry and fetch
            else say("Use this model")
        )
        st.button(words, type="primary", on_click=service.choose, args=(names[label],))
    elif better := better_model(settings):
        words = say(
            "Get the better {name} ({size})", name=better.name, size=readable_size(better.download_size)
        )
        st.button(words, on_click=service.choose, args=(better.name,))
    if service.notice:
        st.html(note("warning", relay(service.notice)))
    st.caption(say("Any .gguf file in {folder} appears here.", folder=plain(str(settings.models_dir))))


def draw_context_size(visit: Visit) -> None:
    service, settings = visit.service, visit.settings
    size = (service.wanted and service.wanted.context_tokens) or context_size(settings)
    sizes = sorted({*CONTEXT_SIZES, size})
    key = f"context-{size}"

    def resize() -> None:
        if settings.personal and service.wanted:
            service.want(service.wanted._replace(context_tokens=st.session_state[key]))

    st.selectbox(
        say("Context size, in tokens"),
        sizes,
        sizes.index(size),
        key=key,
        help=say("A change loads the model again."),
        disabled=not settings.personal or is_served(service.name),
        on_change=resize,
    )
