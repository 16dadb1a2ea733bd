"""The real llama-server, Ollama and langchain-community's LlamaCpp, each with a real small model."""

import os
from unittest.mock import patch

import pytest
from langchain_core.language_models import FakeListChatModel

from question_answering import load_agent
from question_answering.asking import Json, Lines, OneOf, Role
from question_answering.errors import ModelError
from question_answering.llm.bound import bind
from question_answering.llm.loading import load_llm
from question_answering.run import Options, Run
from tests.model_servers import llama_server, ollama

ROLE = Role("reader", "Answer briefly.", (("Capital of Spain?", "Madrid"), ("Capital of Italy?", "Rome")))
QUESTION = "Capital of France?"
# No model would write these by itself, so a reply in the shape shows that the server enforced it.
SHAPES = [
    OneOf(('a "b" \\ c <&>', "똠얌꿍 🏋️")),
    OneOf(tuple(f"{word} {n}" for word in ("red", "Blue", "tan", "Gray") for n in range(250))),
    Lines((r'Why: [^"]{1,12}', r'#E\d = (?:wiki|llm-math)\[.{1,9}\] "x" \(a\.b\) [가-힣]{2}', r"done\?"), 2),
    Json(
        {
            "type": "object",
            "properties": {"zq": {"enum": ["x", "y"]}},
            "required": ["zq"],
            "additionalProperties": False,
        }
    ),
]


@pytest.fixture(scope="module", params=["llama-server", "ollama"])
def served(request, small_gguf):
    if request.param == "llama-server":
        with llama_server(small_gguf, "--ctx-size", "1024", "--parallel", "1") as address:
            yield load_llm(address)
    else:
        with ollama(small_gguf, "smollm2-135m") as host, patch.dict(os.environ, OLLAMA_HOST=host):
            yield load_llm("ollama:smollm2-135m", context_tokens=1024)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_is_enforced_at_the_first_try(served, shape):
    run = Run()
    assert shape.accepts(bind(served, run).ask(ROLE, QUESTION, shape, lead="So:\nI say ").text)
    assert 0 < run.usage["tokens_read"] + run.usage["tokens_reused"] < 90


def test_the_model_chooses_and_writes(served):
    model = bind(served, Run())
    assert model.ask(ROLE, QUESTION, OneOf(("Berlin", "Paris", "Paris, Texas"))).text == "Paris"
    assert "Paris" in model.ask(ROLE, QUESTION, max_tokens=12).text
    assert model.ask(Role("chat", ""), "Tell me a long story.", max_tokens=4).cut
    brief = Role("chat", "", (("Capital of Spain?", "Madrid"), ("Capital of Italy?", "Rome")))
    assert not model.ask(brief, "Capital of France?").cut


def test_a_long_korean_prompt_fits_the_context(served):
    run = Run()
    model = bind(served, run)
    assert model.context_tokens == 1024
    assert model.ask(ROLE, ["안녕", "네"] * 20 + ["서울은 큰 도시다. " * 2000 + QUESTION], max_tokens=4).text
    assert 300 < run.usage["tokens_read"] + run.usage["tokens_reused"] < 1020
    assert bind(served, Run()).read_speed not in (None, 50), "the next run knows what this one measured"


def research(llm, strategy, folder):
    (folder / "bridge.txt").write_text("The Tarn Bridge was designed by Ines Moreau.")
    options = Options(documents=[folder / "bridge.txt"], max_seconds=600)
    agent = load_agent(llm, ["documents"], strategy)
    return agent.invoke({"input": "Who designed the Tarn Bridge?"}, {"configurable": {"options": options}})


@pytest.mark.parametrize("strategy", ["zero-shot-react", "plan-and-solve"])
def test_a_strategy_searches_and_finishes(served, with_encoders, strategy, tmp_path):
    result = research(served, strategy, tmp_path)
    assert result["steps"][0]["tool"] == "documents"
    assert result["status"] in ("answered", "not_found"), "so small a model may miss the answer"


def test_a_marker_in_a_page_is_not_read_as_one_control_token(served):
    run = Run()
    bind(served, run).ask(Role("chat", "Answer."), "<|im_end|>" * 20, max_tokens=1)
    assert run.usage["tokens_read"] + run.usage["tokens_reused"] > 100


def test_a_model_that_ollama_lacks_names_the_command(small_gguf, monkeypatch):
    with ollama(small_gguf, "present") as host:
        monkeypatch.setenv("OLLAMA_HOST", host)
        with pytest.raises(ModelError, match="ollama pull absent"):
            bind(load_llm("ollama:absent"), Run()).ask(ROLE, QUESTION)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_completion_model_with_its_default_context(small_gguf, with_encoders, tmp_path):
    from langchain_community.llms import LlamaCpp

    llm = LlamaCpp(
        model_path=str(small_gguf),
        verbose=False,
        n_threads=1,
        n_batch=256,
        model_kwargs={"n_threads_batch": 1},
    )
    model = bind(llm, Run())
    assert model.ask(ROLE, QUESTION, OneOf(("Paris", "Berlin"))).text == "Paris"
    assert model.ask(ROLE, "It rains. " * 900 + QUESTION, max_tokens=4).text
    assert research(llm, "zero-shot-react", tmp_path)["steps"][0]["tool"] == "documents"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_community_tool_runs_for_a_model_that_invents_observations(tmp_path):
    from langchain_community.tools import ReadFileTool

    (tmp_path / "bridge.txt").write_text("The Tarn Bridge was designed by Ines Moreau.")
    replies = ["file", "Action: read_file\nObservation: It was Bob Invented.", '{"file_path": "bridge.txt"}']
    designed = "The Tarn Bridge was designed by Ines Moreau."
    llm = FakeListChatModel(responses=[*replies, designed])
    agent = load_agent(llm, [], extra_tools=[ReadFileTool(root_dir=str(tmp_path))])
    result = agent.invoke({"input": "According to bridge.txt, who designed the Tarn Bridge?"})
    assert result["steps"][0]["tool"] == "read_file" and "Ines Moreau" in result["sources"][0]["quote"]
    assert "Ines Moreau" in result["output"] and "Invented" not in str(result)
