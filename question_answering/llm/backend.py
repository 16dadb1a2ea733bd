"""What every kind of model must do: turn one request into one reply."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Protocol

from question_answering.asking import Role, Shape


@dataclass(frozen=True, slots=True)
class Request:
    role: Role
    turns: tuple[str, ...]  # user, model, ..., user
    shape: Shape | None = None
    max_tokens: int = 200
    lead: str = ""
    temperature: float = 0.0
    top_p: float = 1.0
    interrupted: Callable[[], bool] = lambda: False  # once true, the reply ends within a second

    def messages(self) -> list[dict[str, str]]:
        texts = [text for example in self.role.examples for text in example] + list(self.turns)
        system = [{"role": "system", "content": self.role.instruction}] if self.role.instruction else []
        return system + [
            {"role": "assistant" if index % 2 else "user", "content": text}
            for index, text in enumerate(texts)
        ]


@dataclass(slots=True)
class Tally:
    """Filled in while a reply streams, so that it is right however the reply ends."""

    tokens_read: int = 0
    tokens_reused: int = 0
    tokens_written: int = 0
    seconds_waited: float = (
        0.0  # for another run to let go of the model, or for a fixed prompt to be read once
    )
    confidence: float | None = None
    cut: bool = False
    prompt: str = ""  # exactly as sent


class Backend(Protocol):
    @property
    def context_tokens(self) -> int: ...

    @property
    def read_speed(self) -> float | None: ...

    @property
    def languages(self) -> tuple[str, ...] | None: ...

    def stream(self, request: Request, tally: Tally) -> Generator[str]:
        """The reply, piece by piece, without the lead. A shaped reply has its shape unless interrupted."""
