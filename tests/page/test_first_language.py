from question_answering.ui import readiness
from tests.page.test_app import Page


def test_only_the_owners_browser_sways_the_first_model(scripted, monkeypatch):
    monkeypatch.setattr(readiness, "BROWSER_LANGUAGES", noted := set())
    monkeypatch.setattr(readiness, "language", lambda: "ko")
    Page()
    assert noted == set()
    monkeypatch.setenv("QA_PERSONAL", "1")
    Page()
    assert noted == {"ko"}
