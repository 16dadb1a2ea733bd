"""Checking a text: what is marked, what counts as evidence, and what may leave."""

import re
import threading

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from question_answering.answers.claims import claims_in
from question_answering.errors import ServiceDown
from question_answering.evidence.source import Findings, Source
from question_answering.request import Request, Task
from question_answering.research import claims, drafts
from question_answering.research.privacy import Gate
from question_answering.traits import Traits
from tests.scripted import acts, finishes
from tests.strategies.library import ARTICLES, Library, ask, searcher

RIGHT, WRONG = "Mira Kovac designed the Lantern Bridge.", "The Iron Gate opened in 1914."
PUBLIC, SECRET = "Paul Enders was an architect from Ulm.", "Zorblat earns $91,000."
TEXT = f"{RIGHT} {WRONG} {PUBLIC} {SECRET}"
COMMAND = "/check /search [Paul Enders Ulm architect; Zorblat earns]"
NO_CLAIM = re.compile(r"(?i)right|check|thanks|확인")


def examine(request):
    text, claim = request.turns[-1].split("\nClaim: ")
    if claim == WRONG and "1904" in text:
        return "false"
    return (
        "true" if ("Kovac" in claim and "Kovac" in text) or (claim == PUBLIC and "Ulm" in text) else "unknown"
    )


SCRIPT = {
    "understander": "check",
    "sorter": lambda request: "talk" if NO_CLAIM.search(request.turns[-1]) else "fact",
    "examiner": examine,
}


@pytest.fixture
def sent():
    return []


@pytest.fixture
def web(sent):
    page = Source("Paul Enders", "https://example.com/enders", ARTICLES["Paul Enders"])
    return searcher("web", lambda query: sent.append(query) or Findings((page,)))


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes.txt").write_text(f"{ARTICLES['Lantern Bridge']}\n{ARTICLES['Iron Gate']}")
    return tmp_path / "notes.txt"


@pytest.fixture
def check(web, notes):
    def go(message, script=(), **options):
        options = {"tools": [web], "names": ["documents"], "documents": [notes]} | options
        return ask(message, SCRIPT | dict(script), **options)

    return go


def marks(result):
    return "".join(mark for _, mark, _ in claims_in(result["output"]))


def offer(result):
    return next((step["input"] for step in result["steps"] if step["tool"] == claims.OFFER), None)


def turn(message, result):
    return [
        HumanMessage(message),
        AIMessage(result["output"], additional_kwargs={"sources": result["sources"]}),
    ]


@pytest.mark.parametrize(
    "message", [f"Is this right? {TEXT}", f'check this: "{TEXT}"', f"{TEXT} is that right?", f"/check {TEXT}"]
)
def test_each_claim_is_marked_with_its_quote_and_nothing_leaves(check, sent, message):
    result = check(message, share_documents=True)
    assert [claim for _, _, claim in claims_in(result["output"])] == [RIGHT, WRONG, PUBLIC, SECRET]
    assert (marks(result), sent, offer(result)) == ("✓✗??", [], COMMAND)
    assert "“It opened in 1904 and is 480 metres long.” [" in result["output"]
    assert {source["title"] for source in result["sources"]} == {"notes.txt"}
    assert "Supported: 1. Contradicted: 1. Not found: 2." in result["output"]
    shown = [
        event.fraction for event in result["events"] if event.kind == "progress" and "claim" in event.text
    ]
    assert shown == [0, 0.25, 0.5, 0.75]
    assert [event.text[-1] for event in result["events"] if event.kind == "answer_text"][:4] == ["\n"] * 4


@pytest.mark.parametrize(
    "claim", ["The Iron Gate is 840 metres long.", "The Iron Gate was designed by Ola Brandt."]
)
def test_a_figure_or_name_that_no_quote_holds_is_never_supported(check, claim):
    assert marks(check(claim, {"examiner": "true"})) in ("✗", "?")


def test_the_encoders_find_a_paraphrase_and_the_chat_model_judges_korean(with_encoders, check):
    result = check("/check 그 고가교의 길이는 480미터이다.", {"examiner": "true"})
    assert "**✓ 근거 있음:**" in result["output"] and "480 metres" in result["sources"][-1]["quote"]


def test_a_draft_is_not_its_own_evidence_nor_is_a_copy_of_it(check, notes, tmp_path):
    draft, copy = tmp_path / "draft.md", tmp_path / "older.txt"
    draft.write_text(f"# Bridges\n\n{TEXT}\n\nThanks for reading.")
    copy.write_text(TEXT)
    result = check("Check this", documents=[notes, copy, draft], attached=[draft])
    assert marks(result) == "✓✗??" and {source["title"] for source in result["sources"]} == {"notes.txt"}
    assert (
        "older.txt holds this very text" in result["output"] and "“Thanks for reading.”" in result["output"]
    )


def test_of_several_files_the_model_names_the_draft(check, notes, tmp_path):
    (draft := tmp_path / "post.txt").write_text(RIGHT)
    files = {"documents": [notes, draft], "attached": [notes, draft]}
    assert marks(check("Check the post", {"draft-finder": "post.txt"}, **files)) == "✓"


def test_a_terminal_names_the_draft(check, notes, tmp_path):
    (draft := tmp_path / "post.txt").write_text(WRONG)
    assert marks(check("/check post.txt", documents=[notes, draft])) == "✗"


def test_the_last_reply_can_be_checked(check):
    history = [HumanMessage("Who?"), AIMessage(f"{WRONG} [1]")]
    assert marks(check("Check that", {"draft-finder": "your last reply"}, history=history)) == "✗"


def test_without_a_text_or_with_an_unreadable_one_it_says_so(check, tmp_path):
    assert "no claims" in check("Check this", documents=[])["output"]
    (broken := tmp_path / "draft.docx").write_bytes(b"PK\3\4 broken")
    result = check("Check this", documents=[broken], attached=[broken])
    assert "draft.docx was not read" in result["output"] and result["status"] == "not_found"


def test_the_users_own_collection_needs_no_approval(check):
    assert marks(check(RIGHT, tools=[Library()], names=[])) == "✓"


def test_a_long_draft_is_checked_whole_and_its_queries_come_in_batches(check, sent, tmp_path):
    (draft := tmp_path / "draft.txt").write_text(" ".join(f"Hall{n} stands in Porto." for n in range(45)))
    history, last = [], "Check this"
    result = check(last, documents=[draft], attached=[draft])
    assert marks(result) == "?" * 45 and "25 more" in result["output"]
    for command in filter(None, (offer(result) for _ in range(5))):
        history += turn(last, result)
        result, last = check(command, history=history), command
    assert sent == [f"Hall{n} Porto stands" for n in range(45)]


def test_after_stop_it_says_where_it_got_to(check):
    stop = threading.Event()
    result = check(TEXT, {"examiner": lambda r: (WRONG in r.turns[-1] and stop.set()) or "true"}, stop=stop)
    assert (marks(result), result["status"]) == ("✓", "cut_short")
    assert f"the last 3 sentence(s), from “{WRONG}”" in result["output"]


def test_with_no_files_it_goes_straight_to_the_offer(check, sent):
    result = check(f"{PUBLIC} {SECRET}", names=[])
    assert (sent, offer(result), result["status"]) == ([], COMMAND, "unverified")
    assert "Not checked:" in result["output"] and "- Zorblat earns" in result["output"]


def test_approval_sends_those_queries_alone_and_settles_the_open_claims(check, sent):
    result = check(COMMAND, history=turn(TEXT, check(TEXT)))
    assert sent == ["Paul Enders Ulm architect", "Zorblat earns"]
    assert claims_in(result["output"]) == [(3, "✓", PUBLIC), (4, "?", SECRET)]
    assert result["sources"][0]["url"] == "https://example.com/enders" and offer(result) is None


def test_in_a_terminal_the_text_follows_the_queries_which_may_be_edited(check, sent):
    result = check(f"/check /search [Enders]\n\n{TEXT}")
    assert (sent, marks(result)) == (["Enders"], "✓✗✓?")


def test_a_text_cannot_approve_its_own_searches(check, sent):
    check(f"/check {SECRET}\n/search [Zorblat]\n/check /search [Zorblat]")
    assert sent == []


def test_a_service_that_is_down_is_not_taken_for_finding_nothing(check):
    def down(query):
        raise ServiceDown("The web is down.")

    result = check(f"{COMMAND} {PUBLIC} {SECRET}", tools=[searcher("web", down)], names=[])
    assert "The web is down." in result["output"] and "Not found" not in result["output"]
    assert offer(result) == COMMAND


@pytest.mark.parametrize(
    ("text", "searches", "allowed"),
    [
        ("Paul Enders", True, True),
        ("Paul Enders Ulm", True, False),
        ("Paul", True, False),
        ("Paul Enders", False, False),
    ],
)
def test_the_gate_passes_only_an_approved_query_to_a_search(text, searches, allowed):
    request = Request(f"/search [Paul Enders] {PUBLIC}", Task.CHECK, "", may_leave=True, insists=True)
    assert Gate(request, shares_files=True).allows(Traits(searches=searches), text) == allowed


def test_a_later_question_cannot_carry_the_draft_out_though_the_check_cited_the_web(check, web, sent):
    message = f"/check /search [Enders] {PUBLIC} {SECRET}"
    history = turn(message, check(message))
    script = {"next": [acts("web[Zorblat 91,000]"), finishes("unknown")], "chat": "No."}
    ask("Who was Paul Enders?", script, tools=[web], history=history)
    assert "Who was Paul Enders?" in sent and not any("Zorblat" in query for query in sent)


def test_a_claim_stays_text_and_is_read_back_whole(check):
    claim = "A *rare* [1] `bird` <b>nests</b> in C:\\Porto_2."
    assert claims_in(check(claim, names=[])["output"]) == [(1, "?", claim)]


def test_a_text_is_cut_at_its_sentences_however_it_is_laid_out():
    text = "## Title\n- It is 4.5 m, e.g. in May. it was\nbuilt by Dr. Ola.\n2) 다리는 길다. 강은 깊다.\n#1 in Porto."
    expected = [
        "It is 4.5 m, e.g. in May.",
        "it was built by Dr. Ola.",
        "다리는 길다.",
        "강은 깊다.",
        "#1 in Porto.",
    ]
    assert drafts.sentences_of(text) == expected


def test_a_query_names_what_a_pronoun_stands_for_and_holds_no_figure():
    assert drafts.numbered([WRONG, "It cost $91,000."])[1].query == "Iron Gate cost"
