import threading

import pytest

from question_answering.evidence.source import Findings, Source
from tests.strategies.library import Library, ask
from tests.strategies.test_react import WHO, searcher

BORN = "Where was the designer of the Lantern Bridge born?"
DESIGNER = "Who is the designer of the Lantern Bridge?"


def plan(question, script, **more):
    return ask(question, script, "plan-and-solve", **more)


def test_a_step_uses_an_earlier_result():
    script = {
        "planner": f"#E1 = search[{DESIGNER}]\n#E2 = search[Where was #E1 born?]",
        "reader": ["Mira Kovac", "Porto"],
    }
    result = plan(BORN, script)
    assert "Where was Mira Kovac born?" in result["inputs"] and result["answer"] == "Porto"
    assert [source["title"] for source in result["sources"]] == ["Lantern Bridge", "Mira Kovac"]
    (planned,) = [event for event in result["events"] if event.kind == "planned"]
    assert [step.needs for step in planned.steps] == [(), ("E1",)]


def test_independent_steps_run_side_by_side():
    both = threading.Barrier(2, timeout=10)

    def meet(query):
        if query in ("north", "south"):
            both.wait()
        return Findings((Source(query, "", f"The Lantern Bridge was designed by Ana Bell, says {query}."),))

    script = {"planner": "#E1 = search[north]\n#E2 = search[south]", "reader": "Ana Bell"}
    result = plan(WHO, script, tools=[searcher("search", meet)])
    assert [step["outcome"] for step in result["steps"][:2]] == ["ok", "ok"]


def test_an_empty_step_is_planned_again_but_only_once():
    result = plan(
        WHO,
        {
            "planner": ["#E1 = search[moon]", "#E1 = search[mars]", "#E1 = search[sun]"],
            "reader": "Mira Kovac",
        },
    )
    assert result["inputs"][:2] == ["moon", "mars"] and "sun" not in result["inputs"]
    assert "moon" in result["llm"].prompts("planner")[1]
    assert result["answer"] == "Mira Kovac"


def test_a_step_whose_value_is_not_in_the_evidence_is_planned_again():
    first = "#E1 = search[Who paid for the Lantern Bridge?]\n#E2 = search[Who hired #E1?]"
    result = plan(
        WHO, {"planner": [first, "#E1 = search[Lantern Bridge]"], "reader": ["unknown", "Mira Kovac"]}
    )
    assert "Who paid" in result["llm"].prompts("planner")[1] and result["answer"] == "Mira Kovac"


def test_a_read_step_feeds_the_calculator():
    steps = "#E1 = search[Iron Gate]\n#E2 = read[How long is the Iron Gate?]\n#E3 = llm-math[#E2 / 2]"
    script = {"router": "search", "planner": steps, "reader": "480"}
    assert plan("What is half the length of the Iron Gate?", script, names=["llm-math"])["answer"] == "240"


def test_a_step_that_says_the_given_number_gets_it_from_the_question():
    given = []
    calculator = searcher(
        "calc", lambda text: given.append(text) or Findings(value="7"), searches=False, calculates=True
    )
    script = {"planner": "#E1 = search[Iron Gate]\n#E2 = calc[double the given number]"}
    plan(
        "Find the Iron Gate, and then double 640",
        script | {"router": "search"},
        tools=[Library(), calculator],
    )
    assert "640" in given[0]


def test_a_sum_is_one_step_with_the_request_as_asked():
    assert plan("What is 12.5% of 640?", {"router": "llm-math"}, names=["llm-math"])["answer"] == "80"


def test_one_side_of_a_comparison_is_planned_and_code_decides():
    script = {
        "planner": "#E1 = search[Who is the designer of Lantern Bridge?]\n#E2 = search[When was #E1 born?]",
        "reader": ["Mira Kovac", "Paul Enders", "4 June 1890", "9 March 1851"],
    }
    result = plan("Which has the designer who is older, Lantern Bridge or Iron Gate?", script)
    assert result["answer"] == "Iron Gate" and result["steps"][-1]["tool"] == "compare"
    assert len(result["sources"]) == 4


def test_a_plan_that_runs_out_of_steps_answers_from_what_it_has():
    script = {"planner": "#E1 = search[Lantern Bridge]\n#E2 = search[Where is #E1?]", "reader": "Mira Kovac"}
    result = plan(WHO, script, max_steps=1)
    assert (result["status"], result["answer"]) == ("cut_short", "Mira Kovac")


def test_self_ask_builds_each_question_on_the_last_answer():
    script = {"asker": [DESIGNER, "Where was Mira Kovac born?", "Done"], "reader": ["Mira Kovac", "Porto"]}
    result = ask("Someone designed the Lantern Bridge and was born where?", script, "self-ask")
    assert result["llm"].prompts("asker")[1:] == ["Answer: Mira Kovac", "Answer: Porto"]
    assert result["answer"] == "Porto"


@pytest.mark.parametrize("strategy", ["self-ask", "plan-and-solve"])
def test_a_nested_question_is_taken_apart_from_the_inside(strategy):
    described = "the architect who designed the Lantern Bridge"
    script = {"unnester": described, "reader": ["Mira Kovac", "Porto"]}
    result = ask(f"Where was {described} born?", script, strategy)
    searches = [step["input"] for step in result["steps"] if step["tool"] == "search"]
    assert searches[:2] == [f"Who is {described}?", "Where was Mira Kovac born?"]
    assert result["answer"] == "Porto"


def test_a_report_has_a_cited_section_for_each_part_that_the_sources_cover():
    text = "The Velda is a river.\n## Floods\nThe Velda flooded in 1926.\n## Trade\nBarges carry grain on the Velda."
    script = {
        "outliner": "Topic: Velda\n- Floods\n- Trade\n- Whales",
        "writer": "Nothing here is supported at all.",
    }
    pages = searcher("search", lambda query: Findings((Source("Velda", "", text),)))
    output = ask("Write a report on the Velda", {"router": "search", **script}, "report", tools=[pages])[
        "output"
    ]
    assert "### Floods\n\nThe Velda flooded in 1926. [" in output and "### Trade\n\nBarges" in output
    assert "Whales" not in output and "Nothing here" not in output
