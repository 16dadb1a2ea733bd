import threading
import time

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tools import tool

from question_answering import load_agent
from question_answering.errors import InputError, ServiceDown
from question_answering.evidence.source import Findings, Source
from question_answering.traits import Traits, make_tool
from tests.scripted import ScriptedModel
from tests.strategies.library import ARTICLES, Library, ask

WHO = "Who designed the Lantern Bridge?"
FINISH = "Thought: Nothing more to try.\nAction: finish"


def searcher(name, reply, **traits):
    def search(query: str) -> Findings:
        """Search."""
        return reply(query)

    return make_tool(name, search, Traits(**{"searches": True, "takes_request": True} | traits))


def bridge(query):
    return Findings((Source("Lantern Bridge", "", ARTICLES["Lantern Bridge"]),))


def down(query):
    raise ServiceDown("The archive is down.")


def test_looks_a_fact_up_and_cites_the_sentence():
    result = ask(WHO, {"reader": "Mira Kovac"})
    assert (result["answer"], result["status"]) == ("Mira Kovac", "answered")
    assert result["inputs"][0] == WHO
    assert [s["quote"] for s in result["sources"]] == ["It was designed by Mira Kovac and opened in 1931."]
    assert "[1]" in result["output"]


def test_follows_a_name_that_the_first_hit_turns_up():
    result = ask("In which city was the designer of the Lantern Bridge born?", {"reader": "Porto"})
    assert "Mira Kovac" in result["inputs"]
    assert [source["title"] for source in result["sources"]] == ["Lantern Bridge", "Mira Kovac"]


def test_the_model_decides_what_runs_next_and_says_why():
    script = {
        "reader": ["unknown", "Paul Enders"],
        "next": ["Thought: Try the viaduct.\nAction: search[Iron Gate]", FINISH],
    }
    result = ask(WHO, script)
    assert result["inputs"][-1] == "Iron Gate"
    assert next(event.text for event in result["events"] if event.kind == "thought") == "Try the viaduct."


@pytest.mark.parametrize("query", [WHO, "", "Where was Ana Roig born?"])
def test_a_repeated_empty_or_copied_query_is_not_searched(query):
    library = Library()
    result = ask(
        WHO, {"reader": "unknown", "next": f"Thought: Again.\nAction: search[{query}]"}, tools=[library]
    )
    assert library.queries == [WHO]
    assert result["status"] == "not_found" and WHO in result["output"] and not result["sources"]


def test_looks_a_phrase_up_inside_an_open_article():
    text = "\n".join(
        [
            *(f"The bridge was designed to carry load number {n}." for n in range(40)),
            "Its architect was Ana Bell.",
        ]
    )
    script = {"reader": ["unknown", "Ana Bell"], "next": "Thought: Look closer.\nAction: lookup[architect]"}
    result = ask(WHO, script, tools=[Library(articles={"Lantern Bridge": text})])
    assert result["steps"][-1]["tool"] == "lookup" and result["answer"] == "Ana Bell"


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
        "item: rope; left: 3" in ask("stock?", {"router": "stock", "reader": "rope"}, tools=[stock])["output"]
    )


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [("Austria", "Australia", "no"), ("Iran", "Iranian", "yes"), ("USA", "United States", "yes")],
)
def test_code_decides_whether_two_values_are_the_same(first, second, same):
    library = Library(articles={"Alda": f"Alda: {first}.", "Brun": f"Brun: {second}."})
    result = ask("Are Alda and Brun in the same country?", {"reader": [first, second]}, tools=[library])
    assert result["answer"] == same


def test_lasting_longer_is_not_a_matter_of_dates():
    library = Library(
        articles={"Alda": "Alda, from 1924, will last for years.", "Brun": "Brun is a battery from 1980."}
    )
    assert (
        ask("Which battery will last longer, Alda or Brun?", {"reader": "Alda"}, tools=[library])["answer"]
        == "Alda"
    )


def test_searches_and_then_calculates():
    script = {
        "router": "search",
        "reader": "480 metres",
        "next": ["Thought: Halve it.\nAction: llm-math[480 / 2]", FINISH],
    }
    result = ask("What is half of the length of the Iron Gate?", script, names=["llm-math"])
    assert result["answer"] == "240"
    assert "480 metres" in result["sources"][-1]["quote"]


def test_code_compares_the_dates():
    result = ask("Which opened first, Lantern Bridge or Iron Gate?", {"reader": ["1931", "1904"]})
    assert result["answer"] == "Iron Gate"
    assert {source["title"] for source in result["sources"]} == {"Lantern Bridge", "Iron Gate"}


def test_an_outage_moves_on_to_another_source_and_is_named():
    result = ask(
        WHO,
        {"router": "archive", "reader": "Mira Kovac"},
        tools=[searcher("archive", down), searcher("atlas", bridge)],
    )
    assert result["status"] == "answered" and "The archive is down." in result["output"]


def test_a_question_that_the_users_own_collection_covers_does_not_leave_the_computer():
    tools = [searcher("archive", bridge), Library()]
    result = ask(WHO, {"router": "archive", "reader": "Mira Kovac"}, tools=tools)
    assert result["answer"] == "Mira Kovac" and {step["tool"] for step in result["steps"]} == {"search"}
    elsewhere = ask(
        "Who built the moon base?", {"router": "archive", "reader": "unknown", "next": FINISH}, tools=tools
    )
    assert "archive" in {step["tool"] for step in elsewhere["steps"]}


def test_with_every_source_down_the_answer_is_unverified_and_cites_nothing():
    result = ask(WHO, {"chat": "Perhaps Ana Bell [7]."}, tools=[searcher("archive", down)])
    assert result["status"] == "unverified" and not result["sources"]
    assert "Ana Bell" in result["output"] and "down" in result["output"] and "[7]" not in result["output"]


def test_a_source_that_is_down_gives_way_first_to_one_of_its_kind():
    kinds = [("online", down, "books"), ("web", bridge, "web"), ("offline", bridge, "books")]
    tools = [searcher(name, reply, family=family) for name, reply, family in kinds]
    result = ask(WHO, {"router": "online", "reader": "Mira Kovac"}, tools=tools)
    assert [step["tool"] for step in result["steps"]][:2] == ["online", "offline"]


def test_empty_sources_are_not_an_outage():
    result = ask("Who built the moon base?", {})
    assert result["status"] == "not_found" and "moon base" in result["output"] and not result["sources"]


def test_a_tool_that_raises_is_a_failed_step():
    result = ask(WHO, {"chat": "I do not know."}, tools=[searcher("archive", lambda query: 1 / 0)])
    assert result["steps"][0]["outcome"] == "failed" and "ZeroDivisionError" in result["steps"][0]["output"]


def test_the_step_limit_ends_the_run_with_what_was_found():
    actions = (f"Thought: More.\nAction: search[topic {n}]" for n in range(99))
    readings = iter(["unknown"] * 2 + ["Mira Kovac"])
    script = {"reader": lambda request: next(readings), "next": lambda request: next(actions)}
    pages = searcher(
        "search",
        lambda query: Findings((Source(query, "", f"On {query}: Mira Kovac designed the Lantern Bridge."),)),
    )
    result = ask(WHO, script, tools=[pages], max_steps=2)
    assert (result["status"], result["answer"]) == ("cut_short", "Mira Kovac")


def test_a_tool_that_hangs_does_not_outlast_the_time_budget():
    release = threading.Event()
    hanging = searcher("archive", lambda query: release.wait() and Findings(), cue="Lantern")
    result = ask(WHO, {"reader": "Mira Kovac"}, tools=[hanging, Library()], max_seconds=4)
    release.set()
    assert (result["status"], result["answer"]) == ("cut_short", "Mira Kovac")
    assert "did not finish in time" in result["output"]


def test_stop_keeps_the_words_already_shown():
    stop = threading.Event()

    def ramble(request):
        threading.Timer(0.3, stop.set).start()
        return "word " * 5000

    started = time.monotonic()
    result = ask("tell me a joke", ScriptedModel(script={"chat": ramble}, seconds_per_word=0.01), stop=stop)
    assert (
        result["status"] == "cut_short"
        and result["output"].startswith("word")
        and time.monotonic() - started < 30
    )


@pytest.mark.parametrize("share", [False, True])
def test_text_from_a_file_goes_into_no_outside_query_unless_allowed(share):
    secret = Source("notes.txt", "", "The Lantern Bridge project is led by Zed Quorra.", private=True)
    sent = []
    files = searcher("files", lambda query: Findings((secret,)), outside=False)
    web = searcher("web", lambda query: sent.append(query) or Findings())
    script = {
        "router": "files",
        "reader": "unknown",
        "next": ["Thought: Ask the web.\nAction: web[Zed Quorra]", FINISH],
    }
    ask(WHO, script, tools=[files, web], share_documents=share)
    assert any("Quorra" in query for query in sent) == share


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
