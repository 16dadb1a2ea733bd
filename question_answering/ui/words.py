"""The page's own words, in the browser's language."""

import re
import string
from functools import cache
from importlib.resources import files

import streamlit as st

from question_answering.messages import translate, translate_finished


def language() -> str:
    return "ko" if (st.context.locale or "").lower().split("-")[0] == "ko" else "en"


def say(english: str, **values: object) -> str:
    return translate(english, language(), **values)


def relay(message: str) -> str:
    """A finished message from below the page."""
    return translate_finished(message, language())


def duration(seconds: float) -> str:
    if seconds < 90:
        return say("{n} s", n=f"{seconds:.1f}" if seconds < 9.95 else round(seconds))
    return say("{n} min", n=round(seconds / 60))


def plain(text: str) -> str:
    """For labels and alerts, which Streamlit reads as Markdown with formulas, emoji codes and links.

    Those last two are found after escapes are undone, so an invisible word joiner breaks them up.
    """
    escaped = re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"(?:\\:|\\@|www)(?=\S)", "\\g<0>\u2060", escaped)


@cache
def asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")
