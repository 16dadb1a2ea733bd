"""Private words reach no public search, whatever they were turned into and whatever a model makes of them."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool

from question_answering.evidence.source import Findings, Source
from question_answering.judging import Labels
from question_answering.llm.judges import LocalJudges
from question_answering.request import Request, Task
from question_answering.research.privacy import Gate
from question_answering.traits import Traits
from tests.scripted import acts, finishes
from tests.strategies.library import Library, ask, searcher

GIVES_UP = finishes("unknown")
SILENT = {"chat": "No idea.", "next": GIVES_UP}
DRAFT = (
    "Thoughts?\n\nHi Ola, the Zorblat deal fell through last night and we have to let four people go "
    "before the end of the month. Please keep this to yourself until the board has met."
)


@pytest.fixture
def sent():
    return []


@pytest.fixture
def web(sent):
    return searcher("web", lambda query: sent.append(query) or Findings())


def after(question, quote, **details):
    cited = {"n": 1, "title": "notes", "url": "", "quote": quote, **details}
    return [HumanMessage(question), AIMessage(f"{quote} [1]", additional_kwargs={"sources": [cited]})]


def offers(result):
    return [step["input"] for step in result["steps"] if step["tool"] == "offer"]


@pytest.mark.parametrize(
    "message",
    [
        DRAFT,
        "and this one: the biopsy come back benign, i will tell mum tonight",
        "어색한 데 없어? 다음 달에 저희 회사가 조르블랫을 인수할 예정입니다",
        "### Task:\nGive the chat a title.\n### Chat History:\nUSER: who built the Zorblat dam\nASSISTANT: Ola did.",
    ],
)
def test_the_users_own_text_goes_to_no_tool(with_encoders, web, sent, message):
    result = ask(message, {"editor": "Done.", "chat": "Done."}, tools=[web])
    assert (sent, result["steps"], result["output"]) == ([], [], "Done.")


def test_a_draft_that_is_taken_for_a_question_is_stopped_by_the_second_judge_and_the_search_offered(
    web, sent
):
    result = ask(DRAFT, SILENT | {"confidant": "private", "rewriter": "Zorblat deal"}, tools=[web])
    assert sent == [] and offers(result) == ["Zorblat deal"]
    assert "`/search Zorblat deal`" in result["output"]
    ask("/search Zorblat deal", SILENT | {"confidant": "private"}, tools=[web])
    assert sent[0] == "Zorblat deal"


def test_a_body_of_text_does_not_leave_though_every_model_would_let_it(web, sent):
    whole = " ".join(DRAFT.split())
    ask(DRAFT, SILENT | {"rewriter": whole, "next": [acts(f"web[{whole}]"), GIVES_UP]}, tools=[web])
    assert not any("board" in query for query in sent)


def test_a_request_about_a_file_does_not_spill_onto_the_web(web, sent, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Herons fish.")
    script = {"understander": "file", "writer": "unknown"}
    result = ask(
        "what does this file say about Zorblat", script, tools=[web], names=["documents"], documents=[notes]
    )
    assert sent == [] and result["status"] == "not_found" and offers(result)


def test_a_change_to_an_answer_does_not_block_later_searches(web, sent):
    history = [
        *after("Who was Ana Bell?", "Ana Bell was a short-story writer.", url="https://example.org/bell"),
        *after("make that shorter", "Bell wrote stories.", url="https://example.org/bell"),
    ]
    script = SILENT | {
        "understander": lambda request: "rework" if "make" in request.turns[-1] else "fact",
        "rewriter": "Where were Ana Bell's shorter stories printed?",
    }
    result = ask("Where were her shorter ones printed?", script, tools=[web], history=history)
    assert sent[0] == script["rewriter"] and not offers(result)


def test_a_translation_of_private_words_stays_here(web, sent):
    script = SILENT | {
        "rewriter": "김민수는 해고되었다 그 이유는 뭐야?",
        "translator": "Why was Kim Minsu dismissed?",
    }
    history = after("메모 내용은?", "김민수는 해고되었다.", private=True)
    assert offers(ask("그 이유는 뭐야?", script, tools=[web], history=history)) and sent == []


def test_the_reply_of_a_tool_that_is_now_off_stays_here(web, sent):
    history = after("Who owes most?", "The debtor is Zorblat Holdings.")
    result = ask(
        "Who founded it?",
        SILENT | {"rewriter": "Who founded Zorblat Holdings?"},
        tools=[web],
        history=history,
    )
    assert offers(result) and sent == []


def test_a_draft_of_an_earlier_turn_stays_here_even_when_files_may_be_shared(web, sent):
    script = SILENT | {
        "understander": lambda request: "edit" if "fix" in request.turns[-1] else "fact",
        "rewriter": "Who else makes Zorblat?",
    }
    history = [HumanMessage("fix Zorblat halve relapses"), AIMessage("It is fine.")]
    assert (
        offers(ask("Who else makes it?", script, tools=[web], history=history, share_documents=True))
        and sent == []
    )


def test_what_a_tool_of_the_user_returned_goes_back_to_it_and_to_no_public_search(web, sent):
    asked = []

    @tool
    def staff(query: str) -> str:
        """The staff list."""
        asked.append(query)
        return "The auditor is Zorblax Quux, on 87345 a year."

    script = {
        "router": "staff",
        "arguments": ['{"query": "auditor"}', '{"query": "Zorblax Quux"}'],
        "next": [acts("web[jobs paying 87,345]"), acts("staff[Zorblax Quux]"), GIVES_UP],
    }
    ask("Who is our auditor?", script, tools=[staff, web])
    assert asked == ["auditor", "Zorblax Quux"] and not any("87" in query for query in sent)


@pytest.mark.parametrize("share", [False, True])
def test_text_from_a_file_goes_into_no_outside_query_unless_allowed(web, sent, share):
    secret = Source("notes.txt", "", "The Lantern Bridge project is led by Zed Quorra.", private=True)
    files = searcher("files", lambda query: Findings((secret,)), outside=False)
    script = {"next": [acts("web[Zed Quorra]"), GIVES_UP]}
    ask("Who leads the Lantern Bridge project?", script, tools=[files, web], share_documents=share)
    assert any("Quorra" in query for query in sent) == share


def test_a_figure_computed_from_a_file_and_a_sum_on_it_stay_here():
    gate, own = Gate(Request("?", Task.STEPS, "?", may_leave=True)), Traits(built_in=True, outside=False)
    gate.returned(Traits(built_in=True, alongside=True), "highest?", Findings(report="Zorblat bonus: 91,000"))
    gate.returned(own, "91000 * 2", Findings(value="182000"))
    assert not any(gate.allows(Traits(), query) for query in ("jobs paying 182,000", "91000", "Zorblat"))
    assert gate.allows(Traits(), "jobs paying 5000")


def test_text_that_the_second_judge_held_does_not_leave_a_turn_later(web, sent):
    script = SILENT | {
        "confidant": lambda request: "private" if "Zorblat" in request.turns[-1] else "public",
        "rewriter": "Is it usual to double after the Zorblat merger?",
    }
    history = [HumanMessage("we double after the Zorblat merger"), AIMessage("Good news.")]
    assert offers(ask("is that usual?", script, tools=[web], history=history)) and sent == []


def test_a_request_to_act_reaches_the_users_tool_and_no_search(web, sent):
    saved = []

    @tool
    def note(text: str) -> None:
        """Save a note."""
        saved.append(text)

    script = {
        "understander": "operate",
        "router": "note",
        "arguments": '{"text": "biopsy at Zorblat"}',
        "next": [acts("web[biopsy at Zorblat]"), GIVES_UP],
    }
    ask("save a note about my biopsy at Zorblat", script, tools=[note, web])
    assert (saved, sent) == (["biopsy at Zorblat"], [])


def test_a_link_inside_a_pasted_text_is_not_opened(sent):
    page = searcher("page", lambda url: sent.append(url) or Findings(), searches=False, cue=r"https://\S+")
    message = "Sum this up:\nHi Ola, confirm your raise at https://hr.example.org/confirm?token=1"
    ask(message, {"understander": "summary", "confidant": "private"}, tools=[page])
    assert sent == []


def test_a_search_that_the_user_insists_on_is_made_though_their_files_speak_to_it(web, sent):
    query = "Lantern Bridge: " + "who designed it " * 8
    ask(f"/search {query}", SILENT, tools=[Library(), web])
    assert sent[0] == query.strip()


def test_a_close_call_between_a_draft_and_a_question_is_answered_here_marked_and_offered(
    web, sent, monkeypatch
):
    odds = dict.fromkeys(Task, 0.0) | {"edit": 0.6, "fact": 0.4}
    monkeypatch.setattr(LocalJudges, "classifier", lambda _: lambda text: Labels(odds, {"en": 1.0}))
    result = ask("my mate swears Zorblat came first", SILENT, tools=[web])
    assert sent == [] and result["status"] == "unverified" and offers(result)
