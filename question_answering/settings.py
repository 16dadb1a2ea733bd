"""Every setting, read from QA_* variables. Streamlit turns top-level secrets into variables too."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_data_path
from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from question_answering.errors import InputError

_ROOT = Path(__file__).resolve().parent.parent
CHECKOUT = _ROOT if (_ROOT / "pyproject.toml").exists() else None  # None: installed by pip
_USER_DATA = user_data_path("question-answering", appauthor=False)
Names = Annotated[tuple[str, ...], NoDecode]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="QA_", frozen=True)

    # The model
    model: str | None = None
    model_api_key: SecretStr | None = None
    role_models: dict[str, str] = {}
    models_dir: Path = (CHECKOUT or _USER_DATA) / "models"
    encoders: bool = True
    ranker: bool = True
    hub_url: str | None = None
    context_tokens: int = Field(default=4096, ge=1024)
    threads: PositiveInt | None = None
    gpu_layers: int = -1
    prompt_cache_mb: int = Field(default=400, ge=0)

    # Research
    strategy: str = "zero-shot-react"
    tools: Names = ("wikipedia", "ddg-search", "llm-math")
    max_steps: PositiveInt = 8
    max_seconds: PositiveFloat = 120
    max_question_chars: PositiveInt = 4000
    thorough: bool = False

    # Storage
    data_dir: Path = _USER_DATA
    database_url: SecretStr | None = None
    documents: Path | None = None
    max_file_mb: PositiveInt = 200
    encoding: str | None = None
    zim_path: Path | None = None

    # Who uses the app. Only our own launcher, on loopback, sets `personal`.
    personal: bool = False
    passcode: SecretStr | None = None
    api_key: SecretStr | None = None
    parallel_runs: PositiveInt | None = None
    max_queue: PositiveInt = 40
    questions_per_minute: PositiveInt = 6
    upload_quota_mb: PositiveInt = 50
    total_upload_quota_mb: PositiveInt = 2000
    history_quota_mb: PositiveInt = 50
    total_history_quota_mb: PositiveInt = 2000
    upload_expiry_hours: PositiveFloat = 24

    # Services
    contact: str | None = None
    wikipedia_url: str = "https://{language}.wikipedia.org/w/api.php"
    ddg_url: str | None = None
    ddg_backends: Names = ("duckduckgo", "yahoo", "startpage")
    news_url: str | None = None
    youtube_url: str | None = None
    google_url: str = "https://google.serper.dev/search"
    google_api_key: SecretStr | None = None
    searxng_url: str | None = None
    arxiv_url: str = "https://export.arxiv.org/api/query"
    wolfram_url: str = "https://api.wolframalpha.com/v2/query"
    wolfram_app_id: SecretStr | None = None
    weather_url: str = "https://api.open-meteo.com/v1/forecast"
    geocoding_url: str = "https://geocoding-api.open-meteo.com/v1/search"
    mcp_servers: dict[str, dict[str, Any]] = {}

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, values: dict[str, Any]) -> dict[str, Any]:
        """As a path, a blank would be the current folder, which QA_DOCUMENTS would show to every visitor."""
        return {name: value for name, value in values.items() if value != "" or name == "tools"}

    @field_validator("models_dir", "data_dir", "documents", "zim_path")
    @classmethod
    def _expand_home(cls, path: Path | None) -> Path | None:
        """No shell has done so for a secret, or for an MCP client's configuration."""
        return path and Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib raises on an unknown user

    @field_validator("tools", "ddg_backends", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        return tuple(value.replace(",", " ").split()) if isinstance(value, str) else value


def extra_advice(extra: str) -> str:
    """How to install an optional extra into the environment that is running."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    target = f'-e "{CHECKOUT}[{extra}]"' if CHECKOUT else f'"question-answering[{extra}]"'
    return f"Install its extra: {python} -m pip install {target}"


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"The setting QA_{str(first['loc'][0]).upper()} is wrong: {first['msg']}.") from None
    except SettingsError as error:
        raise InputError(f"A QA_* setting that takes JSON is not valid JSON: {error}.") from None
