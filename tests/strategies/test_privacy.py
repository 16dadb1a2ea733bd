"""Private words reach no public search, whatever they were turned into on the way."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool

from question_answering.evidence.source import Findings
from tests.strategies.library import ask
from tests.strategies.test_react import searcher

FINISH = "Thought: Done.\nAction: finish"


@pytest.fixture
def sent():
    return []


@pytest.fixture
def web(sent):
    return searcher("web", lambda query: sent.append(query) or Findings())


def after(question, quote, **details):
    cited = {"title": "notes", "url": "", "quote": quote, **details}
    return [HumanMessage(question), AIMessage(f"{quote} [1]", additional_kwargs={"sources": [cited]})]


def refusals(result):
    return [step["input"] for step in result["steps"] if step["output"].startswith("Not sent")]


def test_a_translation_of_private_words_stays_here(web, sent):
    script = {
        "rewriter": "김민수는 해고되었다 그 이유는 뭐야?",
        "translator": "Why was Kim Minsu dismissed?",
        "router": "web",
        "chat": "모릅니다.",
        "next": FINISH,
    }
    history = after("메모 내용은?", "김민수는 해고되었다.", private=True)
    result = ask("그 이유는 뭐야?", script, tools=[web], history=history)
    assert sent == [] and "Why was Kim Minsu dismissed?" in refusals(result)


def test_the_reply_of_a_tool_that_is_now_off_stays_here(web, sent):
    script = {
        "rewriter": "Who founded Zorblat Holdings?",
        "router": "web",
        "chat": "No idea.",
        "next": FINISH,
    }
    history = after("Who owes most?", "The debtor is Zorblat Holdings.")
    assert refusals(ask("Who founded it?", script, tools=[web], history=history)) and sent == []


def test_a_number_from_a_tool_of_the_user_stays_here(web, sent):
    @tool
    def salary() -> int:
        """Get my salary."""
        return 87345

    script = {"router": "salary", "next": ["Thought: Go on.\nAction: web[jobs paying 87,345]", FINISH]}
    result = ask("Get my salary and then find who earns that", script, tools=[salary, web])
    assert refusals(result) == ["jobs paying 87,345"] and sent == []


def test_a_figure_computed_from_a_file_stays_here(web, sent, tmp_path):
    (table := tmp_path / "staff.csv").write_text("name,salary\nZorblat,91000\nAnn,50000\n")
    script = {"next": ["Thought: Go on.\nAction: web[jobs paying 91000]", FINISH], "reader": "unknown"}
    question = "What is the highest salary in staff.csv? Who?"
    result = ask(question, script, tools=[web], names=["documents"], documents=[table])
    assert refusals(result) == ["jobs paying 91000"] and sent == []
