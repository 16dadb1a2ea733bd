"""A conversation to take away, and JSON that comes back as the same conversation."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from html import escape
from itertools import count
from typing import Any, Literal

from markdown_it import MarkdownIt
from pydantic import ConfigDict, TypeAdapter
from pydantic_core import SchemaValidator

from question_answering.errors import InputError
from question_answering.evidence.bibtex import bibtex
from question_answering.history.handout import POLICY, to_print, to_word
from question_answering.history.records import Conversation, Turn, as_title
from question_answering.history.store import Store
from question_answering.markup import answer_html, link_html
from question_answering.reporting import (
    STATUS_NOTES,
    cited_markdown,
    literal_markdown,
    source_label,
    step_line,
)

MAX_IMPORT_MB = 20
MAX_IMPORT_TURNS = 10_000
_MOST_BRACKETS = 1_000_000  # each opens an object in memory; a real export of the largest size has far fewer

_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.6 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem;
  overflow-wrap: anywhere }
h1 { font-size: 1.5rem; white-space: pre-wrap }
h2 { font-size: 1.15rem; white-space: pre-wrap; border-top: 1px solid #8886; padding-top: 1.2rem }
h4, h5, h6 { font-size: 1.1rem; margin-bottom: 0 } h5, h6 { font-size: 1rem }
pre { overflow-x: auto } table { border-collapse: collapse }
td, th { border: 1px solid #8886; padding: .3rem }
blockquote { margin: .2rem 0 .8rem; padding-left: .8rem; border-left: 3px solid #8886 }
details, .source { font-size: .9rem } .note { font-weight: 600 } :target { background: #fc03 }
"""


@dataclass(frozen=True)
class _Saved:
    __pydantic_config__ = ConfigDict(allow_inf_nan=False)

    format: Literal["question-answering"]
    version: Literal[1]
    title: str
    created: datetime
    updated: datetime
    turns: list[Turn]


def _failing_fast(schema: Any) -> Any:
    """Pydantic would otherwise list every fault, and a small file can hold gigabytes of them."""
    if isinstance(schema, list):
        return list(map(_failing_fast, schema))
    if not isinstance(schema, dict):
        return schema
    fast = {"fail_fast": True} if schema.get("type") in ("list", "tuple") else {}
    return {key: _failing_fast(value) for key, value in schema.items()} | fast


_SAVED = TypeAdapter(_Saved)
_READER = SchemaValidator(_failing_fast(_SAVED.core_schema))


def to_json(conversation: Conversation, turns: Sequence[Turn]) -> str:
    numbered = [replace(turn, id=number) for number, turn in enumerate(turns, 1)]
    saved = _Saved(
        "question-answering", 1, conversation.title, conversation.created, conversation.updated, numbered
    )
    return _SAVED.dump_json(saved, indent=1).decode()


def import_json(store: Store, owner: str, content: bytes | str) -> Conversation:
    """Always a new conversation, so an import overwrites nothing."""
    if len(content) > MAX_IMPORT_MB * 1024 * 1024:
        raise InputError(f"That file is larger than {MAX_IMPORT_MB} MB, the limit for a conversation.")
    try:
        data = content.encode() if isinstance(content, str) else content
        if data.count(b"{") + data.count(b"[") > _MOST_BRACKETS:
            raise ValueError("too many parts")
        saved = _READER.validate_python(json.loads(data))
        if any((turn.state == "finished") != bool(turn.result) for turn in saved.turns):
            raise ValueError("only a finished turn has a result")
        conversation = Conversation(
            "", saved.title, saved.created.astimezone(UTC), saved.updated.astimezone(UTC)
        )
        turns = [replace(turn, asked=turn.asked.astimezone(UTC)) for turn in saved.turns]
    except (ValueError, OverflowError, RecursionError):
        raise InputError(
            "That file is damaged, or is not a conversation from this app. Choose one exported as JSON."
        ) from None
    if len(turns) > MAX_IMPORT_TURNS:
        raise InputError(f"That file has more than {MAX_IMPORT_TURNS:,} turns, the limit for a conversation.")
    return store.add(owner, conversation, turns)


def to_markdown(conversation: Conversation, turns: Sequence[Turn]) -> str:
    title, headings = _headings(conversation, turns)
    parts = [f"# {literal_markdown(title)}"]
    for heading, turn in zip(headings, turns, strict=True):
        answer = cited_markdown(turn.output, turn.sources)
        parts += [f"## {literal_markdown(heading)}", _one_level_down(answer)] if heading else [answer]
        if not turn.result:
            parts.append(f"*{literal_markdown(_note(turn))}*")
    return "\n\n".join(filter(None, parts)) + "\n"


def to_html(conversation: Conversation, turns: Sequence[Turn]) -> str:
    title, headings = _headings(conversation, turns)
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        f"<title>{escape(conversation.title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>\n"
        + "".join(map(_turn_html, count(1), headings, turns))
        + "</body></html>\n"
    )


def to_bibtex(conversation: Conversation, turns: Sequence[Turn]) -> str:
    entries = bibtex(source for turn in turns for source in turn.sources)
    return entries or "% This conversation cites no sources.\n"


FORMATS: dict[str, tuple[Callable[[Conversation, Sequence[Turn]], str | bytes], str]] = {
    "md": (to_markdown, "text/markdown"),
    "html": (to_html, "text/html"),
    "docx": (to_word, "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    "print.html": (to_print, "text/html"),
    "json": (to_json, "application/json"),
    "bib": (to_bibtex, "text/plain"),
}


def _headings(conversation: Conversation, turns: Sequence[Turn]) -> tuple[str, list[str]]:
    """The title, and each turn's heading. A first question that gave the title is written once, in full."""
    questions = [turn.question for turn in turns]
    if questions and as_title(questions[0]) == conversation.title:
        return questions[0], ["", *questions[1:]]
    return conversation.title, questions


def _one_level_down(markdown: str) -> str:
    """So that a report's headings rank below its question."""
    lines = markdown.split("\n")
    for token in MarkdownIt().parse(markdown) if "#" in markdown else ():
        if token.type == "heading_open" and token.map and token.markup in "#####":  # six is the lowest
            lines[token.map[0]] = lines[token.map[0]].replace("#", "##", 1)
    return "\n".join(lines)


def _note(turn: Turn) -> str:
    if turn.result:
        return STATUS_NOTES.get(turn.result["status"], "")
    return (
        f"Failed: {turn.error}" if turn.state == "failed" else "Unfinished: this question has no full answer."
    )


def _turn_html(number: int, heading: str, turn: Turn) -> str:
    parts = [f"<h2>{escape(heading)}</h2>"] if heading else []
    if steps := "".join(f"<li>{escape(line)}</li>" for line in map(step_line, turn.events) if line):
        parts.append(f"<details><summary>Steps</summary><ul>{steps}</ul></details>")
    parts.append(answer_html(turn.output, turn.sources, lambda n: f'<a href="#s{number}-{n}">[{n}]</a>'))
    if note := _note(turn):
        parts.append(f'<p class="note">{escape(note)}</p>')
    for source in turn.sources:
        label = link_html(source["url"], escape(source_label(source)))
        parts.append(
            f'<div class="source" id="s{number}-{source["n"]}">[{source["n"]}] {label}'
            f"<blockquote>{escape(source['quote'])}</blockquote></div>"
        )
    return "<section>" + "\n".join(parts) + "</section>\n"
