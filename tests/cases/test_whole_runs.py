"""Ways in which research assistants are known to break, each tried through the whole agent."""

import pytest
from langchain_core.language_models import FakeListChatModel

from benchmarks.pdf_writer import write_pdf
from question_answering import load_agent
from question_answering.tools.http_manners import forget_replies
from tests.services import ERROR_PAGE, STALL, serving
from tests.strategies.library import Library, ask

WHO = "Who designed the Lantern Bridge?"
BUILDER = "Who built the Alder lighthouse?"


@pytest.fixture
def services(monkeypatch):
    forget_replies()
    with serving() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


def test_a_repeated_action_is_not_run_again_and_what_it_found_is_used():
    library = Library()
    question = f"{WHO} And who paid for it?"  # two parts, so the model is asked what to do next
    script = {"reader": "Mira Kovac", "next": f"Thought: Again.\nAction: search[{question}]"}
    result = ask(question, script, tools=[library], names=["today"])
    assert len(result["llm"].prompts("next")) == 1
    assert len(library.queries) == len(set(library.queries))
    assert result["answer"] == "Mira Kovac"


def test_an_action_runs_though_the_model_makes_up_its_result_and_an_answer():
    library = Library()
    invented = (
        "Thought: Try the viaduct.\nAction: search[Iron Gate]\nObservation: It was Bob Invented.\n"
        "Thought: I know it.\nAction: finish\nFinal Answer: Bob Invented"
    )
    llm = FakeListChatModel(responses=["unknown", invented, *["Paul Enders"] * 9])
    result = load_agent(llm, [], extra_tools=[library]).invoke({"input": WHO})
    assert "Iron Gate" in library.queries
    assert "Invented" not in str(result)


def test_thinking_that_is_split_or_left_open_reaches_no_result():
    llm = FakeListChatModel(responses=["<think>secret</think>Hello there.<think>secret again"])
    result = load_agent(llm, []).invoke({"input": "Hi"})  # this model streams a character at a time
    assert result["output"] == "Hello there."
    assert "secret" not in str(result)


def test_the_writer_is_told_to_answer_a_korean_question_in_korean():
    english, korean = "The Velda basin is home to 350 million people.", "벨다 유역에는 3억 5천만 명이 삽니다."
    script = {
        "translator": ["Explain the Velda basin", english],
        "writer": lambda request: korean if "Write in Korean" in request.turns[-1] else english,
    }
    result = ask("벨다 유역에 대해 설명해줘", script, tools=[Library(articles={"Velda": english})])
    assert result["output"] == f"{korean} [1]"


def test_with_every_service_refusing_or_stalling_the_run_ends_and_says_why(services):
    services.replies |= {"/wikipedia": ERROR_PAGE, "/ddg": STALL}
    script = {"router": "wikipedia", "chat": "I am not sure."}
    result = ask(BUILDER, script, tools=[], names=["wikipedia", "ddg-search"], max_seconds=4)
    assert result["status"] != "answered" and not result["sources"]
    assert "HTTP 503" in result["output"] and "DuckDuckGo did not" in result["output"]


@pytest.mark.parametrize("text", ["The Alder lighthouse was built by Tilda Brandt.", "Herons fish."])
def test_with_the_web_tools_off_no_request_leaves(services, tmp_path, text):
    (notes := tmp_path / "notes.txt").write_text(text)
    script = {"router": "documents", "reader": "Tilda Brandt", "next": "Thought: Done.\nAction: finish"}
    result = ask(BUILDER, script, tools=[], names=["documents"], documents=[notes])
    assert services.seen == []
    assert [source["title"] for source in result["sources"]] == ["notes.txt"] * ("Tilda" in text)


def test_a_pdf_at_an_address_with_no_extension_is_read(services):
    services.replies["/download"] = write_pdf([[(40, 50, "The Alder lighthouse was built by Tilda Brandt.")]])
    script = {"router": "read-page", "reader": "Tilda Brandt"}
    result = ask(f"{BUILDER} {services.url}/download", script, tools=[], names=["read-page"])
    assert (result["answer"], result["sources"][0]["locator"]) == ("Tilda Brandt", "p. 1")
