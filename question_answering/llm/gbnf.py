"""Shapes in the notations that model servers take: llama.cpp's grammar, and plain regular expressions."""

import os
import re
from collections.abc import Collection
from itertools import groupby

from question_answering.asking import Lines, OneOf

_PIECES = re.compile(r"\[\^?\]?(?:\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}|\(\?:|\\u[0-9a-fA-F]{4}|\\.|.", re.DOTALL)
_SHORTHANDS = {r"\d": "0-9", r"\w": "0-9A-Za-z_", r"\s": r" \t"}
_CLASS_ESCAPES = {"-": r"\x2D", "^": r"\x5E"}


def grammar(shape: OneOf | Lines) -> str:
    if isinstance(shape, OneOf):
        return f"root ::= {_tree(set(shape.options))}"
    return "root ::= " + "".join(map(_in_gbnf, _PIECES.findall(whole_pattern(shape))))


def whole_pattern(shape: Lines) -> str:
    lines = [f"({line_pattern(pattern)})" for pattern in shape.patterns]
    optional = lines[shape.required :]
    required = "\\n".join(lines[: shape.required])
    return required + "".join(f"(\\n{line}" for line in optional) + ")?" * len(optional)


def line_pattern(pattern: str) -> str:
    """The same line without shorthands, which llama.cpp lacks, and unable to run into the next line."""
    return "".join(map(_spelled_out, _PIECES.findall(pattern)))


def _spelled_out(piece: str) -> str:
    if piece == ".":
        return r"[^\n]"
    if piece == "(?:":
        return "("
    if piece.lower() in _SHORTHANDS:
        piece = f"[{'^' if piece.isupper() else ''}{piece.lower()}]"
    if not piece.startswith("["):
        return piece
    piece = re.sub(r"\\.", lambda escape: _in_class(escape[0]), piece)
    return "[^\\n" + piece[2:].replace("-", r"\x2D", piece.startswith("[^-")) if piece[1] == "^" else piece


def _in_class(escape: str) -> str:
    if escape[1] in "\\[]nrtux":
        return escape
    return _SHORTHANDS.get(escape) or _CLASS_ESCAPES.get(escape[1], escape[1])


def _in_gbnf(piece: str) -> str:
    if piece[0] in "[()|*+?" or (piece[0] == "{" and len(piece) > 1):
        return piece
    if piece[0] == "\\" and piece[1] in "nrtu":
        return f'"{piece}"'
    return _quoted(piece[-1])


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda char: f"\\x{ord(char[0]):02X}", text) + '"'


def _tree(options: Collection[str]) -> str:
    """Options share their prefixes, so that the server follows a few branches and not a thousand."""
    shared = os.path.commonprefix(list(options))  # noqa: RUF071 - these are not paths
    rests = sorted(option[len(shared) :] for option in options if option != shared)
    if not rests:
        return _quoted(shared)
    branches = " | ".join(_tree(list(group)) for _, group in groupby(rests, key=lambda rest: rest[0]))
    return f"{_quoted(shared) if shared else ''}({branches}){'?' if shared in options else ''}"
