"""Choosing a model, with no tab open."""

import json
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from question_answering.errors import ModelError
from question_answering.llm import loading
from question_answering.llm.catalog import CATALOG
from question_answering.settings import Settings
from question_answering.ui import service as module
from question_answering.ui.service import Service, short_name
from tests.page.script import scripted_model
from tests.service.helpers import until

OFFERED = "smollm2-1.7b"


@pytest.fixture
def folder(monkeypatch, tmp_path):
    def load_llm(name, **options):
        if not Path(name).exists() or Path(name).read_bytes() != b"GGUF":
            raise ModelError(f"{Path(name).name} cannot be loaded.")
        return scripted_model()

    for name in ("usual", "second", "third"):
        (tmp_path / f"{name}.gguf").write_bytes(b"GGUF")
    monkeypatch.setattr(loading, "load_llm", load_llm)
    for name, value in {"PERSONAL": 1, "MODELS_DIR": tmp_path, "MODEL": tmp_path / "usual.gguf"}.items():
        monkeypatch.setenv(f"QA_{name}", str(value))
    return tmp_path


@pytest.fixture
def restart(folder):
    def restart():
        stack.close()
        service = stack.enter_context(closing(Service(Settings())))
        service.start()
        return service

    with ExitStack() as stack:
        yield restart


@pytest.fixture
def arrival(monkeypatch):
    """A download goes on until this is set."""
    arrived = threading.Event()

    def pull(name, settings, on_progress):
        while True:
            ready = arrived.wait(0.01)
            on_progress(f"Downloading {name}", 0.5)
            if ready:
                CATALOG[name].path(settings).write_bytes(b"GGUF")
                return CATALOG[name].path(settings)

    monkeypatch.setattr(module, "pull", pull)
    return arrived


def in_use(service, choice=None):
    if choice:
        in_use(service)
        service.choose(str(choice))
    until(lambda: not (service.fetching or service.loading))
    return short_name(service.name)


@pytest.mark.parametrize("closed_early", [False, True])
def test_a_model_that_was_chosen_is_used_after_a_restart(restart, arrival, closed_early):
    service = restart()
    service.choose(OFFERED)
    until(lambda: service.progress)
    if closed_early:
        service = restart()
    arrival.set()
    assert in_use(service) == in_use(restart()) == OFFERED


def test_a_cancelled_download_ends_and_is_not_taken_up_again(restart, arrival):
    service = restart()
    service.choose(OFFERED)
    until(lambda: service.progress)
    service.cancel()
    until(lambda: "download" not in {thread.name for thread in threading.enumerate()})
    arrival.set()
    assert (in_use(service), service.failure, in_use(restart())) == ("usual", "", "usual")


def test_the_last_good_model_answers_in_place_of_a_broken_or_missing_one(restart, folder):
    (folder / "broken.gguf").write_bytes(b"junk")
    service = restart()
    assert in_use(service, folder / "second.gguf") == in_use(service, folder / "broken.gguf") == "second"
    assert "broken.gguf" in service.failure and service.model()

    assert (in_use(service, folder / "third.gguf"), service.failure) == ("third", "")
    (folder / "third.gguf").unlink()
    service = restart()
    assert in_use(service) == "second" and "third.gguf" in service.failure
    service.accept_failure()
    service = restart()
    assert (in_use(service), service.failure) == ("second", "")


def test_the_first_release_s_saved_model_is_used_and_the_setting_s_if_it_has_gone(restart, folder):
    Settings().data_dir.mkdir()
    saved = {"model": [Settings().model, str(folder / "second.gguf")], "context_tokens": [4096, 8192]}
    (Settings().data_dir / "preferences.json").write_text(json.dumps(saved))
    service = restart()
    assert (in_use(service), service.wanted.context_tokens) == ("second", 8192)
    (folder / "second.gguf").unlink()
    assert in_use(restart()) == "usual"
