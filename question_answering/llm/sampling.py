"""Choosing the next token, among those that the reply's shape allows."""

import json

import numpy as np
from llguidance import LLMatcher, LLParserLimits, LLTokenizer, regex_to_lark
from numpy.typing import NDArray

from question_answering.asking import Lines, OneOf, Shape
from question_answering.errors import MalformedReply
from question_answering.llm.backend import Request

_LIMITS = LLParserLimits(initial_lexer_fuel=10_000_000, step_lexer_fuel=2_000_000)


def grammar_for(shape: Shape) -> str:
    if isinstance(shape, OneOf):
        options = " | ".join(json.dumps(option, ensure_ascii=False) for option in shape.options)
        return f"start: REPLY\nREPLY: {options}"
    if isinstance(shape, Lines) and shape.grammar:
        return shape.grammar
    if isinstance(shape, Lines):
        lines = [f"({pattern})" for pattern in shape.patterns]
        optional = lines[shape.required :]
        pattern = r"\n".join(lines[: shape.required]) + "".join(rf"(\n{line}" for line in optional)
        return f"start: /{regex_to_lark(pattern + ')?' * len(optional))}/"
    spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return LLMatcher.grammar_from_json_schema(dict(shape.schema), overrides=spacing)  # type: ignore[arg-type]


class Sampler:
    def __init__(self, request: Request, tokenizer: LLTokenizer, banned: list[int]) -> None:
        self._request = request
        self._banned = banned
        self._matcher = None
        self.confidence = 1.0
        if request.shape:
            self._matcher = LLMatcher(tokenizer, grammar_for(request.shape), log_level=0, limits=_LIMITS)
            self._check()

    @property
    def finished(self) -> bool:
        """The shape allows nothing more, so the model need not be asked."""
        return self._matcher is not None and self._matcher.is_stopped()

    @property
    def whole(self) -> bool:
        """The reply may end here."""
        return self._matcher is None or self._matcher.is_accepting()

    def forced(self) -> list[int]:
        """Tokens that must come next. They are read in one batch instead of being written one by one."""
        if self._matcher is None or self.finished:
            return []
        tokens = self._matcher.compute_ff_tokens()
        self._matcher.consume_tokens(tokens)
        return tokens

    def pick(self, logits: NDArray[np.float32]) -> int:
        allowed = np.ones(logits.size, bool)
        if self._matcher:
            mask = np.frombuffer(self._matcher.compute_bitmask(), np.uint8)
            allowed = np.unpackbits(mask, count=logits.size, bitorder="little").view(bool)
            self._check()
        allowed[self._banned] = False
        tokens = np.flatnonzero(allowed)
        scores = logits[tokens]
        odds = np.exp((scores - scores.max()) / (self._request.temperature or 1))
        odds /= odds.sum()
        index = self._draw(odds) if self._request.temperature else int(odds.argmax())
        self.confidence *= float(odds[index])
        if self._matcher:
            self._matcher.consume_token(int(tokens[index]))
        return int(tokens[index])

    def _draw(self, odds: NDArray[np.float32]) -> int:
        likely = np.flatnonzero(odds >= odds.max() * 1e-4)
        likely = likely[np.argsort(-odds[likely])]
        nucleus = likely[: np.searchsorted(np.cumsum(odds[likely]), self._request.top_p) + 1]
        weights = odds[nucleus].astype(float)
        return int(np.random.default_rng().choice(nucleus, p=weights / weights.sum()))

    def _check(self) -> None:
        if self._matcher and self._matcher.is_error():
            raise MalformedReply(f"The reply's shape cannot be enforced: {self._matcher.get_error()[:200]}")
