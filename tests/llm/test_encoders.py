import shutil
import subprocess
import sys

import onnx
import pytest

from question_answering.llm.catalog import ENCODERS
from question_answering.llm.choosing import local_models
from question_answering.llm.judges import LocalJudges, fetch_encoders
from question_answering.settings import Settings
from tests.llm.loopback import serving

QUERY = "How many people live in Berlin?"
COUNTED = (
    "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers."
)
MUSEUMS = "Berlin is well known for its museums."


def test_the_rankers_scores_are_those_of_its_model_card(judges):
    score = judges.ranker(english=True)
    assert (score(QUERY, COUNTED), score(QUERY, MUSEUMS)) == pytest.approx((8.607, -4.320), abs=0.15)
    assert not {path.stem for path in local_models(judges.settings)} & ENCODERS.keys()


def test_meaning_is_found_across_languages(judges):
    score, embed = judges.ranker(english=False), judges.embedder()
    assert score("베를린 인구는?", COUNTED) > 0 > score("베를린 인구는?", MUSEUMS)
    assert (
        embed("the cat sleeps") @ embed("고양이가 잔다")
        > 0.8
        > 0.3
        > embed("the cat sleeps") @ embed("tax law")
    )


def test_the_reader_finds_the_phrase_or_says_that_there_is_none(judges):
    found = judges.reader()(QUERY, COUNTED)
    assert (
        found.text == "3,520,031" and found.odds > 0 > judges.reader()("Who is Berlin's mayor?", COUNTED).odds
    )


def test_the_checker_tells_a_paraphrase_from_a_reversal(judges):
    check, quote = judges.checker(), "Swimmers should avoid the north beach."
    assert check(quote, "Swimmers ought to stay away from the north beach.").follows > 0.5
    assert check(quote, "Swimmers should use the north beach.").contradicts > 0.5
    assert check("Fanta is owned by Coca-Cola.", "Fanta is not a PepsiCo product.").follows > 0.5


def test_the_checker_joins_sentences_that_stand_far_apart(judges):
    quote = f"The bridge was designed by Ines Moreau. {'It is long and grey. ' * 30}She was born in Lyon."
    assert judges.checker()(quote, "The bridge's designer was born in Lyon.").follows > 0.5
    assert judges.checker()(quote, "The bridge's designer was born in Oslo.").follows < 0.1


def test_the_adapter_leaves_the_embedder_as_it_was(judges):
    before = judges.embedder()(QUERY)
    judges.classifier()(QUERY)
    assert judges.embedder()(QUERY) @ before == pytest.approx(1, abs=1e-5)


def test_no_pair_of_weights_can_overflow_a_processor_without_vnni(judges):
    graph = onnx.load(ENCODERS["ranker"].path(judges.settings) / "graph.onnx").graph
    matrices = [onnx.numpy_helper.to_array(t) for t in graph.initializer if t.data_type == t.INT8]
    assert max(255 * abs(m[::2].astype(int) + m[1::2]).max() for m in matrices) < 2**15


def test_telemetry_is_off_before_the_runtime_is_imported():
    script = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "0"
sys.addaudithook(lambda e, a: e == "import" and a[0] == "onnxruntime" and print(os.environ["ORT_DISABLE_TELEMETRY"]))
import question_answering.llm.encoder
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1"]


@pytest.mark.parametrize(
    ("message", "task", "language"),
    [
        ("who composed the four seasons", "fact", "en"),
        ("tidy this up: me and Ola has decided to sell the shop", "edit", "en"),
        (
            "Check the facts in this: The Nile flows through Kenya, and Cairo was founded in 1200.",
            "check",
            "en",
        ),
        ("무지개는 왜 생겨?", "explain", "ko"),
        ("¿Por qué el mar es salado?", "explain", "es"),
    ],
)
def test_the_adapter_tells_a_messages_task_and_whether_it_is_english(judges, message, task, language):
    labels = judges.classifier()(message)
    assert labels.tasks[task] > 0.5 and (labels.languages["en"] > 0.2) == (language == "en")


@pytest.mark.parametrize(
    "text", ["", "word " * 5000, "[SEP] </s> \x00 한강 \ud83d"], ids=["empty", "long", "odd"]
)
def test_any_text_is_judged(judges, text):
    assert all(-15 < judges.ranker(english=english)(text, text) < 15 for english in (True, False))
    assert 0 <= judges.checker()(text, text).follows <= 1
    assert sum(judges.classifier()(text).tasks.values()) == pytest.approx(1, abs=1e-3)
    assert len(judges.reader()(text, text).text) <= len(text)


def test_a_refused_download_is_done_without_and_noticed(tmp_path, caplog):
    with serving(lambda request: request.send(403)) as hub:
        judges = LocalJudges(Settings(hub_url=hub, models_dir=tmp_path, encoders=True))
        fetch_encoders(judges.settings)
    assert judges.ranker(english=True) is None and judges.lacking
    assert "refused ranker" in caplog.text


def test_nothing_is_fetched_by_a_question_or_when_it_is_off(tmp_path):
    asked = []
    with serving(lambda request: asked.append(request.path) or request.send(403)) as hub:
        fetch_encoders(Settings(hub_url=hub, models_dir=tmp_path, encoders=False))
        assert LocalJudges(Settings(hub_url=hub, models_dir=tmp_path, encoders=True)).reader() is None
        assert asked == []
        fetch_encoders(Settings(hub_url=hub, models_dir=tmp_path, encoders=True, ranker=False))
    assert asked and not any("marco" in path for path in asked)


@pytest.mark.parametrize("name", ["graph.onnx", "graph.weights", "words.npy", "ends.npz", "vocabulary.gguf"])
def test_a_damaged_encoder_is_dropped_so_that_the_next_start_fetches_it(judges, tmp_path, name):
    settings = Settings(models_dir=tmp_path, encoders=True)
    folder = shutil.copytree(ENCODERS["ranker"].path(judges.settings), ENCODERS["ranker"].path(settings))
    (folder / name).write_bytes((folder / name).read_bytes()[:5000])
    assert LocalJudges(settings).ranker(english=True) is None
    assert not folder.exists()


def test_without_the_runtime_the_encoders_are_kept_and_done_without(tmp_path, monkeypatch, caplog):
    settings = Settings(models_dir=tmp_path, encoders=True)
    (folder := ENCODERS["reader"].path(settings)).mkdir(parents=True)
    monkeypatch.setitem(sys.modules, "question_answering.llm.encoder", None)
    assert LocalJudges(settings).reader() is None
    assert folder.exists() and "ONNX Runtime does not load" in caplog.text
