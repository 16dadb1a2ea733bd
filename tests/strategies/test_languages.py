import pytest

from question_answering.errors import ToolError
from question_answering.evidence.source import Findings, Source
from tests.scripted import ScriptedModel, finishes
from tests.strategies.library import Library, ask, searcher

RIVER = {"한강": "한강의 발원지는 강원도 태백의 검룡소이다."}
WHERE = "한강의 발원지는 어디야?"


def test_what_the_questions_own_language_answers_is_neither_translated_nor_rewritten(with_encoders):
    result = ask(WHERE, {"spotter": "검룡소"}, tools=[Library(articles=RIVER)])
    assert result["output"] == "한강의 발원지는 강원도 태백의 **검룡소**이다. [1]"
    assert [request.role.name for request in result["llm"].requests] == ["spotter"]


def test_a_spotted_answer_that_the_text_lacks_is_not_given(with_encoders):
    result = ask(WHERE, {"spotter": "백두산", "next": finishes("unknown")}, tools=[Library(articles=RIVER)])
    assert result["status"] == "not_found" and "백두산" not in result["output"]


def test_a_name_is_searched_as_its_language_link_gives_it_whatever_the_model_makes_of_it():
    queries = []
    wiki = searcher(
        "wiki", lambda query: queries.append(query) or Findings(in_english=(("한강", "Han River"),))
    )
    result = ask(
        WHERE, {"translator": "Where does the Nile rise?", "next": finishes("unknown")}, tools=[wiki]
    )
    assert result["llm"].prompts("translator") == ["Han River의 발원지는 어디야?"]
    assert queries[1].startswith("Han River")


def test_an_english_source_about_a_swapped_name_does_not_answer(with_encoders):
    nile = Findings((Source("Nile", "", "The Nile was first mapped by John Speke in 1858."),))
    script = {"translator": "Who first mapped the Nile?", "next": finishes("John Speke"), "judge": "false"}
    assert (
        ask("솔빛극장은 누가 세웠어?", script, tools=[searcher("wiki", lambda query: nile)])["answer"] is None
    )


def test_a_tools_failure_is_told_in_the_language_of_the_answer():
    def fail(query):
        raise ToolError("Wikipedia is not working (HTTP 503).")

    output = ask(WHERE, {"chat": "태백입니다."}, tools=[searcher("wiki", fail)])["output"]
    assert "지금 작동하지 않습니다(HTTP 503)" in output


@pytest.mark.parametrize(("speed", "output"), [(40, RIVER["한강"]), (900, "한강은 검룡소가 발원지이다.")])
def test_a_small_model_quotes_an_explanation_that_a_large_one_writes(with_encoders, speed, output):
    model = ScriptedModel(script={"writer": "한강은 검룡소가 발원지이다."}, read_speed=speed)
    assert (
        ask("한강의 발원지에 대해 설명해줘", model, tools=[Library(articles=RIVER)])["output"]
        == f"{output} [1]"
    )
