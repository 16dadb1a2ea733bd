import threading
import time

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tools import tool

from question_answering import load_agent
from question_answering.errors import InputError, MalformedReply, ServiceDown
from question_answering.evidence.source import Findings, Source
from tests.scripted import ScriptedModel, acts, finishes, reads
from tests.strategies.library import ARTICLES, DESIGNED, WHO, Library, ask, searcher

GIVES_UP = finishes("unknown")


def bridge(query):
    return Findings((Source("Lantern Bridge", "", ARTICLES["Lantern Bridge"]),))


def down(query):
    raise ServiceDown("The archive is down.")


def test_a_sure_simple_answer_ends_after_one_step():
    result = ask(WHO, {"next": DESIGNED})
    assert (result["answer"], result["status"], result["inputs"]) == ("Mira Kovac", "answered", [WHO])
    assert result["output"].startswith("The Lantern Bridge was designed by **Mira Kovac**. [1]")
    assert result["sources"][0]["quote"] == "It was designed by Mira Kovac and opened in 1931."


def test_three_useful_actions_in_a_row_each_seeing_the_last():
    library = Library(
        articles={
            "Velda": "The Velda is 600 km long.",
            "Orin": "The Orin is 150 km long.",
        }
    )
    steps = [
        acts("search[How long is the Velda?]", "The Velda is missing."),
        acts("search[How long is the Orin?]"),
        acts("llm-math[600 / 150]"),
        finishes("4", "The Velda is 4 times as long as the Orin."),
    ]
    question = "Take the length of the Velda and divide it by the length of the Orin"
    result = ask(question, {"understander": "steps", "next": steps}, tools=[library], names=["llm-math"])
    assert [step["tool"] for step in result["steps"]] == ["search", "search", "search", "llm-math"]
    seen = result["llm"].prompts("next")
    assert "600 km" in seen[1] and "150 km" in seen[2] and "= 4" in seen[3]
    assert result["llm"].requests[-2].turns[1] == steps[0]
    assert (result["answer"], len(result["sources"])) == ("4", 2)
    assert (
        next(event.text for event in result["events"] if event.kind == "thought") == "The Velda is missing."
    )


def test_code_compares_the_dates():
    steps = [
        acts("search[Iron Gate]"),
        acts("compare[Lantern Bridge: 1931; Iron Gate: 1904]"),
        finishes("Iron Gate", "The Iron Gate opened first, in 1904."),
    ]
    result = ask("Which opened first, Lantern Bridge or Iron Gate?", {"understander": "steps", "next": steps})
    assert result["steps"][-1]["output"].startswith("Iron Gate (1904) is earlier")
    assert result["answer"] == "Iron Gate"
    assert {source["title"] for source in result["sources"]} == {"Lantern Bridge", "Iron Gate"}


def test_a_sum_on_figures_from_memory_is_not_made():
    script = {"understander": "steps", "next": [acts("llm-math[870 / 2]"), acts("search[moon]"), GIVES_UP]}
    result = ask("Iron Gate: half as long?", script, names=["llm-math"])
    assert result["status"] == "not_found" and "llm-math" not in [step["tool"] for step in result["steps"]]


def test_an_answer_that_the_text_lacks_sends_the_model_back_to_look():
    steps = [
        finishes("Lisbon"),
        acts("search[Mira Kovac]"),
        finishes("Porto", "Mira Kovac, who designed the Lantern Bridge, was born in Porto."),
    ]
    result = ask(
        "Where was the designer of the Lantern Bridge born?", {"understander": "steps", "next": steps}
    )
    assert (result["answer"], result["inputs"][-1]) == ("Porto", "Mira Kovac")


@pytest.mark.parametrize("query", [WHO, " ", "Where did Nora Quill grow up?"])
def test_a_repeated_empty_or_copied_query_is_not_searched(query):
    library, again = Library(), acts(f"search[{query}]")
    result = ask(
        WHO, {"next": lambda request: again if request.shape.accepts(again) else DESIGNED}, tools=[library]
    )
    assert library.queries == [WHO] and result["answer"] == "Mira Kovac"


def test_a_users_tool_gets_typed_arguments_and_standard_callbacks():
    seen = []

    @tool
    def ship(parcels: int, express: bool) -> float:
        """Price a shipment."""
        return parcels * (9.5 if express else 4.0)

    class Handler(BaseCallbackHandler):
        def on_tool_start(self, serialized, text, **kwargs):
            seen.append((serialized["name"], kwargs["inputs"]))

        def on_tool_end(self, output, **kwargs):
            seen.append(output)

    llm = ScriptedModel(script={"router": "ship", "arguments": '{"parcels": 3, "express": true}'})
    result = load_agent(llm, [], extra_tools=[ship]).invoke(
        {"input": "Send 3 parcels fast"}, {"callbacks": [Handler()]}
    )
    assert seen == [("ship", {"parcels": 3, "express": True}), 28.5]
    assert result["answer"] == "28.5"


def test_an_async_tool_works_and_its_rows_are_readable():
    @tool
    async def stock() -> list[dict]:
        """List what is in stock."""
        return [{"item": "rope", "left": 3}]

    assert (
        "item: rope; left: 3" in ask("stock?", {"router": "stock", "next": GIVES_UP}, tools=[stock])["output"]
    )


def test_arguments_that_never_end_give_an_error_that_names_the_tool():
    @tool
    def book_table(guests: int, day: str) -> str:
        """Reserve a table."""
        raise AssertionError

    def endless(prompt):
        raise MalformedReply("The reply ran past 600 tokens.")

    with pytest.raises(MalformedReply, match="input for book_table"):
        ask("Reserve a table for Friday", {"router": "book_table", "arguments": endless}, tools=[book_table])


def test_an_outage_moves_on_to_another_source_and_stays_in_the_steps():
    result = ask(WHO, {"next": DESIGNED}, tools=[searcher("archive", down), searcher("atlas", bridge)])
    assert result["status"] == "answered" and "down" not in result["output"]
    assert result["steps"][0]["output"] == "The archive is down."


def test_a_doubtful_answer_has_another_source_tried():
    near = searcher(
        "archive", lambda query: Findings((Source("Lantern Bridge", "", "Its lamps were designed later."),))
    )
    result = ask(WHO, {"next": [GIVES_UP, DESIGNED]}, tools=[near, searcher("atlas", bridge)])
    assert [step["tool"] for step in result["steps"]] == ["archive", "atlas"] and result[
        "answer"
    ] == "Mira Kovac"


def test_a_question_that_the_users_own_collection_covers_does_not_leave_the_computer():
    tools = [searcher("archive", bridge), Library()]
    result = ask(WHO, {"next": DESIGNED}, tools=tools)
    assert result["answer"] == "Mira Kovac" and {step["tool"] for step in result["steps"]} == {"search"}
    elsewhere = ask("Who built the moon base?", {"next": GIVES_UP}, tools=tools)
    assert "archive" in {step["tool"] for step in elsewhere["steps"]}


def test_with_every_source_down_the_answer_is_unverified_and_cites_nothing():
    result = ask(WHO, {"chat": "Perhaps Ana Bell [7]."}, tools=[searcher("archive", down)])
    assert result["status"] == "unverified" and not result["sources"]
    assert "Ana Bell" in result["output"] and "down" in result["output"] and "[7]" not in result["output"]


def test_a_source_that_is_down_gives_way_first_to_one_of_its_kind():
    kinds = [("online", down, "books"), ("web", bridge, "web"), ("offline", bridge, "books")]
    tools = [searcher(name, reply, family=family) for name, reply, family in kinds]
    assert [step["tool"] for step in ask(WHO, {"next": DESIGNED}, tools=tools)["steps"]] == [
        "online",
        "offline",
    ]


def test_empty_sources_are_not_an_outage():
    result = ask("Who built the moon base?", {"next": GIVES_UP})
    assert result["status"] == "not_found" and not result["sources"]


@pytest.mark.parametrize(
    ("error", "named"), [(ZeroDivisionError, "ZeroDivisionError"), (MemoryError, "out of memory")]
)
def test_a_tool_that_raises_is_a_failed_step(error, named):
    def fail(query):
        raise error

    result = ask(WHO, {"chat": "I do not know."}, tools=[searcher("archive", fail)])
    assert result["steps"][0]["outcome"] == "failed" and named in result["steps"][0]["output"]


def test_the_step_limit_ends_the_run_with_what_was_found():
    actions = (acts(f"search[topic {n}]") for n in range(99))
    script = {
        "reader": reads("Mira Kovac", "Mira Kovac designed the Lantern Bridge."),
        "next": lambda request: next(actions),
    }
    pages = searcher(
        "search",
        lambda query: Findings((Source(query, "", f"On {query}: Mira Kovac designed the Lantern Bridge."),)),
    )
    result = ask(WHO, script, tools=[pages], max_steps=2)
    assert (result["status"], result["answer"]) == ("cut_short", "Mira Kovac")


def test_a_tool_that_hangs_does_not_outlast_the_time_budget():
    release = threading.Event()
    hanging = searcher("archive", lambda query: release.wait() and Findings())
    script = {
        "next": acts("archive[Velda]"),
        "reader": reads("Mira Kovac", "Mira Kovac designed the Lantern Bridge."),
    }
    result = ask(WHO, script, tools=[searcher("atlas", bridge), hanging], max_seconds=4)
    release.set()
    assert (result["status"], result["answer"]) == ("cut_short", "Mira Kovac")
    assert "did not finish in time" in result["output"]


def test_stop_keeps_the_words_already_shown_and_marks_them_as_from_memory():
    stop = threading.Event()

    def ramble(request):
        threading.Timer(0.3, stop.set).start()
        return "word " * 5000

    started = time.monotonic()
    result = ask(WHO, ScriptedModel(script={"chat": ramble}, seconds_per_word=0.01), tools=[], stop=stop)
    assert result["status"] == "cut_short" and time.monotonic() - started < 30
    assert result["output"].startswith("word") and "model's memory" in result["output"]


@pytest.mark.parametrize(
    ("arguments", "question", "remedy"),
    [
        ((["wikipeda"],), WHO, "Choose from: wikipedia"),
        (([], "guess"), WHO, "zero-shot-react"),
        (([],), "  ", "empty"),
    ],
)
def test_bad_input_names_its_remedy(arguments, question, remedy):
    with pytest.raises(InputError, match=remedy):
        load_agent(ScriptedModel(), *arguments).invoke({"input": question})
