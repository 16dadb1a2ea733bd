"""Any LangChain model, put to work on one run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from question_answering.asking import OneOf, Reply, Role, Shape
from question_answering.events import PromptSent
from question_answering.llm.backend import Backend, Request, Tally
from question_answering.run import Run


def backend_of(llm: Any) -> Backend:
    if hasattr(llm, "backend"):
        return llm.backend
    from question_answering.llm.servers import backend_for

    return backend_for(llm)


def bind(llm: Any, run: Run) -> "BoundModel":
    return BoundModel(backend_of(llm), run)


@dataclass(frozen=True, slots=True)
class BoundModel:
    backend: Backend
    run: Run
    by_role: Mapping[str, Backend] = field(default_factory=dict)  # other models that take some roles

    @property
    def context_tokens(self) -> int:
        return self.backend.context_tokens

    @property
    def read_speed(self) -> float | None:
        return self.backend.read_speed

    @property
    def languages(self) -> tuple[str, ...] | None:
        return self.backend.languages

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
        run, options, tally = self.run, self.run.options, Tally()
        run.check()
        if isinstance(shape, OneOf) and len(shape.options) == 1:
            return Reply(shape.options[0], 1.0)
        request = Request(
            role,
            (prompt,) if isinstance(prompt, str) else tuple(prompt),
            shape,
            max_tokens,
            lead,
            temperature=0.0 if shape else options.temperature,
            top_p=options.top_p,
            interrupted=lambda: options.stop.is_set() or run.seconds_left + tally.seconds_waited <= 0,
        )
        text = ""
        try:
            with closing(self.by_role.get(role.name, self.backend).stream(request, tally)) as pieces:
                for piece in pieces:
                    text += piece
                    if on_text and on_text(piece):
                        break
        finally:
            run.deadline += tally.seconds_waited
            run.usage["tokens_read"] += tally.tokens_read
            run.usage["tokens_reused"] += tally.tokens_reused
            run.usage["tokens_written"] += tally.tokens_written
            run.emit(PromptSent(role.name, tally.prompt, text))
        run.check()
        return Reply(text, tally.confidence, tally.cut)
