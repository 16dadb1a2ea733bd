"""How the rest of the program asks a model for something, whatever the model is."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Role:
    """The fixed start of a prompt. It is cached on disk, so it never holds a user's text."""

    name: str
    instruction: str
    examples: tuple[tuple[str, str], ...] = ()  # (prompt, reply)
    private: bool = False  # the exception: a caller's own instruction, which stays off the disk


@dataclass(frozen=True, slots=True)
class OneOf:
    """The reply is exactly one of these. There may be a thousand: every span of the evidence, say."""

    options: tuple[str, ...]
    # Added to each option's log probability, by a model that can weigh whole options. Others ignore it.
    bias: tuple[float, ...] = ()

    def accepts(self, text: str) -> bool:
        return text in self.options


@dataclass(frozen=True, slots=True)
class Lines:
    """Line i matches `patterns[i]`; the reply may end after `required` lines.

    Keep to literals, classes, groups, `|` and repeats, which every grammar engine knows.
    """

    patterns: tuple[str, ...]
    required: int = 1
    grammar: str = ""  # in Lark: a narrower form of the same reply, for a decoder that can enforce one

    def accepts(self, text: str) -> bool:
        lines = text.split("\n")
        return self.required <= len(lines) <= len(self.patterns) and all(
            re.fullmatch(pattern, line) for pattern, line in zip(self.patterns, lines, strict=False)
        )


@dataclass(frozen=True, slots=True)
class Json:
    """The reply is a JSON object that is valid under the schema."""

    schema: Mapping[str, Any]

    def accepts(self, text: str) -> bool:
        import jsonschema  # slow to import, and most runs need no JSON

        try:
            jsonschema.validate(json.loads(text), self.schema)
        except (ValueError, jsonschema.ValidationError):
            return False
        return True


Shape = OneOf | Lines | Json


def as_turns(said: Iterable[tuple[bool, str]]) -> list[str]:
    """Turns that alternate user, model, user, from messages that may not. True marks the model's."""
    turns = [""]
    for by_model, text in said:
        if by_model == (len(turns) % 2 == 1):
            turns.append("")
        turns[-1] = f"{turns[-1]}\n{text}".strip("\n")
    return turns


def literal(text: str) -> str:
    """A pattern for exactly this text. Unlike `re.escape`, it escapes only what every engine allows."""
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    confidence: float | None = None  # the probability of the text, where the model tells it
    cut: bool = False  # ended by `max_tokens`


class Model(Protocol):
    """A model at work on one run: it counts usage, reports prompts and obeys Stop."""

    @property
    def context_tokens(self) -> int: ...

    @property
    def read_speed(self) -> float | None:
        """Prompt tokens a second, once measured."""

    @property
    def languages(self) -> tuple[str, ...] | None:
        """The languages it can write, where it is known to have only a few."""

    def ask(
        self,
        role: Role,
        prompt: str | Sequence[str],
        shape: Shape | None = None,
        *,
        max_tokens: int = 200,
        lead: str = "",
        on_text: Callable[[str], bool | None] | None = None,
    ) -> Reply:
        """Reply to `prompt`: one message, or turns that alternate user, model, user.

        The reply has the shape, or `MalformedReply` is raised. `lead` is put in the model's mouth and is
        not part of the reply. `on_text` sees free text as it comes, and ends it by returning True.
        """
