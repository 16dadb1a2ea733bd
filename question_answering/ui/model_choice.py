"""Which model the one person chose, and which ones have loaded before. A host's page saves neither."""

from contextlib import suppress
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from question_answering.settings import Settings
from question_answering.ui import saved


class Wanted(NamedTuple):
    name: str | None  # None: the default
    context_tokens: Annotated[int, Field(ge=1024)] | None


class ModelChoice(BaseModel):
    model: str | None
    context_tokens: int = Field(ge=1024)
    downloading: str | None = None  # chosen, and not loaded yet
    worked: list[Wanted] = []  # newest first

    def wanted(self, settings: Settings) -> Wanted:
        changed = self.context_tokens != settings.context_tokens
        return Wanted(self.model, self.context_tokens if changed else None)


def read_choice(settings: Settings) -> ModelChoice:
    usual = {"model": settings.model, "context_tokens": settings.context_tokens}
    chosen = saved.in_force(saved.read_own(settings), _behind(settings)) if settings.personal else {}
    with suppress(ValidationError):
        return ModelChoice.model_validate(usual | chosen)
    return ModelChoice.model_validate(usual)


def save_choice(settings: Settings, **changes: object) -> None:
    if settings.personal:
        behind = _behind(settings)
        saved.save_own(settings, {name: [behind[name], value] for name, value in changes.items()})


def _behind(settings: Settings) -> dict[str, object]:
    """The setting whose change makes each field lapse."""
    return {
        **dict.fromkeys(ModelChoice.model_fields, settings.model),
        "context_tokens": settings.context_tokens,
    }
