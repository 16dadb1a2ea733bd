"""Whatever the model emits and whatever a tool returns, a run ends within its budget with a valid result."""

import re
import time
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import StructuredTool

from question_answering import Options, load_agent
from question_answering.callbacks import EventHandler
from question_answering.errors import MalformedReply, ServiceDown
from question_answering.evidence.source import Findings, Source
from question_answering.llm.fitting import fit
from question_answering.strategies.registry import STRATEGIES
from question_answering.traits import Traits, make_tool
from tests.endurance.chaos import QUESTIONS, WORDS, check, erratic_model, odd_text, seeded

CONTEXT = 1024  # the least that the settings allow
SECONDS = 20
texts = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=25).map(" ".join)


class Unprintable:
    def __str__(self):
        raise RuntimeError("no text")


def erratic_tools(random, pages):
    def search(query: str) -> Findings:
        """Search for facts."""
        if random.random() < 0.15:
            raise random.choice([ServiceDown, KeyError, SystemExit])(odd_text(random))
        return Findings(tuple(random.sample(pages, random.randint(0, len(pages)))))

    def other(text: str) -> object:
        """Anything about the Alder lighthouse."""
        page = random.choice(pages).text
        odd = [None, True, float("nan"), 10**5000, b"\xff", [], [None], Unprintable(), {page: [page]}]
        return random.choice([*odd, page, page * 50, [Document(page)]])

    return [
        make_tool("search", search, Traits(searches=True, takes_request=True)),
        StructuredTool.from_function(other),
    ]


def tokens(request):
    return sum(len(message["content"].encode()) // 3 + 4 for message in request.messages())


def run_once(strategy, question, pages, seed):
    random, events = Random(seed), []
    pages = [*pages, ("Alder lighthouse", odd_text(random, 80)), (odd_text(random, 3), odd_text(random, 200))]
    sources = [Source(title, "", text) for title, text in pages]
    llm = erratic_model(random, context_tokens=CONTEXT)
    agent = load_agent(llm, ["llm-math"], strategy, extra_tools=erratic_tools(random, sources))
    history = [HumanMessage(QUESTIONS[0]), AIMessage("Maren Voss built it. " * 40)] * random.choice(
        [0, 0, 1, 20]
    )
    options = Options(max_steps=random.randint(1, 6), max_seconds=SECONDS)
    started = time.monotonic()
    try:
        result = agent.invoke(
            {"input": question, "chat_history": history},
            {"callbacks": [EventHandler(events.append)], "configurable": {"options": options}},
        )
    except MalformedReply:  # a clear error, allowed only while there is nothing to lose
        assert not any(event.kind == "step_finished" for event in events)
        return
    assert time.monotonic() - started < SECONDS / 2, "nothing here is slow, so the run waited for nothing"
    assert len(llm.requests) <= 10 + 6 * options.max_steps
    check(result, events)
    for request in llm.requests:
        assert tokens(fit(request, CONTEXT, tokens)) < CONTEXT
    for citation in result["sources"]:
        if citation["title"] != "other":
            assert any(letters(citation["quote"]) in letters(source.text) for source in sources)


def letters(text):
    return "".join(character for character in text if character.isascii() and character.isalpha())


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(seeded, max_examples=60)
@given(
    question=st.sampled_from(QUESTIONS)
    | st.tuples(st.sampled_from(QUESTIONS), texts).map(" ".join)
    | texts.filter(str.strip),
    pages=st.lists(st.tuples(texts, texts), max_size=2),
    seed=st.integers(0, 10**6),
)
def test_a_run_ends_in_time_with_a_valid_result_and_prompts_that_fit(strategy, question, pages, seed):
    run_once(strategy, question, pages, seed)


@pytest.mark.parametrize("encoders", [False, True])
def test_a_run_on_the_users_files_ends_with_a_valid_result(request, tmp_path, encoders):
    if encoders:
        request.getfixturevalue("with_encoders")
    on_files = ["Summarise 0.txt", "Who built the lighthouse in each file?", "Which files do you have?"]
    for seed in range(12 if encoders else 60):
        random, events, folder = Random(seed), [], tmp_path / str(seed)
        folder.mkdir()
        for number in range(random.randint(0, 3)):
            (folder / f"{number}.txt").write_bytes(odd_text(random, 80).encode(errors="replace"))
        agent = load_agent(erratic_model(random), ["documents"], random.choice(list(STRATEGIES)))
        options = Options(documents=[folder], max_steps=3)
        config = {"callbacks": [EventHandler(events.append)], "configurable": {"options": options}}
        with suppress(MalformedReply):
            result = agent.invoke({"input": random.choice([*QUESTIONS[:4], *on_files * 2])}, config)
            check(result, events)
            assert not any(re.match(r"\S+ failed: ", step["output"]) for step in result["steps"])
