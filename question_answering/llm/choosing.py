"""Which model suits this machine, which ones are here, and what a first start downloads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from question_answering.errors import ModelError
from question_answering.llm.catalog import CATALOG, ENTRIES, GB, MB, Entry
from question_answering.llm.download import OnProgress, Unavailable, pull
from question_answering.llm.machine import check_engine, system_language, usable_cores, usable_memory
from question_answering.settings import Settings

PROGRAM_MEMORY = 600 * MB  # Python, the page and llama.cpp's working buffers
ENCODER_MEMORY = 600 * MB  # 430 of their own, and the part of their mapped files that is in use
TEST_MODEL = ENTRIES[-1]  # the tests leave it in the folder, which must not make it anyone's default

BROWSER_LANGUAGES: set[str] = set()  # of the one person who uses this page

Fit = Literal["fits", "slow", "too_large"]


@dataclass(frozen=True, slots=True)
class FirstModel:
    path: Path
    notice: str | None  # names the downgrade, if there was one


def local_models(settings: Settings) -> list[Path]:
    """Every GGUF file in the models folder, by name."""
    files = settings.models_dir.glob("[!.]*")
    return sorted(path for path in files if path.suffix.lower() == ".gguf" and path.is_file())


def context_size(settings: Settings) -> int:
    """For a model in this process. Its cache can outweigh it, so a small machine gets a shorter context."""
    if "context_tokens" not in settings.model_fields_set and usable_memory() < 4 * GB:
        return 2048
    return settings.context_tokens


def memory_needed(entry: Entry, settings: Settings) -> int:
    beside = PROGRAM_MEMORY + ENCODER_MEMORY * settings.encoders
    return entry.size + entry.cache_per_token * context_size(settings) + beside


def fit(entry: Entry, settings: Settings) -> Fit:
    if memory_needed(entry, settings) > usable_memory():
        return "too_large"
    return "slow" if usable_cores() < entry.min_cores or usable_memory() < entry.min_memory else "fits"


def suitable(settings: Settings) -> list[Entry]:
    """The catalog's models that fit, best first. Where none does, the smallest is worth a try."""
    return [entry for entry in ENTRIES if fit(entry, settings) == "fits"] or [ENTRIES[-1]]


def recommended(settings: Settings) -> Entry:
    return suitable(settings)[0]


def better_model(settings: Settings) -> Entry | None:
    """The recommended model, for as long as the default is a lesser one from the catalog."""
    best, default = recommended(settings), default_model(settings)
    if default is None or best.path(settings).is_file():
        return None
    lesser = [entry.name for entry in ENTRIES[ENTRIES.index(best) + 1 :]]
    return best if Path(default).name.removesuffix(".gguf") in lesser else None


def default_model(settings: Settings) -> str | None:
    """What `load_llm()` would load, or None if it would have to download a model first."""
    if settings.model:
        return settings.model
    present = [entry for entry in ENTRIES if entry.path(settings).is_file() and entry is not TEST_MODEL]
    fitting = [entry for entry in present if fit(entry, settings) != "too_large"]
    candidates = [entry.path(settings) for entry in fitting[:1] or present[-1:]]
    candidates += [path for path in local_models(settings) if path.stem not in CATALOG]
    # All we know of a user's own file is its size: take the largest that fits, or else the smallest.
    candidates.sort(key=lambda path: path.stat().st_size, reverse=True)
    roomy = [path for path in candidates if path.stat().st_size + PROGRAM_MEMORY <= usable_memory()]
    return str((roomy or candidates[::-1])[0]) if candidates else None


def _lacks_users_korean(entry: Entry) -> bool:
    return "ko" in {system_language(), *BROWSER_LANGUAGES} and "ko" not in (entry.languages or ["ko"])


def download_first_model(settings: Settings, on_progress: OnProgress | None = None) -> FirstModel:
    """The best model that can be had. A refusal moves on to the next; a dropped connection does not."""
    check_engine()
    entries = suitable(settings)
    refusals: list[str] = []

    def notice(entry: Entry) -> str | None:
        if not refusals:
            return None
        return (
            f"Using {entry.name} ({entry.summary}) in place of the better {entries[0].name}. {refusals[0]} "
            f"To try it again: question-answering models pull {entries[0].name}"
        )

    def report(text: str, fraction: float) -> None:
        if on_progress:
            on_progress(f"{text}, as {entries[0].name} cannot be had" if refusals else text, fraction)

    untried = list(entries)
    while untried:
        untried.remove(entry := min(untried, key=_lacks_users_korean))  # a browser may have come meanwhile
        try:
            return FirstModel(pull(entry.name, settings, report), notice(entry))
        except Unavailable as error:
            refusals.append(str(error))
        except ModelError as error:
            if not TEST_MODEL.path(settings).is_file():
                raise
            refusals.append(str(error))
            return FirstModel(TEST_MODEL.path(settings), notice(TEST_MODEL))
    raise ModelError(
        f"No model could be downloaded. {refusals[0]} Or put any .gguf chat model into {settings.models_dir}."
    )
