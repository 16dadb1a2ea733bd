import pytest

from question_answering.llm import download
from question_answering.llm.choosing import local_models
from question_answering.llm.ranker import fetch_ranker, load_ranker
from question_answering.settings import Settings
from tests.llm.loopback import serving


@pytest.fixture(scope="module")
def score():
    settings = Settings(hub_url=None, ranker=True)
    assert download.pull("ranker", settings) not in local_models(settings)
    return load_ranker(settings)


def test_scores_are_those_that_its_model_card_gives(score):
    query = "How many people live in Berlin?"
    counted = (
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers."
    )
    assert score(query, counted) == pytest.approx(8.607, abs=0.15)
    assert score(query, "Berlin is well known for its museums.") == pytest.approx(-4.320, abs=0.15)


@pytest.mark.parametrize("text", ["", "word " * 5000, "[SEP] \x00 한강 \ud83d"], ids=["empty", "long", "odd"])
def test_any_text_gets_a_score(score, text):
    assert -15 < score(text, text) < 15


def test_a_refused_download_costs_only_the_ranking(tmp_path, caplog):
    with serving(lambda request: request.send(403)) as hub:
        settings = Settings(hub_url=hub, models_dir=tmp_path, ranker=True)
        fetch_ranker(settings)
        assert load_ranker(settings) is None
    assert "refused ranker" in caplog.text


def test_nothing_is_fetched_by_a_question_or_when_it_is_off(tmp_path):
    asked = []
    with serving(lambda request: asked.append(request.path) or request.send(403)) as hub:
        fetch_ranker(Settings(hub_url=hub, models_dir=tmp_path, ranker=False))
        assert load_ranker(Settings(hub_url=hub, models_dir=tmp_path, ranker=True)) is None
    assert asked == []


def test_a_damaged_file_is_dropped_so_that_the_next_start_fetches_it(tmp_path):
    (path := tmp_path / "ranking" / "ranker.gguf").parent.mkdir()
    path.write_bytes(b"GGUF and then rubbish")
    assert load_ranker(Settings(models_dir=tmp_path, ranker=True)) is None
    assert not path.exists()
