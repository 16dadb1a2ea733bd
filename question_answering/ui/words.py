"""The page's own words, in the browser's language. The English text is the key into korean.toml."""

import re
import string
import tomllib
from functools import cache
from importlib.resources import files

import streamlit as st


def language() -> str:
    return "ko" if (st.context.locale or "").lower().split("-")[0] == "ko" else "en"


def say(english: str, **values: object) -> str:
    return (korean().get(english, english) if language() == "ko" else english).format(**values)


def relay(message: str) -> str:
    """A finished message from below the page, translated if it is one that korean.toml knows."""
    if language() == "ko":
        for pattern, template in _patterns():
            if match := pattern.fullmatch(message):
                return template.format(**match.groupdict())
    return message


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
def korean() -> dict[str, str]:
    return tomllib.loads(asset("korean.toml"))


@cache
def asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.{1,300}?)", re.escape(english))), template)
        for english, template in tomllib.loads(asset("korean_messages.toml")).items()
    ]
