from dataclasses import replace

import pytest

from question_answering.llm.bound import bind
from question_answering.run import Run, running
from question_answering.settings import Settings
from question_answering.tools import arxiv_api, http, http_manners
from question_answering.tools.registry import load_tools
from tests.services import serving


@pytest.fixture
def services(monkeypatch):
    """Every service on loopback, with the polite waits made short."""
    http_manners.forget_replies()
    monkeypatch.setattr(http_manners, "_gates", {})
    monkeypatch.setattr(http, "FIRST_BACKOFF", 0.01)
    monkeypatch.setattr(arxiv_api, "ARXIV", replace(arxiv_api.ARXIV, rate=(1, 0.01)))
    with serving() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def use():
    def use(name, given, *, model=None, **details):
        """`given` is the tool's first argument, or all of them by name."""
        run = Run(**{"question": given if isinstance(given, str) else "", **details})
        if model:
            run.bound_model = bind(model, run)
        with running(run):
            return load_tools([name], Settings())[0].invoke(given)

    return use
