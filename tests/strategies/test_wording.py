"""Wording that looks like something else to the patterns."""

from decimal import Decimal

import pytest

from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.passages import passages_of
from question_answering.evidence.questions import parse
from question_answering.evidence.source import Source
from question_answering.evidence.support import find_support
from question_answering.strategies.comparing import comparison_in
from question_answering.strategies.editing import is_rewording
from question_answering.strategies.routing import is_factual
from tests.strategies.library import Library, ask
from tests.strategies.test_answers import EARLIER
from tests.strategies.test_explaining import only

DRAFT = "Our drug ZX-9 halves the relapse rate."
FINISH = "Thought: Done.\nAction: finish"


@pytest.mark.parametrize(
    "request_",
    [
        f"Rewrite the following paragraph\n{DRAFT}",
        f"Proofread the following. {DRAFT}",
        f"Improve my abstract: {DRAFT}",
        f"Can you fix the typos: {DRAFT}",
        f"Make this sound formal: {DRAFT}",
        f"{DRAFT}\nPlease polish it for a journal",
        f"Hi, can you quickly proofread this? {DRAFT}",
        f"Now revise this - {DRAFT}",
        f"Is this grammatically correct? {DRAFT}",
        f"Briefly summarize this. {DRAFT}",
        f"Rewrite the intro\n{DRAFT}",
        f"Review my abstract: {DRAFT}",
        f"Summarize the meeting notes below\n{DRAFT}",
        f"{DRAFT} Please proofread.",
        "우리 약은 재발률을 절반으로 줄인다. 맞춤법 검사해줘",
        "다음 글 요약해줘. 우리 회사는 다음 달에 작은 회사를 인수할 예정이다.",
        "이 문장 고쳐줘: 우리 약은 재발률을 절반으로 줄인다",
    ],
)
def test_a_draft_to_be_edited_is_recognised(request_):
    assert is_rewording(request_)


@pytest.mark.parametrize(
    "request_",
    [
        'Summarize "Attention Is All You Need"',
        '"Attention Is All You Need" 요약해줘',
        'Who was the Polish director of "the knife in the water"?',
        "How does CRISPR edit genes?\nKeep it short please.",
        "Summarize the causes of the war: trade, alliances, and the part that the navy played",
        "Summarize my uploaded file.\nFocus on the risks and on the costs.",
        "Summarize this: https://example.com/a in three bullets",
        "Summarize this paper: Attention Is All You Need",
        "Shorter people live longer, is that true?",
        "요즘 전기차 배터리 기술이 궁금한데 잘 모르겠어. 최신 동향 정리해줘",
        "양자역학을 더 쉽게 설명해줘",
    ],
)
def test_research_is_not_taken_for_editing(request_):
    assert not is_rewording(request_)


@pytest.mark.parametrize(
    ("text", "value"),
    [("12조각", 12), ("5조로 나누면", 5), ("제13조", 13), ("100만점", 100), ("3조 원", 3 * 10**12)],
)
def test_a_korean_word_that_begins_like_a_scale(text, value):
    assert [number.value for number in find_numbers(text)] == [Decimal(value)]


def test_code_does_not_compare_what_one_date_or_count_cannot_settle():
    assert comparison_in(parse("Who died younger, Mira Kovac or Paul Enders?")) is None
    assert comparison_in(parse("Which is more dangerous, Etna or Hekla?")).question_about("Etna") is None


def test_areas_in_different_units_are_not_compared():
    articles = {
        "Lake Orin": "Lake Orin covers 600 square kilometres.",
        "Lake Sabe": "Lake Sabe covers 470 square miles.",
    }
    script = {"reader": ["600 square kilometres", "470 square miles", "unknown"], "next": FINISH}
    result = ask("Which is larger, Lake Orin or Lake Sabe?", script, tools=[Library(articles=articles)])
    assert "compare" not in [step["tool"] for step in result["steps"]]


def test_a_may_is_not_dropped():
    passages = passages_of(Source("Tea", "", "Strong tea may cause cramps in rats."))
    assert find_support("Strong tea may cause cramps.", passages)
    assert not find_support("Strong tea causes cramps.", passages)


def test_a_title_keeps_its_last_year():
    result = ask("Who directed Last Year at Velda?", {"reader": "unknown", "next": FINISH})
    assert result["inputs"][0] == "Who directed Last Year at Velda?"


def test_a_row_without_something_does_not_answer_for_the_row_with_it():
    rows = "| Method: Lumen without FP; Score: 89.7\n| Method: Lumen with FP; Score: 91.2"
    result = ask("What score does Lumen with FP reach?", {"reader": "91.2"}, tools=only("Lumen", rows))
    read = " ".join(event.prompt for event in result["events"] if event.kind == "prompt_sent")
    assert result["answer"] == "91.2" and "89.7" not in read


@pytest.mark.parametrize(
    "request_",
    [
        "How many bones are in your body?",
        "Can you help me find who designed the Iron Gate?",
        "Hi, tell me about Mira Kovac",
        "Who wrote the poem Ozymandias?",
    ],
)
def test_a_fact_is_looked_up_however_it_is_asked(request_):
    assert is_factual(request_)


@pytest.mark.parametrize(("text", "values"), [("10만 20% 할인", [100_000, 20]), ("1억 2천", [120_000_000])])
def test_korean_amounts_as_people_shorten_them(text, values):
    assert [number.value for number in find_numbers(text)] == values


@pytest.mark.parametrize(
    ("question", "asked"),
    [
        ("Which has the higher population density, Ulm or Porto?", None),
        ("Who scored more goals in 2022, Ulm or Porto?", None),
        ("Who won the cup first, Ulm or Porto?", "When did Ulm won the cup?"),
    ],
)
def test_a_comparison_keeps_what_narrows_it(question, asked):
    assert comparison_in(parse(question)).question_about("Ulm") == asked


@pytest.mark.parametrize(
    "question", ["How long does it take to boil an egg?", "what is kefir and how is it made?"]
)
def test_a_new_subject_does_not_get_the_old_one(question):
    script = {"rewriter": question, "reader": "unknown", "next": FINISH}
    assert ask(question, script, history=EARLIER)["inputs"][0] == question


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("Some patients in the trial recovered fully.", "All patients in the trial recovered fully."),
        ("Sales of pumps were down in March.", "Sales of pumps were up in March."),
        ("Revenue went from $10 million to $20 million.", "Revenue went from $20 million to $10 million."),
    ],
)
def test_a_reversed_claim_has_no_support(true, false):
    passages = passages_of(Source("Notes", "", true))
    assert find_support(true, passages) and not find_support(false, passages)
