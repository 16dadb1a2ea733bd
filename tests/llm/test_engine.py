import json
import threading
from concurrent.futures import ThreadPoolExecutor

import llama_cpp
import pytest
from langchain_core.messages import HumanMessage, SystemMessage

from question_answering import load_agent
from question_answering.asking import Json, Lines, OneOf, Role
from question_answering.callbacks import EventHandler
from question_answering.errors import ModelError
from question_answering.llm import engine as engine_module
from question_answering.llm.backend import Request, Tally
from question_answering.llm.chat_model import ChatGGUF
from question_answering.llm.engine import Engine
from question_answering.llm.sequence import Sequence
from question_answering.llm.weights import Weights
from question_answering.settings import Settings
from tests.llm.hybrid import write_hybrid
from tests.strategies.library import ARTICLES, Library

READER = Role("reader", "Answer with one word. " * 8, (("Capital of Spain?", "Madrid"),))
POET = Role("poet", "Write a poem about the subject. " * 8)
EVIDENCE = "".join(f"Fact {n} is that the river is {n * 7} km long.\n" for n in range(10))


@pytest.fixture(scope="module")
def hybrid_gguf(llama_cpp_models, tmp_path_factory):
    return write_hybrid(tmp_path_factory.mktemp("hybrid") / "hybrid.gguf", llama_cpp_models)


@pytest.fixture(params=["small_gguf", "hybrid_gguf"])
def start(request):
    """Starts an engine, as a new process would."""
    return lambda: Engine(request.getfixturevalue(request.param), 2048, Settings())


@pytest.fixture
def engine(small_gguf):
    return Engine(small_gguf, 2048, Settings())


def ask(engine, role, text, shape=None, max_tokens=8, **more):
    tally = Tally()
    return "".join(engine.stream(Request(role, (text,), shape, max_tokens, **more), tally)), tally


def test_replies_have_their_shape_whatever_the_model(start):
    engine = start()
    options = ("똠얌꿍 뷁 🏋️", 'say "no"\\', "a/b")
    assert ask(engine, READER, "Pick", OneOf(options), 60)[0] in options
    assert ask(engine, READER, "Pick", OneOf(options[:1]), 60)[0] == options[0]
    lines = Lines((r"1/\[[a-c]{2}\]", r"2 (x|y)", "3"), required=2)
    assert lines.accepts(ask(engine, READER, "Plan", lines, 60)[0])
    schema = {"type": "object", "properties": {"on": {"type": "boolean"}}, "required": ["on"]}
    text, _ = ask(engine, READER, "Set", Json(schema | {"additionalProperties": False}), 60)
    assert isinstance(json.loads(text)["on"], bool)


def test_weighing_options_finds_the_likeliest_as_a_whole(start):
    engine = start()
    options = ("Paris", "Paris is big", "Pa", "Lyon", "the city of Lyon on the river Rhone", "서울")

    def pick(offered, bias):
        return ask(engine, READER, "Capital of France?", OneOf(offered, bias), 60, lead="City: ")

    winner, tally = pick(options, (0.0,) * len(options))
    assert 0 < tally.confidence <= 1
    assert all(pick((other, winner), (0.0, 0.0))[0] == winner for other in options if other != winner)
    for favoured in options:
        assert pick(options, tuple(-500.0 * (option != favoured) for option in options))[0] == favoured


def test_a_first_word_that_leads_nowhere_does_not_decide(engine):
    options = ("The bicycle sleeps purple", "Paris")
    asked = engine, Role("chat", "Answer in a full sentence."), "What is the capital of France?"
    assert ask(*asked, OneOf(options), 20)[0] == options[0]
    assert ask(*asked, OneOf(options, (0.0, 0.0)), 20)[0] == "Paris"


def test_only_new_tokens_are_read_when_roles_take_turns(start):
    engine = start()
    _, first = ask(engine, READER, f"{EVIDENCE}How long?")
    ask(engine, POET, "Rain")
    again, second = ask(engine, READER, f"{EVIDENCE}One more fact.\nHow long?")
    assert first.tokens_read > 180
    assert second.tokens_read < 30
    assert ask(engine, POET, "Snow")[1].tokens_read < 15
    assert again == ask(start(), READER, f"{EVIDENCE}One more fact.\nHow long?")[0]


def test_a_full_memory_cache_never_restores_another_prompts_state(small_gguf):
    prompts = [
        (READER, f"{EVIDENCE}Capital of France?"),
        (POET, f"Snow\n{EVIDENCE}"),
        (READER, f"{EVIDENCE}Capital of Peru?"),
    ]
    crowded, uncached = (Engine(small_gguf, 2048, Settings(prompt_cache_mb=size)) for size in (8, 0))
    replies = [ask(crowded, *prompt) for prompt in prompts]
    assert replies[-1][1].tokens_read < 30
    assert replies[-1][0] == ask(uncached, *prompts[-1])[0]


def test_a_restart_is_warm_and_a_damaged_cache_is_rebuilt(start):
    reply, cold = ask(start(), READER, "Capital of France?")
    same, warm = ask(start(), READER, "Capital of France?")
    assert same == reply and warm.tokens_read < 20 < warm.tokens_reused
    (saved,) = (Settings().data_dir / "prompts").iterdir()
    data = saved.read_bytes()
    saved.write_bytes(data[:-4000] + bytes(4000))
    same, rebuilt = ask(start(), READER, "Capital of France?")
    assert same == reply and rebuilt.tokens_read == cold.tokens_read
    assert saved.read_bytes()[-4000:] != bytes(4000)


def test_works_when_the_cache_folder_cannot_be_written(small_gguf, tmp_path):
    (tmp_path / "file").touch()
    engine = Engine(small_gguf, 2048, Settings(data_dir=tmp_path / "file"))
    ask(engine, READER, "Capital of France?")
    ask(engine, POET, "Rain")
    assert ask(engine, READER, "Capital of Peru?")[1].tokens_read < 20


def test_guessing_ahead_does_not_change_the_reply(engine, monkeypatch):
    request = "Repeat this: The quick brown fox jumps over the lazy dog near the river."
    guessed, _ = ask(engine, Role("chat", "Repeat exactly."), request, max_tokens=9, lead="The quick")
    monkeypatch.setattr(engine_module, "_copied_next", lambda tokens: [])
    assert "brown fox jumps" in guessed
    assert guessed == ask(engine, Role("chat", "Repeat exactly."), request, max_tokens=9, lead="The quick")[0]


def test_a_guess_follows_the_longest_earlier_match():
    assert engine_module._copied_next([1, 2, 3, 7, 8, 9, 5, 2, 3, 6, 1, 2, 3]) == [7, 8, 9]
    assert engine_module._copied_next([1, 2, 3, 4, 2]) == engine_module._copied_next([1]) == []


def test_batches_are_filled_to_whole_groups_and_the_filler_is_forgotten(small_gguf, monkeypatch):
    weights, sizes, decode = Weights(small_gguf), [], llama_cpp.llama_decode
    tokens = weights.tokenize("One, two, three, four, five, six, seven,")
    whole, parted = Sequence(weights, 256, 1), Sequence(weights, 256, 1)
    whole.read(tokens)
    monkeypatch.setattr(
        llama_cpp, "llama_decode", lambda c, batch: sizes.append(batch.n_tokens) or decode(c, batch)
    )
    for part in (tokens[:6], tokens[6:7], tokens[7:]):
        parted.read(part)
    assert sizes == [8, 1, 8] and parted.state_size == whole.state_size
    assert weights.text_of(int(parted.logits_after(len(tokens)).argmax())) == " eight"


@pytest.mark.parametrize("checks_before_stop", [1, 60])
def test_stop_while_reading_or_writing_leaves_the_model_usable(engine, checks_before_stop):
    expected, _ = ask(engine, READER, "Capital of France?")
    checks = iter(range(10_000))
    endless = Lines((r"[a-z ]{2000}",))
    _, tally = ask(
        engine, POET, EVIDENCE * 3, endless, 900, interrupted=lambda: next(checks) >= checks_before_stop
    )
    assert tally.tokens_read <= 256 if checks_before_stop == 1 else 0 < tally.tokens_written <= 60
    assert ask(engine, READER, "Capital of France?")[0] == expected


def test_two_tabs_each_get_their_own_reply(engine):
    questions = ["Capital of France?", "Capital of Japan?"] * 2
    alone = [ask(engine, READER, question)[0] for question in questions]
    together = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda question: (together.wait(), ask(engine, READER, question)[0])[1], questions)
    assert list(replies) == alone and alone[0] != alone[1]


def test_the_chat_model_streams_stops_and_keeps_the_callers_text_off_the_disk(small_gguf):
    llm = ChatGGUF(model_path=str(small_gguf), context_tokens=1280, max_tokens=12)
    messages = [
        SystemMessage("My secret plan is to be brief. " * 5),
        HumanMessage("Name the capital of France."),
    ]
    whole = llm.invoke(messages)
    assert whole.text == "".join(chunk.text for chunk in llm.stream(messages))
    assert "Paris" in whole.text and whole.usage_metadata["output_tokens"] > 0
    assert llm.invoke(messages, stop=["Paris"]).text == whole.text.partition("Paris")[0]
    assert not (Settings().data_dir / "prompts").exists()
    assert ChatGGUF(model_path=str(small_gguf), context_tokens=1280).backend is llm.backend


@pytest.mark.parametrize(
    ("size", "cause"), [(None, "cannot be opened"), (0, "not a GGUF"), (3_000_000, "cut short")]
)
def test_a_bad_model_file_names_its_cause(small_gguf, tmp_path, size, cause):
    path = tmp_path / "bad.gguf"
    if size is not None:
        with small_gguf.open("rb") as file:
            path.write_bytes(file.read(size) or b"<html>")
    with pytest.raises(ModelError, match=cause):
        ChatGGUF(model_path=str(path))


@pytest.mark.parametrize("strategy", ["zero-shot-react", "plan-and-solve", "self-ask", "report"])
def test_a_real_model_searches_and_cites(small_gguf, with_encoders, strategy):
    agent = load_agent(ChatGGUF(model_path=str(small_gguf)), [], strategy, extra_tools=[Library()])
    result = agent.invoke({"input": "Who designed the Lantern Bridge?"})
    assert result["steps"][0]["tool"] == "search"
    assert result["status"] == "answered" and result["sources"]
    assert all(source["quote"] in ARTICLES[source["title"]] for source in result["sources"])


def test_a_long_page_and_a_long_history_fit_a_small_context(small_gguf, with_encoders):
    llm = ChatGGUF(model_path=str(small_gguf), context_tokens=2048)
    filler = " ".join(f"강가의 {n}번째 공원에는 나무가 많다." for n in range(550))
    page = f"{filler}\n한강의 새벽대교는 1907년에 개통되었다.\n{filler}"
    history = [(role, "다리에 관한 긴 이야기입니다. " * 10) for _ in range(20) for role in ("human", "ai")]
    agent = load_agent(llm, [], extra_tools=[Library(articles={"한강": page})])
    events, asked = [], {"input": "한강의 새벽대교는 언제 개통되었나요?", "chat_history": history}
    result = agent.invoke(asked, {"callbacks": [EventHandler(events.append)]})
    assert len(page.encode()) > 50_000
    read = [event.prompt for event in events if event.kind == "prompt_sent" and event.role == "next"]
    assert "1907년에 개통되었다" in read[0]
    assert result["status"] in ("answered", "not_found"), (
        "this model reads no Korean, so it may miss the answer"
    )
    _, tally = ask(llm.backend, READER, page[:3000])
    assert 1000 < tally.tokens_read + tally.tokens_reused < 2048
