"""Streamlit makes variables of secrets that are text or numbers. These are the rest."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

_exported: set[str] = set()


def export_secrets() -> None:
    """As variables, because the agent and the model read their settings from those."""
    found = {}
    with suppress(StreamlitSecretNotFoundError):
        found = {name: value for name, value in st.secrets.items() if name.upper().startswith("QA_")}
    for name in _exported - found.keys():  # the host deleted it while the app ran
        _exported.discard(name)
        os.environ.pop(name, None)
    for name, value in found.items():
        if isinstance(value, bool | list | Mapping):
            os.environ[name] = _as_text(value)
            _exported.add(name)


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return json.dumps(value, default=lambda inner: dict(inner) if isinstance(inner, Mapping) else str(inner))
