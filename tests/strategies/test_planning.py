import threading

from question_answering.evidence.source import Findings, Source
from tests.scripted import reads
from tests.strategies.library import WHO, ask, searcher

BORN = "Where was the designer of the Lantern Bridge born?"
DESIGNER = "Who is the designer of the Lantern Bridge?"
MIRA = reads("Mira Kovac", "The Lantern Bridge was designed by Mira Kovac.")
PORTO = reads("Porto", "Mira Kovac, who designed the Lantern Bridge, was born in Porto.")


def plan(question, script, **more):
    return ask(question, {"understander": "steps"} | script, "plan-and-solve", **more)


def test_a_step_uses_an_earlier_result():
    result = plan(
        BORN,
        {"planner": f"#E1 = search[{DESIGNER}]\n#E2 = search[Where was #E1 born?]", "reader": [MIRA, PORTO]},
    )
    assert "Where was Mira Kovac born?" in result["inputs"] and result["answer"] == "Porto"
    assert {source["title"] for source in result["sources"]} == {"Lantern Bridge", "Mira Kovac"}
    (planned,) = [event for event in result["events"] if event.kind == "planned"]
    assert [step.needs for step in planned.steps] == [(), ("E1",)]


def test_independent_steps_run_side_by_side():
    both = threading.Barrier(2, timeout=10)

    def meet(query):
        both.wait()
        return Findings((Source(query, "", f"The Lantern Bridge was designed by Mira Kovac, says {query}."),))

    script = {"planner": "#E1 = search[north]\n#E2 = search[south]", "reader": MIRA}
    result = plan(WHO, script, tools=[searcher("search", meet)])
    assert [step["outcome"] for step in result["steps"][:2]] == ["ok", "ok"]


def test_a_plan_that_comes_to_nothing_gives_way_to_the_question_as_asked():
    result = plan(WHO, {"planner": "#E1 = search[moon]\n#E2 = search[Who hired #E1?]", "reader": MIRA})
    assert (*result["inputs"][:3:2], result["answer"]) == ("moon", WHO, "Mira Kovac")


def test_a_value_that_was_read_feeds_the_calculator():
    steps = "#E1 = search[How long is the Iron Gate?]\n#E2 = llm-math[#E1 / 2]"
    readings = [
        reads("480 metres", "The Iron Gate is 480 metres long."),
        reads("240 metres", "Half the length of the Iron Gate is 240 metres."),
    ]
    result = plan(
        "What is half the length of the Iron Gate?",
        {"planner": steps, "reader": readings},
        names=["llm-math"],
    )
    assert (result["inputs"][-1], result["answer"]) == ("480 / 2", "240 metres")


def test_a_sum_is_one_step_with_the_request_as_asked():
    assert plan("12.5% of 640", {"understander": "calculate"}, names=["llm-math"])["answer"] == "80"


def test_both_sides_of_a_comparison_are_planned_and_code_orders_them():
    steps = [
        "search[Who designed the Lantern Bridge?]",
        "search[Who designed the Iron Gate?]",
        "search[When was #E1 born?]",
        "search[When was #E2 born?]",
        "compare[Lantern Bridge: #E3; Iron Gate: #E4]",
    ]
    values = [reads(value) for value in ("Mira Kovac", "Paul Enders", "4 June 1890", "9 March 1851")]
    script = {
        "planner": "\n".join(f"#E{n} = {step}" for n, step in enumerate(steps, 1)),
        "reader": [*values, reads("Iron Gate", "The Iron Gate has the older designer, Paul Enders.")],
    }
    result = plan("Which has the designer who is older, Lantern Bridge or Iron Gate?", script)
    assert "Iron Gate (9 March 1851) is earlier" in result["llm"].prompts("reader")[-1]
    assert result["answer"] == "Iron Gate" and result["steps"][-1]["tool"] == "compare"


def test_a_plan_that_runs_out_of_steps_answers_from_what_it_has():
    script = {"planner": "#E1 = search[Lantern Bridge]\n#E2 = search[Where is #E1?]", "reader": MIRA}
    result = plan(WHO, script, max_steps=1)
    assert (result["status"], result["answer"]) == ("cut_short", "Mira Kovac")


def test_self_ask_builds_each_question_on_the_last_answer():
    script = {"asker": [DESIGNER, "Where was Mira Kovac born?", "Done"], "reader": [MIRA, PORTO]}
    result = ask(BORN, script, "self-ask")
    assert result["llm"].prompts("asker")[1:] == ["Answer: Mira Kovac", "Answer: Porto"]
    assert result["answer"] == "Porto"


def test_a_plan_does_not_calculate_with_figures_from_memory():
    steps = "#E1 = search[moon]\n#E2 = llm-math[1950 - 1902]"
    result = plan("How much older is the moon base?", {"planner": steps}, names=["llm-math"])
    assert result["status"] == "not_found" and "llm-math" not in [step["tool"] for step in result["steps"]]
