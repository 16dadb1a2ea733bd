"""Servers that misbehave, and models with no constrained decoding."""

import itertools
import json
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.language_models import FakeListChatModel, FakeStreamingListLLM

from question_answering.asking import Json, Lines, OneOf, Role
from question_answering.errors import InputError, MalformedReply, ModelError, Stopped
from question_answering.llm import repair, servers
from question_answering.llm.bound import bind
from question_answering.llm.loading import load_llm
from question_answering.run import Run
from tests.conftest import CLOSED_PORT
from tests.llm.loopback import ChatServer, serving

ROLE = Role("reader", "Answer briefly.", (("Where does the Tagus end?", "Lisbon"),))
TOOLS = OneOf(("wikipedia", "llm-math", "none"))
SPANS = OneOf(("Douro", "the Douro", "Porto", "Spain", "12", "서울", "yes", "no"))
STEP = Lines((r"Thought: .{1,60}", r"Action: (search|finish)"), 2)
CITY = Json({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]})


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(servers, "_LEARNT", {})
    with serving(server := ChatServer()) as server.address:
        yield server


def ask(server, *arguments, run=None, **options):
    return bind(load_llm(server.address), run or Run()).ask(ROLE, *arguments, **options).text


@pytest.mark.parametrize(
    ("shape", "reply", "meant"),
    [
        (TOOLS, '"Wikipedia".', "wikipedia"),
        (TOOLS, "Action: wikipedia\nObservation: It is in Spain.\nFinal Answer: none", "wikipedia"),
        (TOOLS, "Either wikipedia or llm-math", None),
        (SPANS, "The Douro ends at **Porto**.", "Porto"),
        (SPANS, "It is not Porto.", None),
        (SPANS, "No information is given.", None),
        (SPANS, "No, it does not.", "no"),
        (SPANS, "About 12.5 or 112", None),
        (SPANS, "정답은 서울입니다.", "서울"),
        (
            STEP,
            "Sure!\n```\nThought: look\n\n**Action:** search\n```\nObservation: x",
            "Thought: look\nAction: search",
        ),
        (STEP, "Thought: look\nObservation: Porto\nThought: done\nAction: finish", None),
        (CITY, 'Here {it} is:\n```json\n{"city": "Porto"}\n```', '{"city": "Porto"}'),
        (CITY, '{"town": "Porto"}', None),
    ],
)
def test_a_near_miss_is_snapped_and_a_doubtful_one_is_not(shape, reply, meant):
    assert repair.snap(reply, shape, "Where does the Douro end?") == meant


@given(st.lists(st.integers(0, 60)))
def test_thinking_is_dropped_wherever_the_pieces_break(cuts):
    text = "<think>a < b</think>\n\nIf a < b [1], yes.<think>left open"
    pieces = [text[start:end] for start, end in itertools.pairwise([0, *sorted(cuts), len(text)])]
    assert "".join(repair.without_thinking(pieces)) == "If a < b [1], yes."


def test_a_thousand_spans_are_not_listed_again():
    spans = tuple(f"word{n}" for n in range(1000))
    hint = repair.describe(OneOf((*spans, "unknown")), " ".join(spans), in_full=True)
    assert "unknown" in hint and "word1" not in hint


@pytest.mark.parametrize("kind", [FakeListChatModel, FakeStreamingListLLM])
def test_any_model_is_asked_again_and_then_given_up_on(kind):
    model = bind(kind(responses=["Let me see.", "hmm, none</think>Wikipedia"]), Run())
    assert model.ask(ROLE, "Who?", TOOLS).text == "wikipedia"
    with pytest.raises(MalformedReply, match="stronger model"):
        bind(kind(responses=["Let me see."]), Run()).ask(ROLE, "Who?", TOOLS)


def test_a_server_gets_a_schema_and_examples_that_match_it(server):
    server.replies, run = ['{"reply": "Porto"}'], Run()
    assert ask(server, "Where?", SPANS, run=run) == "Porto"
    [body] = server.bodies
    assert body["model"] == "only-model" and body["chat_template_kwargs"] == {"enable_thinking": False}
    assert body["response_format"]["json_schema"]["schema"]["properties"]["reply"]["enum"] == list(
        SPANS.options
    )
    assert json.loads(body["messages"][2]["content"]) == {"reply": "Lisbon"}
    assert [run.usage[f"tokens_{kind}"] for kind in ("read", "reused", "written")] == [12, 30, 7]


def test_what_a_server_rejects_is_left_out(server):
    server.replies = [
        (400, "Unrecognized argument: chat_template_kwargs"),
        (400, "No schemas here"),
        "porto.",
    ]
    assert ask(server, "Where?", SPANS) == "Porto"
    assert not {"chat_template_kwargs", "response_format"} & set(server.bodies[-1])
    assert "only one of" in server.bodies[-1]["messages"][-1]["content"]


def test_a_repeated_lead_and_thinking_stay_out_of_free_text(server):
    server.replies = [["<thi", "nk>hm</th", "ink>\nIt ends", " at Por", "to."]]
    assert ask(server, "Where?", lead="It ends at") == " Porto."


def test_a_thought_with_only_its_closing_tag_is_dropped_and_a_quicker_model_named(server, caplog):
    server.replies = [["Okay, the user", " asks.</th", "ink>\n\nPor", "to."]]
    assert [ask(server, "Where?"), ask(server, "Where?")] == ["Porto.", "Porto."]
    assert caplog.text.count("qwen3:4b-instruct") == 1


def test_such_a_thought_is_not_the_answer_even_when_it_is_cut_off(server):
    server.replies = ["Okay, the user", "Hm.</think>OK", "Okay, the user asks.</think>Porto."]
    server.endings = ["length", "stop"]
    assert ask(server, "Where?") == "Porto."


def test_a_model_that_does_not_think_streams_from_its_second_reply(server):
    server.replies, pieces = [["Por", "to."]], []
    for _ in range(2):
        ask(server, "Where?", on_text=pieces.append)
    assert pieces == ["Porto.", "Por", "to."]


@pytest.mark.parametrize(
    ("ending", "broken", "cut"),
    [("stop", False, False), ("length", False, True), (None, False, True), (None, True, True)],
)
def test_a_reply_is_cut_unless_the_server_ends_it_properly(server, ending, broken, cut):
    server.replies, server.endings, server.promises_more = [["It ends at Por"]], [ending], broken
    reply = bind(load_llm(server.address), Run()).ask(ROLE, "Where?")
    assert (reply.text, reply.cut) == ("It ends at Por", cut)


def test_a_whole_decision_needs_no_finish_reason(server):
    server.replies, server.endings = ['{"reply": "Porto"}'], [None]
    assert ask(server, "Where?", SPANS) == "Porto"


def test_the_limit_goes_under_the_name_that_the_server_wants(server):
    server.replies = [(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."), "Porto"]
    assert [ask(server, "Where?", max_tokens=50) for _ in range(2)] == ["Porto", "Porto"]
    limits = [(body.get("max_tokens"), body.get("max_completion_tokens")) for body in server.bodies]
    assert limits == [(50, None), (None, 50), (None, 50)]


def test_a_prompt_fits_the_servers_context_and_shrinks_if_it_still_overflows(server):
    server.models = [{"id": "small", "max_model_len": 2048}]
    server.replies = [(400, "This model's maximum context length is 2048 tokens"), "네"]
    assert ask(server, "가나다 " * 9000 + "어디?") == "네"
    first, second = (body["messages"][-1]["content"] for body in server.bodies)
    assert len(second) < len(first) < 2048 and second.endswith("어디?")


def test_stop_works_while_the_server_is_silent_and_hangs_up(server):
    run, released = Run(), threading.Event()

    def stalls_then_runs_on():
        run.options.stop.set()
        released.wait(20)
        for _ in range(2000):
            time.sleep(0.01)
            yield "more "

    server.replies = [stalls_then_runs_on()]
    with pytest.raises(Stopped):
        ask(server, "Where?", run=run)
    assert run.usage["tokens_written"] == 0
    released.set()
    assert server.hung_up.wait(15)


@pytest.mark.parametrize(
    ("status", "remedy"), [(401, "QA_MODEL_API_KEY"), (404, "/v1"), (429, "Try again"), (500, "its log")]
)
def test_errors_name_the_remedy_and_never_the_key(server, monkeypatch, status, remedy):
    monkeypatch.setenv("QA_MODEL_API_KEY", "sk-very-secret")
    server.replies = [(status, "Trouble with sk-very-secret")]
    with pytest.raises(ModelError, match=remedy) as raised:
        ask(server, "Where?", SPANS)
    assert "very-secret" not in str(raised.value) and set(server.keys) == {"Bearer sk-very-secret"}


def test_a_key_for_openai_is_not_sent_to_another_server(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    assert ask(server, "Where?") == "Hello"
    assert set(server.keys) == {"Bearer no-key"}


def test_a_server_with_several_models_needs_one_named(server):
    server.models = [{"id": "a"}, {"id": "org/b:7"}]
    with pytest.raises(ModelError, match=r"#NAME.*a, org/b:7"):
        load_llm(server.address)
    server.address += "/v1#org/b:7"
    ask(server, "Where?")
    assert server.bodies[0]["model"] == "org/b:7"


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        (CLOSED_PORT, "cannot be reached. Start it"),
        ("ollama:any", "ollama serve"),
        ("ollama:", "ollama list"),
        ("http://", "must look like"),
        ("http://me:secret@127.0.0.1:9/v1", "QA_MODEL_API_KEY"),
    ],
)
def test_a_wrong_address_names_the_remedy(monkeypatch, name, remedy):
    monkeypatch.setenv("OLLAMA_HOST", CLOSED_PORT)
    with pytest.raises(ModelError, match=remedy):
        bind(load_llm(name), Run()).ask(ROLE, "Where?")


def test_a_name_is_not_a_model():
    with pytest.raises(InputError, match="load_llm"):
        bind("smollm2-135m", Run())
