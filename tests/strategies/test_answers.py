import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool

from question_answering.asking import Json, OneOf
from question_answering.errors import MalformedReply
from question_answering.evidence.source import Findings, Source
from question_answering.run import Run
from question_answering.strategies.registry import STRATEGIES
from question_answering.strategies.toolbox import Call, Toolbox
from tests.scripted import ScriptedModel
from tests.strategies.library import Library, ask
from tests.strategies.test_react import WHO, searcher

EXPLAIN = "Explain the history of the Lantern Bridge"
EARLIER = [HumanMessage("Who was Mira Kovac?"), AIMessage("An engineer.")]


@pytest.mark.parametrize(
    "request_text",
    [
        "Hi",
        "안녕",
        "thanks!",
        "tell me a joke",
        "make that shorter",
        "ㅋ" * 60,
        "Summarize this: our unpublished drug ZX-9 halves the relapse rate",
        "Please check my grammar: we has found a cure, see https://example.org/x",
        "영작해줘: 제안 기법은 정확도를 높였다",
        "what did I ask first?",
        '이 문장 논문체 영어로 바꿔줘: "정확도를 3.2%p 높였다"',
    ],
)
def test_small_talk_and_rewording_get_a_reply_and_no_search(request_text):
    result = ask(request_text, {"chat": "Here you are."}, history=EARLIER)
    assert (result["output"], result["status"], result["steps"]) == ("Here you are.", "answered", [])
    assert result["llm"].requests[0].turns == ("Who was Mira Kovac?", "An engineer.", request_text)


@pytest.mark.parametrize("rewritten", ["Where was Mira Kovac born?", "What do zebras eat?"])
def test_a_follow_up_is_searched_as_it_is_meant_even_if_the_rewrite_fails(rewritten):
    result = ask("Where was she born?", {"rewriter": rewritten, "reader": "Porto"}, history=EARLIER)
    assert "Mira Kovac" in result["inputs"][0] and "born" in result["inputs"][0]


@pytest.mark.parametrize(
    "question",
    [
        "Polish population in 2020?",
        "My laptop is overheating, find out why",
        "감사원",
        "ㅋ" * 60 + " 진짜?",
        "Is there water on Mars?",
    ],
)
def test_a_real_question_is_searched_as_it_stands(question):
    script = {"router": "search", "rewriter": question, "translator": question}
    assert ask(question, script, history=EARLIER)["inputs"][0] == question


@pytest.mark.parametrize(
    "request_text", ["Tell me about the Iron Gate", "I'd like to know about the Iron Gate."]
)
def test_a_factual_request_is_looked_up_even_if_the_model_would_rather_chat(request_text):
    result = ask(
        request_text, {"router": "none", "chat": "It is made of gold.", "writer": "It opened in 1904."}
    )
    assert result["output"].startswith("The Iron Gate is a viaduct designed by Paul Enders. [1] It opened in")


def test_an_earlier_answer_from_a_file_does_not_leak_through_a_follow_up():
    cited = {"title": "merger-plan.pdf", "url": "", "quote": "Zorblax buys Quux.", "private": True}
    history = [
        HumanMessage("what is planned?"),
        AIMessage("A takeover. [1]", additional_kwargs={"sources": [cited]}),
    ]
    sent = []
    web = searcher("web", lambda query: sent.append(query) or Findings())
    for rewritten in ("When was the takeover signed?", "When was it signed?"):
        ask(
            "When was it signed?",
            {"rewriter": rewritten, "chat": "I cannot say."},
            tools=[web],
            history=history,
        )
    assert sent == ["When was it signed? (planned)"]


@pytest.mark.parametrize(("target", "is_sent"), [("web", False), ("staff", True)])
def test_what_a_tool_of_the_user_returned_goes_back_to_it_and_to_no_public_search(target, is_sent):
    sent = []

    @tool
    def staff(query: str) -> str:
        """The staff list."""
        sent.append(query)
        return "The auditor is Zorblax Quux."

    toolbox = Toolbox({}, Run(), 8)
    tools = {"staff": staff, "web": searcher("web", lambda query: sent.append(query) or Findings())}
    toolbox.call_all([Call.of(staff, "auditor")])
    toolbox.call_all([Call.of(tools[target], "Zorblax Quux")])
    assert ("Zorblax Quux" in sent) == is_sent


def test_brackets_that_are_no_citation_stay():
    reply = "The interval is [3, 7], and a[0] is first [7]. See b[1"
    assert ask("hi", {"chat": reply})["output"] == reply.replace(" [7]", "")


def test_an_unrelated_page_is_no_explanation():
    tools = [searcher("search", lambda query: Findings((Source("Banana", "", "Bananas are yellow fruit."),)))]
    assert ask("Explain quantum tunnelling", {}, tools=tools)["status"] == "not_found"


def test_a_namesake_does_not_answer_for_someone_whom_no_source_names():
    result = ask("Where was Mira Novak born?", {"reader": "Porto", "next": "Thought: No.\nAction: finish"})
    assert (result["status"], result["answer"]) == ("not_found", None)


def test_a_change_of_subject_drags_nothing_along():
    assert ask(WHO, {"reader": "Mira Kovac"}, history=EARLIER)["inputs"][0] == WHO


def test_unsupported_sentences_and_invented_citations_are_dropped():
    prose = "The Lantern Bridge crosses the Velda [7]. The Lantern Bridge opened in 1932 [2]. "
    prose += "Mira Kovac designed the bridge. [2]"
    result = ask(EXPLAIN, {"writer": prose})
    assert result["output"] == "The Lantern Bridge crosses the Velda. [1] Mira Kovac designed the bridge. [2]"
    assert result["answer"] is None and "designed by Mira Kovac" in result["sources"][1]["quote"]


def test_a_korean_question_is_also_searched_in_english_and_answered_in_korean():
    library = Library(articles={"Velda": "The Velda basin is home to 350 million people."})
    script = {
        "translator": [
            "Explain the Velda basin",
            *["The Velda basin is home to 350 million people."] * 2,
            "Aliens built it.",
        ],
        "writer": "벨다 유역에는 3억 5천만 명이 삽니다 [1]. 벨다 유역에는 9억 명이 삽니다 [1]. "
        "외계인이 이것을 만들었습니다 [1].",
    }
    result = ask("벨다 유역에 대해 설명해줘", script, tools=[library])
    assert result["output"] == "벨다 유역에는 3억 5천만 명이 삽니다. [1]"
    assert library.queries[:2] in (
        ["벨다 유역에 대해 설명해줘", "Explain the Velda basin"],
        ["Explain the Velda basin", "벨다 유역에 대해 설명해줘"],
    )


def test_a_model_that_cannot_write_korean_quotes_the_sources():
    library = Library(articles={"한강": "한강은 서울을 지나 서해로 흐른다."})
    result = ask("한강에 대해 설명해줘", ScriptedModel(languages=("en",)), tools=[library])
    assert "한강은 서울을 지나 서해로 흐른다. [1]" in result["output"]


def test_sources_that_disagree_are_each_shown_with_their_date():
    sources = (
        Source(
            "Agency",
            "a",
            "Global kite sales reached 17.1 million in 2020.",
            published="2021-05-01",
            changing=True,
        ),
        Source(
            "Analyst",
            "b",
            "Global kite sales reached 17.8 million in 2020.",
            published="2021-01-09",
            changing=True,
        ),
    )
    tools = [searcher("search", lambda query: Findings(sources))]
    output = ask("How many were global kite sales in 2020?", {"reader": "17.1 million"}, tools=tools)[
        "output"
    ]
    assert (
        "Analyst, 2021-01-09: Global kite sales reached 17.8 million" in output
        and "As of 2021-05-01" in output
    )


def test_last_year_is_resolved_in_code_and_said():
    result = ask(
        "How many boats passed the Iron Gate last year?",
        {"reader": "unknown", "next": "Thought: No.\nAction: finish"},
    )
    year = re.search(r"in (20\d\d)\?", result["inputs"][0])[1]
    assert f'"last year" to mean {year}' in result["output"]


def test_bibtex_comes_from_what_was_cited_without_the_excluded_work():
    blank = {"url": "", "published": "2020-01-01", "authors": ["Ana Bell"], "doi": ""}
    cited = AIMessage(
        "Papers.", additional_kwargs={"sources": [blank | {"title": t} for t in ("R&D one", "Two", "Three")]}
    )
    result = ask(
        "방금 그 논문들 BibTeX로 뽑아줘. 두 번째 거는 빼고", {}, history=[HumanMessage("papers"), cited]
    )
    assert re.findall(r"title = \{(.*)\}", result["output"]) == [r"R\&D one", "Three"]
    assert result["status"] == "answered" and not result["steps"]


WORDS = [
    "Lantern",
    "Bridge",
    "Mira Kovac",
    "1931",
    "was",
    "not",
    "designed",
    "[7]",
    "[1]",
    "<|im_end|>",
    "한강은",
    "$5",
    "#E1",
]
TEXT = st.lists(
    st.sampled_from([*WORDS, ".", "\n", "## ", "| ", "(", '"']) | st.text(max_size=4), max_size=30
).map(" ".join)


@settings(max_examples=120, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(
        [WHO, EXPLAIN, "Which is older, Lantern Bridge or Mira Kovac?", "Are Mira and Lantern the same age?"]
    ),
    st.sampled_from(list(STRATEGIES)),
    st.lists(st.tuples(TEXT, TEXT), max_size=3),
    TEXT,
    st.randoms(use_true_random=False),
)
def test_whatever_tools_and_model_return_the_result_is_valid(question, strategy, pages, prose, random):
    def reply(request):
        if isinstance(request.shape, OneOf):
            return random.choice(request.shape.options)
        if request.shape is None or isinstance(request.shape, Json):
            return prose
        word = random.choice(WORDS[:7])
        replies = [
            f"Thought: hm\nAction: search[{word}]",
            f"Thought: hm\nAction: lookup[{word}]",
            f"About {word}?",
        ]
        replies += [f"#E1 = search[{word}]\n#E2 = read[When #E1?]", f"Topic: {word}\n- {word}\n- Bridge"]
        return random.choice([text for text in replies if request.shape.accepts(text)] or [prose])

    sources = tuple(Source(title, "", text) for title, text in pages)
    roles = ["router", "reader", "next", "planner", "asker", "outliner", "recaller", "writer", "chat"]
    try:
        result = ask(
            question,
            dict.fromkeys(roles, reply),
            strategy,
            tools=[searcher("search", lambda query: Findings(sources))],
        )
    except MalformedReply:
        return  # the model never managed a first step, which is said in so many words
    assert result["output"] and result["status"] in ("answered", "unverified", "not_found", "cut_short")
    assert {int(n) for n in re.findall(r"\[(\d+)\]", result["output"])} == {
        source["n"] for source in result["sources"]
    }
    assert all(any(cited["quote"] in source.text for source in sources) for cited in result["sources"])


def test_a_title_is_not_taken_for_small_talk():
    library = Library(articles={"Your Turn": "Your Turn is a song by Mina Roth."})
    result = ask("Who sang Your Turn?", {"router": "none", "reader": "Mina Roth"}, tools=[library])
    assert result["answer"] == "Mina Roth"


TWINS = {"Ana Bell": "Ana Bell was born on 3 May 1941.", "Ida Moss": "Ida Moss was born on 2 May 1950."}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which of them was born first?", "Ana Bell"),
        ("How many years apart were they born?", "8 years"),
        ("Was Ana Bell born after Ida Moss?", "no"),
        ("Is Ana Bell older than Ida Moss?", "yes"),
    ],
)
def test_them_means_the_last_two_subjects_and_code_compares_their_dates(question, answer):
    history = [
        message
        for name in TWINS
        for message in (
            HumanMessage(f"Who is {name}?"),
            AIMessage(
                "A poet.", additional_kwargs={"sources": [{"title": name, "url": "", "quote": "A poet."}]}
            ),
        )
    ]
    script = {"reader": ["3 May 1941", "2 May 1950"]}
    assert ask(question, script, tools=[Library(articles=TWINS)], history=history)["answer"] == answer


def test_an_empty_reply_is_not_shown_as_an_answer():
    result = ask("Hello", {"chat": ""})
    assert result["status"] == "not_found" and "no reply" in result["output"]


def test_an_unbacked_sentence_gives_way_to_its_source_and_no_cause_is_made_up():
    result = ask(EXPLAIN, {"writer": "The Lantern Bridge crosses the Velda because Mira Kovac designed it."})
    assert result["output"].startswith("The Lantern Bridge crosses the Velda. [1]")
    assert "because" not in result["output"]


def test_what_the_model_recalls_steers_the_choice_and_is_never_shown():
    filler = "\n".join(f"Boat number {n} sailed the Velda in a flood year." for n in range(150))
    library = Library(articles={"Velda": f"{filler}\nSnow melts in the hills each spring."})
    script = {"recaller": "Snow melts in the hills in spring, and dragons wake.", "writer": ""}
    result = ask("Explain how the Velda can flood", script, tools=[library])
    assert "Snow melts in the hills each spring." in result["output"] and "dragons" not in result["output"]


@pytest.mark.parametrize(
    ("shorter", "marks"), [("Mira Kovac designed it.", " [1]"), ("Aliens built it.", "")]
)
def test_a_shortened_answer_keeps_the_citations_that_still_back_it(shorter, marks):
    first = ask(WHO, {"reader": "Mira Kovac"})
    history = [HumanMessage(WHO), AIMessage(first["output"], additional_kwargs={"sources": first["sources"]})]
    result = ask("Make that shorter", {"chat": shorter}, history=history)
    assert result["output"] == shorter + marks
    assert all("designed by Mira Kovac" in source["quote"] for source in result["sources"])


def test_a_phrase_that_only_describes_the_things_asked_for_gives_way_to_their_names():
    text = "The Velda has steel bridges. The bridges over the Velda are Iron Gate, Sky Arch and Mill Span."
    script = {"reader": "steel bridges", "writer": "", "next": "Thought: Done.\nAction: finish"}
    result = ask("Which bridges does the Velda have?", script, tools=[Library(articles={"Velda": text})])
    assert result["answer"] is None and "Iron Gate, Sky Arch and Mill Span" in result["output"]


def test_an_explanation_is_searched_again_in_the_words_of_its_gist(monkeypatch):
    monkeypatch.setattr(
        "question_answering.agent.load_ranker", lambda _: lambda q, text: 6 if "Snow" in text else -2
    )
    boats = "\n".join(f"Boat number {n} sailed the river in a wet year." for n in range(150))
    library = Library(articles={"River": boats, "Snow melt": "Snow melt swells a river in spring."})
    result = ask("Why does a river rise?", {"recaller": "Snow melt\n", "writer": ""}, tools=[library])
    assert (
        result["inputs"][-1] == "Snow melt" and result["output"] == "Snow melt swells a river in spring. [1]"
    )
