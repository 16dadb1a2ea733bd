import pytest
import streamlit as st

from question_answering import doctor
from question_answering.llm import loading
from tests.page.script import scripted_model
from tests.services import serving


@pytest.fixture
def services(monkeypatch):
    with serving() as services:
        for name in ("QA_WIKIPEDIA_URL", "QA_DDG_URL", "QA_CONTACT"):
            monkeypatch.setenv(name, services.environment()[name])
        yield services


@pytest.fixture
def scripted(monkeypatch):
    model = scripted_model()
    monkeypatch.setattr(loading, "load_llm", lambda *args, **kwargs: model)
    monkeypatch.setenv("QA_MODEL", "scripted.gguf")
    return model


@pytest.fixture(autouse=True)
def service_check(monkeypatch):
    """Off, until a test calls this."""
    real = doctor.unreachable
    monkeypatch.setattr(doctor, "unreachable", lambda tools, settings: [])
    return lambda: monkeypatch.setattr(doctor, "unreachable", real)


@pytest.fixture(autouse=True)
def closing_the_runner():
    yield
    st.cache_resource.clear()
