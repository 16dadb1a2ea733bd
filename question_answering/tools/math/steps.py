"""A problem that one expression cannot hold: the model sets it out in steps, and code does the sums."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from question_answering.asking import Model, OneOf
from question_answering.prompts.tools import COUNTED, SOLVER
from question_answering.run import current_run
from question_answering.tools.math.calculator import Value
from question_answering.tools.math.working import Sum, Working, leaves_out

MAX_TOKENS = 320
MAX_CORRECTIONS = 8
SECONDS_TO_RETRY = 30
# Decoding is greedy, so a different opening is what makes another attempt differ.
_OPENINGS = ("", "First,", "We know that")
_ANSWER = re.compile(r"(?:answer is|####):?(.*\d.*)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Attempt:
    value: Value
    sums: list[Sum]
    doubts: int


def in_steps(model: Model, problem: str, formula: Sum | None) -> Attempt | None:
    """Work the problem, and again while the result looks doubtful and nothing else has reached it."""
    is_count = cache(lambda: model.ask(COUNTED, problem, OneOf(("count", "amount"))).text == "count")
    attempts: list[Attempt] = []
    for opening in _OPENINGS:
        if attempts and current_run().seconds_left < SECONDS_TO_RETRY:
            break
        if attempt := _attempt(model, problem, opening, is_count):
            confirmed = any(other and attempt.value == other.value for other in (formula, *attempts))
            if not attempt.doubts or confirmed:
                return attempt
            attempts.append(attempt)
    return min(attempts, key=lambda attempt: attempt.doubts, default=None)


def _attempt(model: Model, problem: str, opening: str, is_count: Callable[[], bool]) -> Attempt | None:
    draft = _Draft(opening)
    for _ in range(MAX_CORRECTIONS + 1):
        current_run().check()
        reply = model.ask(SOLVER, problem, max_tokens=MAX_TOKENS, lead=draft.resume(), on_text=draft.add)
        if not reply.cut:
            draft.add("\n")
        if not draft.corrected:
            break
    working = draft.working
    if (value := working.backing(draft.stated, is_count)) is None:
        return None
    is_odd = value < 0 or (value != int(value) and is_count())
    return Attempt(
        value, working.sums, 2 * is_odd + working.rounded_answer + leaves_out(working.sums, problem)
    )


class _Draft:
    """The model's text as it arrives. It is interrupted only at a wrong sum, and at its answer."""

    def __init__(self, opening: str) -> None:
        self.text = opening
        self.checked = 0
        self.working = Working()
        self.corrected = False
        self.stated = ""

    def resume(self) -> str:
        self.corrected = False
        return self.text

    def add(self, piece: str) -> bool:
        if not (self.corrected or self.stated):
            self.text += piece
        while not (self.corrected or self.stated) and (end := self.text.find("\n", self.checked)) >= 0:
            line = self.text[self.checked : end]
            if (mended := self.working.check(line)) is not None:
                self.text, self.corrected = self.text[: self.checked] + mended, True
            else:
                self.checked = end + 1
                if answer := _ANSWER.search(line):
                    self.stated = answer[1].rpartition("=")[2]
        return self.corrected or bool(self.stated)
