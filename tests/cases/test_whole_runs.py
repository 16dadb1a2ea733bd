"""Ways in which research assistants are known to break, each tried through the whole agent."""

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

from benchmarks.pdf_writer import write_pdf
from question_answering import load_agent
from question_answering.evidence.passages import passages_of
from question_answering.evidence.source import Source
from question_answering.request import Request, Task
from question_answering.research.privacy import Gate
from question_answering.tools.http_manners import forget_replies
from question_answering.traits import Traits
from tests.scripted import acts, finishes, if_quoted
from tests.services import ERROR_PAGE, STALL, serving
from tests.strategies.library import Library, ask

VIADUCT = "Who designed the viaduct?"
BUILDER = "Who built the Alder lighthouse?"


@pytest.fixture
def services(monkeypatch):
    forget_replies()
    with serving() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


def test_a_repeated_action_is_not_run_again_and_what_it_found_is_used():
    library, again = Library(), acts("search[Iron Gate]")
    designed = finishes("Paul Enders", "The Iron Gate is a viaduct designed by Paul Enders.")
    script = {"next": lambda request: again if request.shape.accepts(again) else designed}
    result = ask(VIADUCT, script, tools=[library])
    assert len(result["llm"].prompts("next")) <= 4
    assert library.queries.count("Iron Gate") == 1
    assert result["answer"] == "Paul Enders"


def test_an_action_runs_though_the_model_makes_up_its_result_and_an_answer():
    library = Library()
    invented = f"{acts('search[Iron Gate]')}\nObservation: It was Bob Invented.\n{finishes('Bob Invented')}"
    designed = finishes("Paul Enders", "The Iron Gate is a viaduct designed by Paul Enders.")
    llm = FakeListChatModel(responses=["steps", invented, designed, "true"])
    result = load_agent(llm, [], extra_tools=[library]).invoke({"input": VIADUCT})
    assert "Iron Gate" in library.queries and result["answer"] == "Paul Enders"
    assert "Invented" not in str(result)


def test_thinking_that_is_split_or_left_open_reaches_no_result():
    llm = FakeListChatModel(responses=["chat", "<think>secret</think>Hello there.<think>secret again"])
    result = load_agent(llm, []).invoke({"input": "Hi"})  # this model streams a character at a time
    assert result["output"] == "Hello there."
    assert "secret" not in str(result)


def test_the_writer_is_told_to_answer_a_korean_question_in_korean():
    english, korean = "The Velda basin is home to 350 million people.", "벨다 유역에는 3억 5천만 명이 삽니다."
    script = {
        "understander": "explain",
        "translator": "Explain the Velda basin",
        "writer": lambda request: korean if "Write in Korean" in request.turns[-1] else english,
    }
    result = ask("벨다 유역에 대해 설명해줘", script, tools=[Library(articles={"Velda": english})])
    assert result["output"] == f"{korean} [1]"


def test_with_every_service_refusing_or_stalling_the_run_ends_and_says_why(services):
    services.replies |= {"/wikipedia": ERROR_PAGE, "/ddg": STALL}
    script = {"chat": "I am not sure."}
    result = ask(BUILDER, script, tools=[], names=["wikipedia", "ddg-search"], max_seconds=4)
    assert result["status"] != "answered" and not result["sources"]
    assert "HTTP 503" in result["output"] and "DuckDuckGo did not" in result["output"]


@pytest.mark.parametrize("text", ["The Alder lighthouse was built by Tilda Brandt.", "Herons fish."])
def test_with_the_web_tools_off_no_request_leaves(services, tmp_path, text):
    (notes := tmp_path / "notes.txt").write_text(text)
    script = {"next": if_quoted("Tilda Brandt")}
    result = ask(BUILDER, script, tools=[], names=["documents"], documents=[notes])
    assert services.seen == []
    assert [source["title"] for source in result["sources"]] == ["notes.txt"] * ("Tilda" in text)


@pytest.mark.parametrize(("task", "runs"), [("calculate", True), ("file", True), ("edit", False)])
def test_a_users_own_tool_gets_a_sum_or_a_request_about_files_but_not_a_draft(task, runs):
    @tool
    def total(column: str) -> int:
        """Add up a column of the ledger."""
        return 42

    script = {"understander": task, "router": "total", "arguments": '{"column": "rent"}', "editor": "Done."}
    assert ask("Total the rent", script, tools=[total])["answer"] == ("42" if runs else None)


def test_once_we_have_read_a_file_the_request_reaches_no_tool_of_the_user():
    gate = Gate(Request(BUILDER, Task.FILE, BUILDER))
    assert gate.allows(Traits(), BUILDER) and not gate.allows(Traits(built_in=True), BUILDER)
    gate.read(passages_of(Source("notes.txt", "", "Herons fish.", private=True)))
    assert not gate.allows(Traits(), BUILDER)


def test_a_pdf_at_an_address_with_no_extension_is_read(services):
    services.replies["/download"] = write_pdf([[(40, 50, "The Alder lighthouse was built by Tilda Brandt.")]])
    script = {"router": "read-page", "next": if_quoted("Tilda Brandt")}
    result = ask(f"{BUILDER} {services.url}/download", script, tools=[], names=["read-page"])
    assert (result["answer"], result["sources"][0]["locator"]) == ("Tilda Brandt", "p. 1")
