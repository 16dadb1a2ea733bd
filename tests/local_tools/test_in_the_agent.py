import json
import time

import pytest

from question_answering.agent import load_agent
from question_answering.run import Options
from question_answering.tools import sandbox
from tests.scripted import ScriptedModel


def ask(tool, question, script, **options):
    agent = load_agent(ScriptedModel(script=script), [tool])
    return agent.invoke({"input": question}, {"configurable": {"options": Options(**options)}})


@pytest.mark.parametrize(
    ("tool", "question", "arguments", "answer"),
    [
        ("llm-math", "What is 20.5% of 500?", {}, "102.5"),
        (
            "today",
            "How many days from 2024-02-01 to 2024-03-01?",
            {"since": "2024-02-01", "until": "2024-03-01"},
            "29 days",
        ),
        ("python_repl", "Run 2**10 in Python", {"code": "2**10"}, "1024"),
    ],
)
def test_a_computed_value_is_the_answer(tool, question, arguments, answer):
    task = "calculate" if tool == "llm-math" else "fact"
    result = ask(tool, question, {"understander": task, "router": tool, "arguments": json.dumps(arguments)})
    assert (result["answer"], result["status"]) == (answer, "answered")
    assert answer in result["output"]


@pytest.mark.skipif(bool(sandbox.probe()), reason=str(sandbox.probe()))
def test_a_run_outlives_its_budget_while_the_user_decides(monkeypatch, tmp_path):
    monkeypatch.setenv("QA_PERSONAL", "1")
    script = {"router": "terminal", "arguments": '{"command": "echo hi"}'}
    result = ask(
        "workspace",
        "Run echo hi",
        script,
        workspace=tmp_path,
        max_seconds=3,
        approve=lambda _: not time.sleep(4),
    )
    assert (result["answer"], result["status"]) == ("hi", "answered")
