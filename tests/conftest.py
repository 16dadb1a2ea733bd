"""Every test gets its own data folder, and services that point at a closed loopback port."""

import os
from pathlib import Path

import pytest

CLOSED_PORT = "http://127.0.0.1:9"
SERVICES = ["WIKIPEDIA", "DDG", "NEWS", "YOUTUBE", "GOOGLE", "ARXIV", "WOLFRAM", "WEATHER", "GEOCODING"]
KEPT = {"QA_BUILD_FROM_SOURCE", "QA_MODELS_DIR", "QA_TEST_DATA", "QA_THREADS"}


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    for name in os.environ:
        if name.startswith(("QA_", "LANGSMITH_", "LANGCHAIN_")) and name not in KEPT:
            monkeypatch.delenv(name)
    monkeypatch.setenv("QA_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("QA_HUB_URL", CLOSED_PORT)
    monkeypatch.setenv("QA_ENCODERS", "false")  # or results would depend on what has been downloaded
    for service in SERVICES:
        monkeypatch.setenv(f"QA_{service}_URL", CLOSED_PORT)


@pytest.fixture(scope="session")
def small_gguf():
    """A real chat model, downloaded once."""
    from question_answering.llm.download import pull
    from question_answering.settings import Settings

    return pull("smollm2-135m", Settings(hub_url=None))


@pytest.fixture(scope="session")
def judges():
    """The real encoders, downloaded once."""
    from question_answering.llm.catalog import ENCODERS
    from question_answering.llm.download import pull
    from question_answering.llm.judges import LocalJudges
    from question_answering.settings import Settings

    settings = Settings(hub_url=None, encoders=True)
    for name in ENCODERS:
        pull(name, settings)
    return LocalJudges(settings)


@pytest.fixture
def with_encoders(judges, isolated, monkeypatch):
    monkeypatch.setenv("QA_ENCODERS", "true")


@pytest.fixture(scope="session")
def public_files():
    """Real pages and documents, which are not ours to ship."""
    folder = Path(os.environ.get("QA_TEST_DATA", "")) / "files"
    if not folder.is_dir():
        pytest.skip("set QA_TEST_DATA to the public data folder (see docs/benchmarks.md)")
    return folder
