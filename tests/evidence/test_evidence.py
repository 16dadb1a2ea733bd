import unicodedata

import pytest

from question_answering.evidence.descriptions import innermost
from question_answering.evidence.numbers import find_dates, find_numbers
from question_answering.evidence.passages import passages_of, sentences
from question_answering.evidence.questions import parse
from question_answering.evidence.ranking import Evidence, choose
from question_answering.evidence.source import Source
from question_answering.evidence.spans import candidates
from question_answering.evidence.support import find_support
from question_answering.evidence.words import language_of, terms

QUOTES = passages_of(
    Source(
        "Norvik Air",
        "",
        "Revenue at Norvik Air rose 12% to $350 million in 2019. The airline does not fly to Oslo. "
        "Its longest route is 4,200 km. Ana Bell founded the airline.",
    )
)


def best(question, *sources, tokens=30):
    evidence = Evidence()
    evidence.add(sources, question)
    return [passage.text for passage in choose(evidence.rank(question), tokens)]


@pytest.mark.parametrize(
    ("sentence", "supported"),
    [
        ("Norvik Air's revenue rose 12 percent in 2019.", True),
        ("Revenue at Norvik Air fell 12% in 2019.", False),
        ("Revenue at Norvik Air rose 21% in 2019.", False),
        ("Revenue at Norvik Air rose to $350 billion in 2019.", False),
        ("Revenue at Norvik Air rose to €350 million in 2019.", False),
        ("The airline does not fly to Oslo.", True),
        ("The airline flies to Oslo.", False),
        ("Ana Bell never founded the airline.", False),
        ("The longest route is 4200 kilometres.", True),
        ("The longest route is 4,200 miles.", False),
        ("The airline was founded by Ana Bell.", True),
        ("The airline was founded by Ana Moss.", False),
        ("Passengers love the food on board.", False),
    ],
)
def test_a_sentence_is_supported_only_by_a_quote_that_says_the_same(sentence, supported):
    assert bool(find_support(sentence, QUOTES)) == supported


@pytest.mark.parametrize(
    ("quote", "right", "wrong"),
    [
        (
            "Sales were $5 million in 2020 and $9 million in 2021.",
            "Sales were $9 million in 2021.",
            "Sales were $9 million in 2020.",
        ),
        ("Sales rose in Asia and fell in Europe.", "Sales fell in Europe.", "Sales fell in Asia."),
        ("In 2006, Norvik acquired Zeta.", "Norvik acquired Zeta.", "Zeta acquired Norvik."),
        (
            "The drug is safe for pregnant women.",
            "The drug is safe for women.",
            "The drug is dangerous for pregnant women.",
        ),
        ("He falsely claimed that tea causes gout.", "He claimed that tea causes gout.", "Tea causes gout."),
        (
            "구글은 2006년에 유튜브를 인수했다.",
            "구글은 유튜브를 인수했다.",
            "애플은 2006년에 유튜브를 인수했다.",
        ),
    ],
)
def test_the_same_words_put_together_differently_are_no_support(quote, right, wrong):
    passages = passages_of(Source("Notes", "", quote))
    assert find_support(right, passages) and not find_support(wrong, passages)


def test_a_figure_is_offered_whole_with_its_sign_and_scale():
    passages = passages_of(Source("Ulm", "", "It fell to −26 °C, which cost US$1.7 million."))
    offered = candidates(parse("How much?"), passages)
    assert {"−26 °C", "US$1.7 million"} <= set(offered) and not {"26", "US$1.7", "1.7"} & set(offered)


def test_numbers_and_dates_are_read_as_people_write_them():
    text = "3억 5천만, 350 million, $1.21bn, $1,840m, 5m, twenty-one"
    assert [n.value for n in find_numbers(text)] == [350e6, 350e6, 1.21e9, 1.84e9, 5, 21]
    dates = find_dates("7 April 1993; March 3, 2001; 1946년 8월 15일; 44 BC")
    assert [date.value for date in dates] == [(1993, 4, 7), (2001, 3, 3), (1946, 8, 15), (-44,)]


def test_sentences_do_not_end_at_abbreviations_or_inside_brackets():
    parts = ["Dr. J. Smith (b. 1900. Ulm) paid $3.50.", "He left.", "한강은 길다.", "서울을 지난다."]
    assert sentences(" ".join(parts)) == parts


@pytest.mark.parametrize(
    ("question", "form", "subjects"),
    [
        ("Which is older, the Iron Gate or Pont Lune?", "choice", ("the Iron Gate", "Pont Lune")),
        ("Is a tomato a fruit or a vegetable?", "choice", ("fruit", "vegetable")),
        ("Are Oslo and Bergen in the same country?", "yes_no", ("Oslo", "Bergen")),
        ("Can you tell me when Rome fell?", "date", ()),
        ("What is the capital of Peru?", "phrase", ()),
        ("What is entropy?", "prose", ()),
        ("Who wrote Emma, and when was it published?", "prose", ()),
        ("What are the side effects of ibuprofen?", "prose", ()),
        ("What was school like in Sparta?", "prose", ()),
        ("Who directed Some Like It Hot?", "name", ()),
        ("does coffee dry you out? how?", "prose", ()),
        ("Is Love Actually a comedy?", "yes_no", ()),
        ("What role did Ivy Chen play in Harbor Lights?", "phrase", ()),
        ("What role did railways play in the war?", "prose", ()),
        ("광합성이 뭐야?", "prose", ()),
        ("아이유는 몇 살이야?", "number", ()),
        (f"What is {'a' * 3000} b c d e?", "phrase", ()),
        ("why did ww1 start?? need 3 reasons", "prose", ()),
        ("한강의 길이는 얼마인가?", "number", ()),
    ],
)
def test_the_wording_gives_the_form_of_the_answer(question, form, subjects):
    assert (parse(question).form, parse(question).subjects) == (form, subjects)


def test_someone_who_is_only_described_is_noticed():
    assert innermost("Where did the author of Emma die?") == ["the author of Emma"]
    assert innermost("Who is the author of Emma?") == []


def test_a_short_answer_has_the_form_asked_for_and_is_not_the_question_itself():
    assert "Ana Bell" in (who := candidates(parse("Who founded Norvik Air?"), QUOTES))
    assert not {"Norvik Air", "2019", "airline"} & set(who)
    assert candidates(parse("When did revenue rise?"), QUOTES) == ["2019"]


def test_a_table_row_is_found_whole_with_its_headers():
    rows = "\n".join(
        f"| City: {city}; Population: {n}" for n, city in enumerate(["Ulm", "Porto", "Ghent"], 500)
    )
    assert best("What is the population of Porto?", Source("Cities", "", rows), tokens=1) == [
        "City: Porto; Population: 501"
    ]


def test_a_sentence_comes_with_the_one_that_names_its_subject():
    source = Source(
        "Velda", "", "The Velda is a river.\nBarges use it. Ana Bell came in 1900. She dredged the harbour."
    )
    assert best("Who dredged the harbour?", source, tokens=1) == [
        "She dredged the harbour.",
        "Ana Bell came in 1900.",
    ]


def test_a_reprint_is_read_once():
    text = "The harbour was dredged by Ana Bell over three long summers, with a crew of forty and two borrowed barges."
    assert best("Who dredged the harbour?", Source("A", "a", text), Source("B", "b", text), tokens=99) == [
        text
    ]


def test_korean_matches_across_particles_and_decomposed_hangul():
    source = Source("대한민국", "", "부산은 항구 도시이다. 대한민국의 수도는 서울이다. 제주는 섬이다.")
    assert best("수도가 어디야?", source, tokens=1) == ["대한민국의 수도는 서울이다."]
    assert terms(unicodedata.normalize("NFD", "서울")) == terms("서울")
    assert [language_of(text) for text in ("RAG hallucination 논문 찾아줘", 'What does "사랑" mean?')] == [
        "ko",
        "en",
    ]
