"""Small pieces of HTML. Each escapes the text that it is given."""

from html import escape


def icon(name: str) -> str:
    """From the Material Symbols font that Streamlit serves itself."""
    return f'<span class="qa-icon" data-icon="{name}" aria-hidden="true"></span>'


def text(kind: str, content: str, tag: str = "div") -> str:
    return f'<{tag} class="qa-{kind}">{escape(content)}</{tag}>' if content else ""


def note(tone: str, message: str, symbol: str = "") -> str:
    """The tone is "quiet", "warning" or "error"."""
    mark = icon(symbol or ("info" if tone == "quiet" else tone))
    return f'<div class="qa qa-note qa-{tone}" role="status">{mark}<span>{escape(message)}</span></div>'


def action(name: str, value: str, symbol: str, label: str) -> str:
    """A button that bridge.js answers, so that a long conversation needs no widgets."""
    return (
        f'<button class="qa-action" data-action="{name}" data-value="{escape(value)}" '
        f'title="{escape(label)}" aria-label="{escape(label)}">{icon(symbol)}</button>'
    )


def shorten(content: str, limit: int) -> str:
    return content if len(content) <= limit else content[: limit - 1].rstrip() + "…"
