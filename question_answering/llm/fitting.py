"""Making a request fit a model's context."""

from collections.abc import Callable
from dataclasses import replace

from question_answering.errors import InputError
from question_answering.llm.backend import Request


def fit(request: Request, context_tokens: int, count: Callable[[Request], int]) -> Request:
    """Shed the oldest turns, then the examples, then the middle of the last message."""
    room = context_tokens - min(request.max_tokens, context_tokens // 3)
    while (size := count(request)) > room:
        role, turns = request.role, request.turns
        if len(turns) > 1:
            request = replace(request, turns=turns[2:])
        elif role.examples and count(replace(request, turns=("",))) > room // 2:
            request = replace(request, role=replace(role, examples=role.examples[: len(role.examples) // 2]))
        elif len(turns[0]) > 16:
            half = int(len(turns[0]) * min(room / size, 0.9)) // 2 - 2
            request = replace(request, turns=(f"{turns[0][:half]} … {turns[0][-max(half, 1) :]}",))
        else:
            raise InputError("The instructions alone fill the model's context. Raise QA_CONTEXT_TOKENS.")
    return request
