"""Making a request fit a model's context."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from question_answering.errors import InputError
from question_answering.llm.backend import Request


def fit(request: Request, context_tokens: int, count: Callable[[Request], int]) -> Request:
    """Shed examples that take over half of it, then the oldest turns, then the middle of the last message."""
    room = context_tokens - min(request.max_tokens, context_tokens // 3)
    while (size := count(request)) > room:
        role, turns = request.role, request.turns
        if role.examples and count(replace(request, turns=("",))) > room // 2:
            request = replace(request, role=replace(role, examples=role.examples[: len(role.examples) // 2]))
        elif len(turns) > 1:
            request = _newest_turns(request, room, count)
        elif len(turns[0]) > 16:
            half = int(len(turns[0]) * min(room / size, 0.9)) // 2 - 2
            request = replace(request, turns=(f"{turns[0][:half]} … {turns[0][-max(half, 1) :]}",))
        else:
            raise InputError("The instructions alone fill the model's context. Raise QA_CONTEXT_TOKENS.")
    return request


def _newest_turns(request: Request, room: int, count: Callable[[Request], int]) -> Request:
    """Found by halving: a chat client may send thousands of turns, and each count tokenises them all."""

    def without(exchanges: int) -> Request:
        return replace(request, turns=request.turns[2 * exchanges :])

    most = len(request.turns) // 2
    return without(bisect_left(range(most), True, lo=1, key=lambda shed: count(without(shed)) <= room))
