"""Private words reach no public search, whatever they were turned into on the way."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool

from question_answering.agent import _assemble
from question_answering.evidence.source import Findings, Source
from question_answering.run import Run
from question_answering.strategies.noting import notes_for
from question_answering.strategies.privacy import Guard
from question_answering.traits import Traits
from tests.scripted import ScriptedModel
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


def test_the_columns_of_a_file_stay_here(web, sent, tmp_path):
    (table := tmp_path / "staff.csv").write_text("name,Zorblat bonus\nBo,91000\nAnn,50000\n")
    script = {
        "next": ["Thought: Go on.\nAction: web[Zorblat bonus]", FINISH],
        "matcher": "none",
        "reader": "unknown",
    }
    question = "What is the average tenure in staff.csv? What is typical?"
    result = ask(question, script, tools=[web], names=["documents"], documents=[table])
    assert refusals(result) == ["Zorblat bonus"] and not any("Zorblat" in query for query in sent)


def test_a_draft_that_was_only_to_be_edited_stays_here(web, sent):
    script = {"rewriter": "Who else makes Zorblat?", "router": "web", "chat": "No idea.", "next": FINISH}
    history = [HumanMessage("Proofread this: Zorblat halves the relapse rate"), AIMessage("It is fine.")]
    assert refusals(ask("Who else makes it?", script, tools=[web], history=history)) and sent == []


def test_a_sum_on_a_private_figure_stays_here():
    guard = Guard()
    guard.keep("Bo earns 91,000.")
    guard.returned(Traits(built_in=True, outside=False), "91000 * 2", Findings(value="182000"))
    assert not guard.allows(Traits(), "jobs paying 182,000") and guard.allows(Traits(), "jobs paying 5000")


def test_what_the_model_recalls_about_private_words_stays_here():
    filler = " ".join(f"Ships of type {n} sail the northern route every spring." for n in range(80))
    llm = ScriptedModel(script={"recaller": "Quillon was sold."})
    inquiry = _assemble(llm, [], "zero-shot-react", []).inquiry(Run("Why?"))
    inquiry.evidence.add([Source("Ships", "", filler)])
    inquiry.toolbox.guard.keep("Zorblat")
    notes_for(inquiry, "Why did Zorblat fail?", 100)
    assert not inquiry.toolbox.guard.allows(Traits(), "Quillon")
