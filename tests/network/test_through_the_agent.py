"""Every network tool, through the real agent and its real client, against each way a service behaves."""

from dataclasses import dataclass

import pytest

from question_answering import load_agent
from question_answering.run import Options
from tests.scripted import ScriptedModel, if_shown
from tests.services import ERROR_PAGE, KEY, RATE_LIMIT, STALL

WHO = "Who built the Alder lighthouse?"


@dataclass
class Case:
    tool: str
    path: str
    question: str = WHO
    expected: str = "Maren Voss"
    arguments: str = '{"topic": "Alder lighthouse"}'


CASES = [
    Case("wikipedia", "/wikipedia"),
    Case("ddg-search", "/ddg"),
    Case("news", "/news"),
    Case("google-search", "/google"),
    Case("searxng", "/searxng"),
    Case("arxiv", "/arxiv", arguments='{"topic": "Alder lighthouse", "want": "answer"}'),
    Case("read-page", "/alder", f"{WHO} {{url}}/alder"),
    Case(
        "youtube",
        "/youtube",
        "Find videos about lighthouses",
        "https://www.youtube.com/watch?v=7",
        '{"query": "lighthouses"}',
    ),
    Case(
        "wolfram-alpha",
        "/wolfram",
        "What is the diameter of the Moon?",
        "average radius = 1737.4 km",
        '{"query": "Moon diameter"}',
    ),
    Case("weather", "/weather", "What is the weather in Paris?", "7.5 °C", '{"place": "Paris"}'),
]
pytestmark = pytest.mark.parametrize("case", CASES, ids=lambda case: case.tool)


def ask(services, case, seconds=60):
    script = {
        "router": case.tool,
        "arguments": case.arguments,
        "next": if_shown("Maren Voss"),
        "chat": "I am not sure.",
    }
    result = load_agent(ScriptedModel(script=script), [case.tool]).invoke(
        {"input": case.question.format(url=services.url)},
        {"configurable": {"options": Options(max_seconds=seconds)}},
    )
    assert result["steps"][0]["tool"] == case.tool
    assert KEY not in str(result)
    return result


def test_a_good_reply_is_answered_from_and_cited(services, case):
    result = ask(services, case)
    assert result["status"] == "answered"
    assert case.expected in result["output"]
    assert result["sources"][0]["url"].startswith("http")
    assert result["sources"][0]["retrieved"]


def test_an_empty_reply_gives_no_source(services, case):
    services.empty = True
    services.replies["/alder"] = "<html><body></body></html>"
    result = ask(services, case)
    assert result["steps"][0]["outcome"] == ("failed" if case.tool == "read-page" else "empty")
    assert result["status"] != "answered"
    assert result["sources"] == []


@pytest.mark.parametrize(
    ("reply", "seconds", "cause"),
    [(RATE_LIMIT, 60, "rate limited"), (ERROR_PAGE, 60, "HTTP 503"), (STALL, 0.7, "did not answer")],
    ids=["rate limit", "error page", "stall"],
)
def test_an_outage_is_reported_as_one(services, case, reply, seconds, cause):
    services.replies[case.path] = reply
    result = ask(services, case, seconds)
    assert result["steps"][0]["outcome"] == "failed"
    assert cause in result["steps"][0]["output"]
    assert cause in result["output"]
    assert result["status"] != "answered"
    assert result["sources"] == []
