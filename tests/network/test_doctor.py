import pytest

from question_answering.doctor import PROBES, check_all
from question_answering.settings import Settings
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
