"""From a request to the tokens that the model reads, through the file's own chat template."""

import re
from dataclasses import dataclass, replace
from typing import Any

from jinja2 import TemplateError
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from question_answering.errors import ModelError
from question_answering.llm.backend import Request
from question_answering.llm.weights import Weights

_BREAK = "\u200b"  # invisible, and in no special token


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    tokens: list[int]
    fixed: int  # this many tokens are the role's own and hold no user's text


def shared_length(first: list[int], second: list[int]) -> int:
    pairs = zip(first, second, strict=False)
    return next((index for index, (a, b) in enumerate(pairs) if a != b), min(len(first), len(second)))


class ChatTemplate:
    def __init__(self, weights: Weights, source: str) -> None:
        self._weights = weights
        self._special = frozenset(weights.special.values())
        self._lengths = sorted({len(text) for text in self._special})
        self._openers = re.compile("|".join({re.escape(text[0]) for text in self._special}))
        try:
            self._format = Jinja2ChatFormatter(
                source, weights.text_of(weights.end), weights.text_of(weights.start)
            )
        except TemplateError as error:
            raise ModelError(
                f"The chat template of {weights.name} is broken ({error}). Use another file."
            ) from None

    def prompt(self, request: Request) -> Prompt:
        text = self.render(request)
        tokens = self._weights.tokenize(text)
        if request.role.private:
            return Prompt(text, tokens, 0)
        one, other = (
            self._weights.tokenize(self.render(replace(request, turns=(t,), lead=""))) for t in "a1"
        )
        return Prompt(
            text, tokens, min(shared_length(one, other), shared_length(one, tokens), len(tokens) - 1)
        )

    def render(self, request: Request) -> str:
        messages = [
            {**message, "content": self._defuse(message["content"])} for message in request.messages()
        ]
        try:
            text = self._apply(messages)
        except ValueError:
            # Some templates refuse a system message.
            first, second, *rest = messages
            text = self._apply(
                [{"role": "user", "content": f"{first['content']}\n\n{second['content']}"}, *rest]
            )
        if text.rstrip().endswith("<think>"):
            text += "</think>\n\n"
        return text + self._defuse(request.lead)

    def _apply(self, messages: Any) -> str:
        return self._format(messages=messages, enable_thinking=False).prompt

    def _defuse(self, text: str) -> str:
        """Break up whatever spells a special token, so that it is read as text."""

        def mark(match: re.Match[str]) -> str:
            at = match.start()
            special = any(text[at : at + length] in self._special for length in self._lengths)
            return match[0] + _BREAK if special else match[0]

        return self._openers.sub(mark, text)
