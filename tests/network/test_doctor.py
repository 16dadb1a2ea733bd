import pytest

from question_answering.doctor import PROBES, check_all, unreachable
from question_answering.messages import translate_finished
from question_answering.settings import Settings
from tests.conftest import CLOSED_PORT
from tests.services import ERROR_PAGE, KEY


@pytest.fixture
def checks(services, monkeypatch, tmp_path):
    monkeypatch.setenv("QA_MODELS_DIR", str(tmp_path))
    return lambda: {check.name: check for check in check_all(Settings())}


def test_a_working_set_up_passes(checks, monkeypatch, small_gguf):
    monkeypatch.setenv("QA_MODEL", str(small_gguf))
    found = checks()
    assert [name for name in ("model", "python sandbox", *PROBES) if not found[name].ok] == []
    assert KEY not in str(found)


def test_each_fault_is_named_and_the_other_checks_still_run(checks, services, monkeypatch):
    monkeypatch.delenv("QA_GOOGLE_API_KEY")
    services.replies["/wikipedia"] = ERROR_PAGE
    services.replies["/geocoding"] = {}
    found = checks()
    expected = {
        "model": (False, "No model"),
        "wikipedia": (False, "HTTP 503"),
        "weather": (False, "found nothing"),
        "google-search": (None, "QA_GOOGLE_API_KEY"),
        "arxiv": (True, "answered"),
    }
    for name, (ok, detail) in expected.items():
        assert found[name].ok is ok
        assert detail in found[name].detail


def test_the_quick_check_is_silent_when_all_is_well_and_spends_no_key(services):
    assert unreachable([*PROBES, "llm-math"], Settings()) == []
    assert len(services.seen) == len(PROBES)
    assert KEY not in str(services.seen)


def test_the_quick_check_names_each_fault_with_its_remedy_in_both_languages(services, monkeypatch):
    monkeypatch.delenv("QA_CONTACT")
    monkeypatch.setenv("QA_WEATHER_URL", CLOSED_PORT)
    services.replies["/ddg"] = ERROR_PAGE
    wikipedia, web, weather = faults = unreachable(
        ["wikipedia", "ddg-search", "arxiv", "weather"], Settings()
    )
    assert "HTTP 403" in wikipedia and "QA_CONTACT" in wikipedia
    assert "DuckDuckGo" in web and "switch it off" in web
    assert weather.startswith("Open-Meteo could not be reached (no connection). Check the internet")
    assert [fault for fault in faults if translate_finished(fault, "ko") == fault] == []
