"""How the rest of the program asks the small encoder models, any of which may be missing."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np


class Labels(NamedTuple):
    """How likely each is, for one message."""

    tasks: dict[str, float]
    languages: dict[str, float]


class Span(NamedTuple):
    text: str
    odds: float  # log odds against there being no answer


class Entailment(NamedTuple):
    follows: float
    contradicts: float


Embedder = Callable[[str], "np.ndarray"]  # a text's meaning, of length 1, in any language
Classifier = Callable[[str], Labels]
Ranker = Callable[[str, str], float]  # log odds that a passage answers a query, from about -11 to 11
Reader = Callable[[str, str], Span]  # the phrase of an English passage that answers a question
Checker = Callable[[str, str], Entailment]  # whether a claim follows from an English quote


class Judges(Protocol):
    def classifier(self) -> Classifier | None: ...

    def embedder(self) -> Embedder | None: ...

    def ranker(self, *, english: bool) -> Ranker | None: ...

    def reader(self) -> Reader | None: ...

    def checker(self) -> Checker | None: ...

    @property
    def lacking(self) -> bool:
        """One that is switched on was asked for, and is not there yet."""


class NoJudges:
    lacking = False

    def classifier(self) -> Classifier | None:
        return None

    def embedder(self) -> Embedder | None:
        return None

    def ranker(self, *, english: bool) -> Ranker | None:
        return None

    def reader(self) -> Reader | None:
        return None

    def checker(self) -> Checker | None:
        return None
