import pytest

from question_answering.evidence.descriptions import asking_for, innermost
from question_answering.evidence.guessing import by_promise, guess
from question_answering.evidence.leads import leads
from question_answering.evidence.questions import parse
from question_answering.evidence.ranking import Evidence
from question_answering.evidence.source import Source
from question_answering.evidence.stretches import Chooser
from question_answering.evidence.topic import Topic

PORT = "Port Ansel is the main base of the Coastal Fleet. It was dredged in 1950."
FLEET = "The Coastal Fleet is a branch of the Norland Defence Service. It is led by Admiral Ida Moss."


def evidence_of(articles):
    evidence = Evidence()
    evidence.add([Source(title, "", text) for title, text in articles.items()])
    return evidence


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Port Ansel is the base of a branch of what service?", "Norland Defence Service"),
        ("When was Port Ansel dredged?", "1950"),
        ("Who leads the fleet that is based at Port Ansel?", "Admiral Ida Moss"),
    ],
)
def test_the_wording_points_to_the_answer_and_its_passage(question, answer):
    ranked = evidence_of({"Port Ansel": PORT, "Coastal Fleet": FLEET}).rank(question)
    shares = guess(parse(question), ranked)
    assert answer in [span.text for span in sorted(shares, key=shares.get)[-2:]]
    assert any(answer in entry.passage.text for entry in by_promise(ranked, shares)[:2])


def test_a_lead_also_looks_for_sources_that_name_the_best_one():
    question, evidence = "Which novel is set in Port Ansel?", evidence_of({"Port Ansel": PORT})
    assert "Port Ansel novel set" in leads(question, evidence.rank(question), evidence)


@pytest.mark.parametrize(
    ("question", "step"),
    [
        ("How big is the town where Ida Moss was born?", "What is the town where Ida Moss was born?"),
        (
            "Who governs the capital of the state that borders Norland?",
            "What is the state that borders Norland?",
        ),
        ("Where did Ida Moss's father study?", "Who is Ida Moss's father?"),
    ],
)
def test_the_innermost_description_is_asked_for_first(question, step):
    assert step in map(asking_for, innermost(question))


@pytest.mark.parametrize(
    "question", ["What is the capital of Norland?", "When was the city of Lyon founded?"]
)
def test_a_plain_question_has_no_inner_step(question):
    assert innermost(question) == []


def test_an_explanation_takes_the_run_that_explains_and_not_a_passing_mention():
    text = (
        "The Velda is a river in Norland.\n"
        "A museum in Orin shows paintings of boats, mills and floods.\n"
        "Floods come each spring because the snow melts at once. The frozen ground cannot soak it up."
    )
    passages = evidence_of({"Velda": text, "Orin": "Floods of tourists visit Orin."}).passages
    notes = Chooser(Topic("Why does the Velda flood?", "", passages), passages, None).excerpts(30)[0].passages
    assert [note.text.split()[1] for note in notes] == ["come", "frozen"]


FLOODS = {
    "Velda": "The Velda is a river in Norland that floods.\n"
    "In spring the snow melts at once. This is more water than the banks can hold."
}


def chosen(request, articles=FLOODS, gist="", ranker=None):
    passages = evidence_of(articles).passages
    return Chooser(Topic(request, gist, passages), passages, ranker).excerpts(30)


def test_the_gist_of_an_answer_finds_a_passage_that_shares_no_word_with_the_request():
    assert "river" in chosen("Why does the Velda flood?")[0].key.text
    gist = "Snow melts in spring, and the water tops the banks."
    assert "snow" in chosen("Why does the Velda flood?", gist=gist)[0].passages[0].text


def test_a_ranker_overrules_the_words_and_a_sentence_brings_the_one_it_points_back_to():
    notes = chosen("Why does the Velda flood?", ranker=lambda query, text: 8 * (": This" in text) - 1)
    assert [passage.text[:7] for passage in notes[0].passages] == ["In spri", "This is"]
    assert not notes[0].loose


def test_what_the_ranker_doubts_is_marked_and_what_it_rejects_is_left_out():
    assert chosen("Why does the Velda flood?", ranker=lambda query, text: -2)[0].loose
    assert chosen("Why does the Velda flood?", ranker=lambda query, text: -9) == []


@pytest.mark.parametrize(
    "text", ["Die Velda ist ein Fluss, der jedes Jahr steigt.", "Velda 강은 봄마다 넘친다."]
)
def test_the_ranker_is_not_asked_about_another_language(text):
    assert chosen("Explain the Velda", {"Velda": text}, ranker=lambda query, text: -9)
