import re

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from question_answering import load_agent, load_llm
from question_answering.evidence.source import Findings, Source
from question_answering.markup import answer_html
from question_answering.request import Task
from tests.scripted import ScriptedModel, finishes
from tests.strategies.library import DESIGNED, WHO, Library, ask, searcher

EARLIER = [HumanMessage("Who was Mira Kovac?"), AIMessage("An engineer.")]
EXPLAIN = "Tell me about the Iron Gate"
VIADUCT = "The Iron Gate is a viaduct designed by Paul Enders."


def explain(written, task="explain", **script):
    return ask(EXPLAIN, {"understander": task, "writer": written, **script})


def cited(text, *quotes):
    sources = [
        {"n": n, "title": "Iron Gate", "url": "u", "quote": quote} for n, quote in enumerate(quotes, 1)
    ]
    return [HumanMessage(EXPLAIN), AIMessage(text, additional_kwargs={"sources": sources})]


@pytest.mark.parametrize(("task", "role"), [("chat", "chat"), ("write", "chat"), ("edit", "editor")])
def test_talk_writing_and_editing_get_a_reply_and_no_search(task, role):
    result = ask("something", {"understander": task, role: "Here you are."}, history=EARLIER)
    assert (result["output"], result["status"], result["steps"]) == ("Here you are.", "answered", [])
    assert result["llm"].requests[-1].turns == ("Who was Mira Kovac?", "An engineer.", "something")


def test_with_the_encoder_sure_the_chat_model_is_not_asked_what_is_meant(with_encoders):
    result = ask("what is 12.5% of 640", {}, names=["llm-math"])
    assert result["answer"] == "80" and not result["llm"].requests


@pytest.mark.parametrize(
    ("rewritten", "searched"),
    [("Where was Mira Kovac born?",) * 2, ("What do zebras eat?", "Where was she born?")],
)
def test_a_follow_up_is_searched_as_it_is_meant_unless_the_rewrite_strays(rewritten, searched):
    assert (
        ask("Where was she born?", {"rewriter": rewritten, "next": finishes("unknown")}, history=EARLIER)[
            "inputs"
        ][0]
        == searched
    )


def test_a_question_is_taken_out_of_a_chatty_message():
    message = f"Long day at the office today. Anyway, my son keeps asking. {WHO} Thanks!"
    assert ask(message, {"rewriter": WHO, "next": DESIGNED})["inputs"] == [WHO]


def test_brackets_that_are_no_citation_stay():
    reply = "The interval is [3, 7], and a[0] is first [7]. See b[1"
    assert ask("3 7 0 1", {"understander": "chat", "chat": reply})["output"] == reply.replace(" [7]", "")


def test_an_edit_keeps_the_users_own_marks():
    reply = "Earlier work [1] found no effect."
    assert (
        ask("fix: Earlier work [1] find no effect.", {"understander": "edit", "editor": reply})["output"]
        == reply
    )


def test_facts_from_memory_are_marked_and_search_being_off_is_said():
    result = ask(WHO, {"chat": "Ana Bell did."}, tools=[])
    assert result["status"] == "unverified" and "No search tool is switched on." in result["output"]
    assert ask("hm", {"understander": "chat", "chat": "It opened in 1904."})["status"] == "unverified"


def test_an_empty_reply_is_not_shown_as_an_answer():
    assert ask("hi", {"understander": "chat", "chat": " "})["status"] == "not_found"


def test_an_answer_of_low_confidence_is_withheld_and_its_quote_shown(with_encoders):
    library = Library(
        articles={"Lantern Bridge": "The lamps of the Lantern Bridge were repaired by Ana Bell."}
    )
    script = {"next": finishes("Ana Bell", "The Lantern Bridge was designed by Ana Bell.")}
    result = ask(WHO, script, tools=[library])
    assert (result["status"], result["answer"]) == ("not_found", None)
    assert "may not answer" in result["output"] and "repaired by Ana Bell" in result["output"]
    assert "**" not in result["output"]


BRIDGE = {
    "Lantern Bridge": "The Lantern Bridge crosses the Velda. Mira Kovac designed the bridge. It is red."
}


@pytest.mark.parametrize("strategy", ["zero-shot-react", "plan-and-solve"])
def test_where_the_encoders_agree_the_chat_model_reads_nothing(with_encoders, strategy):
    result = ask(WHO, {"planner": f"#E1 = search[{WHO}]"}, strategy, tools=[Library(articles=BRIDGE)])
    assert result["output"] == "**Mira Kovac** designed the bridge. [1]"
    assert {request.role.name for request in result["llm"].requests} <= {"planner"}


def test_the_users_instructions_need_the_chat_model(with_encoders):
    result = ask(WHO, {"next": DESIGNED}, tools=[Library(articles=BRIDGE)], instructions="Be formal.")
    assert result["llm"].prompts("next")[0].endswith("Be formal.") and result["answer"] == "Mira Kovac"


def test_a_verdict_comes_first():
    script = {"understander": "verify", "next": finishes("no", VIADUCT)}
    assert ask("Was the Iron Gate designed by Kovac?", script)["output"].startswith(f"**No**. {VIADUCT} [1]")


def test_an_unrelated_page_is_no_explanation(with_encoders):
    tools = [searcher("search", lambda query: Findings((Source("Banana", "", "Bananas are yellow fruit."),)))]
    assert ask("Explain quantum tunnelling", {}, tools=tools)["status"] == "not_found"


def test_notes_that_the_writer_finds_no_answer_in_are_not_given_as_one():
    assert explain("unknown")["status"] == "not_found"


def test_unsupported_sentences_and_invented_citations_are_dropped():
    output = explain(f"{VIADUCT} [7] Millions visit Paris. It opened in 1905 and is 480 metres long.")[
        "output"
    ]
    assert output == f"{VIADUCT} [1] It opened in 1904 and is 480 metres long. [2]"


def test_without_the_checker_the_chat_model_judges_each_sentence():
    written = "Paul Enders designed the Iron Gate."
    assert explain(written, judge="true")["output"] == f"{written} [1]"
    assert explain(written, judge="false")["output"] == f"{VIADUCT} [1]"


def test_a_piece_keeps_its_form_and_loses_lines_with_facts_of_their_own():
    written = (
        "Quiz:\n1. Who designed it? Paul Enders.\n2. It fell in 1999.\n3. When did it open? In 1904.\n\n"
    )
    written += "| Part | Size |\n|---|---|\n| Iron Gate | 480 metres |"
    assert explain(written, "compose")["output"] == (
        "Quiz:\n1. Who designed it? Paul Enders. [1]\n2. When did it open? In 1904. [2]\n\n"
        "| Part | Size |\n|---|---|\n| Iron Gate | 480 metres [2] |"
    )


def test_a_changed_answer_keeps_its_facts_and_their_citations():
    history = cited(f"{VIADUCT} [1] It opened in 1904 and is long. [2]\n\nAs of 2020.", "Q1", "Q2")
    script = {"understander": "rework", "reworker": "- It opened in 1904.\n- It cost 5 million."}
    result = ask("shorter, as a list", script, history=history)
    assert (result["output"], result["steps"]) == ("- It opened in 1904. [1]", [])
    assert [source["quote"] for source in result["sources"]] == ["Q2"]


def test_a_changed_answer_without_citations_is_marked_if_it_brings_new_facts():
    script = {"understander": "rework", "reworker": ["An engineer, in short.", "An engineer born in 1890."]}
    model = ScriptedModel(script=script)
    assert [ask("shorter", model, history=EARLIER)["status"] for _ in "ab"] == ["answered", "unverified"]


def test_a_korean_question_is_also_searched_in_english_and_answered_in_korean():
    script = {"translator": WHO, "next": finishes("미라 코바치", "랜턴 다리는 미라 코바치가 설계했습니다.")}
    result = ask("랜턴 다리는 누가 설계했어?", script)
    assert result["inputs"] == ["랜턴 다리는 누가 설계했어?", WHO]
    assert "Write in Korean." in result["llm"].prompts("next")[0]
    assert result["output"].startswith("랜턴 다리는 **미라 코바치**가 설계했습니다. [1]")


def test_a_model_that_cannot_write_korean_quotes_the_sources():
    model = ScriptedModel(script={"understander": "explain"}, languages=("en",))
    result = ask(
        "한강 설명해줘",
        model,
        tools=[Library(articles={"한강": "한강은 서울을 지나 서해로 흐른다. 설명해 준다."})],
    )
    assert result["output"].startswith(
        "출처의 내용은 다음과 같습니다:\n\n한강은 서울을 지나 서해로 흐른다. [1]"
    )


def test_sources_that_disagree_are_each_shown_with_their_date(with_encoders):
    sources = tuple(
        Source(
            title, title, f"Global kite sales reached {figure} million in 2020.", published=day, changing=True
        )
        for title, figure, day in (("Agency", 17.1, "2021-05-01"), ("Analyst", 17.8, "2021-01-09"))
    )
    script = {
        "next": lambda request: finishes(
            figure := re.search(r"17.\d million", request.turns[-1])[0], f"Kite sales were {figure} in 2020."
        )
    }
    output = ask(
        "How many kites were sold globally in 2020?",
        script,
        tools=[searcher("search", lambda query: Findings(sources))],
    )["output"]
    assert re.search(r"different figure:\n\n- A\w+, 2021-0\d-0\d: Global kite", output)
    assert "17.1" in output and "17.8" in output and "As of 2021-05-01" in output


def test_bibtex_comes_from_what_was_cited_without_the_excluded_work():
    blank = {"url": "", "published": "2020-01-01", "authors": ["Ana Bell"], "doi": ""}
    answer = AIMessage(
        "Papers.", additional_kwargs={"sources": [blank | {"title": t} for t in ("R&D one", "Two", "Three")]}
    )
    script = {"understander": "references", "librarian": "1, 3"}
    result = ask("bibtex, without the second", script, history=[HumanMessage("papers"), answer])
    assert re.findall(r"title = \{(.*)\}", result["output"]) == [r"R\&D one", "Three"]
    assert result["status"] == "answered" and not result["steps"]


def test_questions_about_the_app_are_answered_from_its_state(tmp_path):
    (notes := tmp_path / "herons.txt").write_text("Herons fish.")

    def about(topic):
        return ask(
            "?",
            {"understander": "app", "guide": topic},
            tools=[],
            names=["documents", "wikipedia"],
            documents=[notes],
        )["output"]

    assert "- herons.txt" in about("files")
    assert about("tools") == "These tools are on: documents, wikipedia."
    assert "these tools: wikipedia." in about("privacy")


def test_a_quote_keeps_its_own_mark_as_text():
    text = "As an early survey [3] shows at length, the Lantern Bridge was designed by Mira Kovac."
    result = ask(WHO, {"next": DESIGNED}, tools=[Library(articles={"Lantern Bridge": text})])
    assert "survey [3] shows" in answer_html(result["output"], result["sources"], lambda n: "")
    assert r"survey \[3\] shows" in result["output"]


def test_a_reply_that_reaches_our_own_token_limit_is_cut_short(small_gguf, monkeypatch):
    monkeypatch.setattr("question_answering.answers.chat.ROOM", 4)
    monkeypatch.setattr("question_answering.research.understanding._decide", lambda *_: Task.WRITE)
    result = load_agent(load_llm(small_gguf), []).invoke({"input": "Write a long story about a heron"})
    assert result["status"] == "cut_short" and "length limit" in result["output"]


def test_what_is_beyond_doubt_to_the_reader_is_answered_though_the_chat_model_overlooks_it(with_encoders):
    library = Library(articles={"Skarn Island": "Skarn Island has 412 inhabitants."})
    result = ask(
        "How many inhabitants does Skarn Island have?", {"next": finishes("unknown")}, tools=[library]
    )
    assert result["output"] == "Skarn Island has **412** inhabitants. [1]"


@pytest.mark.parametrize(("problem", "status"), [("7 cans", "unverified"), ("7 cans of 55 mg", "answered")])
def test_a_sum_on_a_figure_from_memory_is_marked(problem, status):
    script = {"understander": "calculate", "formula": "steps", "math": "7 * 55 = 385\nThe answer is 385"}
    result = ask(f"How much caffeine is in {problem}?", script, tools=[], names=["llm-math"])
    assert result["status"] == status and ("You did not give 55" in result["output"]) == (
        status != "answered"
    )


def test_the_best_quote_is_shown_before_the_answer_is_written():
    kinds = [
        (event.kind, getattr(event, "text", ""))
        for event in explain(VIADUCT)["events"]
        if event.kind != "finished"
    ]
    shown = next(at for at, (kind, text) in enumerate(kinds) if kind == "progress" and VIADUCT in text)
    assert "answer_text" not in dict(kinds[:shown]) and "answer_text" in dict(kinds[shown:])


def test_a_follow_up_about_another_program_is_not_taken_for_one_about_this():
    script = {"understander": "app", "usher": "topic", "rewriter": WHO, "next": DESIGNED}
    history = [HumanMessage("Where is the Lantern Bridge?"), AIMessage("On the Velda.")]
    assert ask("who designed it?", script, history=history)["answer"] == "Mira Kovac"
