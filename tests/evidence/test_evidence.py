import unicodedata

import pytest

from question_answering.errors import ToolError
from question_answering.evidence.comparing import compare
from question_answering.evidence.numbers import find_dates, find_numbers
from question_answering.evidence.overview import overview
from question_answering.evidence.passages import passages_of, sentences
from question_answering.evidence.ranking import Evidence, choose, passages_in
from question_answering.evidence.source import Source
from question_answering.evidence.verifying import find_support
from question_answering.evidence.words import language_of, terms
from question_answering.run import Run, running

QUOTES = passages_of(
    Source(
        "Norvik Air",
        "",
        "Revenue at Norvik Air rose 12% to $350 million in 2019. The airline does not fly to Oslo. "
        "Its longest route is 4,200 km. Ana Bell founded the airline.",
    )
)


@pytest.fixture
def judged(judges):
    with running(Run(judges=judges)):
        yield


def best(question, *sources, tokens=30):
    evidence = Evidence()
    evidence.add(sources)
    return [passage.text for passage in passages_in(choose(evidence.rank(question), tokens))]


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
def test_a_sentence_is_supported_only_by_a_quote_that_says_the_same(judged, sentence, supported):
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
    ],
)
def test_the_same_words_put_together_differently_are_no_support(judged, quote, right, wrong):
    passages = passages_of(Source("Notes", "", quote))
    assert find_support(right, passages) and not find_support(wrong, passages)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("12조각", [12]),
        ("제13조", [13]),
        ("3조 원", [3e12]),
        ("10만 20% 할인", [1e5, 20]),
        ("1억 2천", [1.2e8]),
    ],
)
def test_korean_amounts_and_words_that_only_begin_like_a_scale(text, values):
    assert [number.value for number in find_numbers(text)] == values


def test_numbers_and_dates_are_read_as_people_write_them():
    text = "3억 5천만, 350 million, $1.21bn, $1,840m, 5m, twenty-one"
    assert [n.value for n in find_numbers(text)] == [350e6, 350e6, 1.21e9, 1.84e9, 5, 21]
    dates = find_dates("7 April 1993; March 3, 2001; 1946년 8월 15일; 44 BC")
    assert [date.value for date in dates] == [(1993, 4, 7), (2001, 3, 3), (1946, 8, 15), (-44,)]


def test_sentences_do_not_end_at_abbreviations_or_inside_brackets():
    parts = ["Dr. J. Smith (b. 1900. Ulm) paid $3.50.", "He left.", "한강은 길다.", "서울을 지난다."]
    assert sentences(" ".join(parts)) == parts


@pytest.mark.parametrize(
    ("sides", "order"),
    [
        (
            "A: 14 March 1933; B: 23 September 1930",
            "B (23 September 1930) is earlier and A (14 March 1933) is later, by 2 full",
        ),
        ("A: 44 BC; B: 14 AD", "A (44 BC) is earlier and B (14 AD) is later, by 57 full"),
        ("A: 950,000; B: 1.2 million", "B (1.2 million) is more than A (950,000), by 250,000."),
        ("A: 1931; B: 4 May 1931", "A (1931) is at the same time as B"),
    ],
)
def test_code_puts_dates_and_amounts_in_order(sides, order):
    assert compare(sides).startswith(order)


@pytest.mark.parametrize("sides", ["A: 3 km; B: 5 miles", "A: Porto; B: 1931", "A and B"])
def test_what_cannot_be_compared_is_refused(sides):
    with pytest.raises(ToolError):
        compare(sides)


def test_the_ranker_finds_what_shares_no_telling_word_with_the_question(judged):
    filler = [
        f"Ana Bell sailed to island number {n} and mapped its coast in great detail over many long weeks, "
        * 2
        for n in range(30)
    ]
    source = Source(
        "Ana Bell", "", "\n".join([*filler, "Bell was the mother of four sons and two daughters."])
    )
    assert "four sons" in best("how many children did ana bell have", source, tokens=1)[0]


def test_an_overview_of_a_long_paper_has_its_conclusion(judged):
    body = [
        f"## {n} Trial {n}\nIn trial {n} the harbour survey counted seals near the pier at dawn, "
        "from two boats and a drone, over a week."
        for n in range(1, 40)
    ]
    text = "\n".join(
        [
            *body,
            "## 40 Concluding remarks\nDrones are cheaper than boats, "
            "and they disturb the animals far less than any other known way of counting them.",
        ]
    )
    chosen = passages_in(overview([Source("Seals", "", text)], 120))
    assert (
        chosen[0].heading == "1 Trial 1"
        and chosen[-1].text.startswith("Drones are cheaper")
        and len(chosen) < 8
    )


def test_a_reprint_is_read_once():
    text = "The harbour was dredged by Ana Bell over three long summers, with a crew of forty and two borrowed barges."
    assert best("Who dredged the harbour?", Source("A", "a", text), Source("B", "b", text), tokens=99) == [
        text
    ]


def test_korean_matches_across_particles_and_decomposed_hangul():
    source = Source(
        "대한민국", "", "부산은 항구 도시이다.\n## 행정\n대한민국의 수도는 서울이다.\n## 섬\n제주는 섬이다."
    )
    assert best("수도가 어디야?", source, tokens=1) == ["대한민국의 수도는 서울이다."]
    assert terms(unicodedata.normalize("NFD", "서울")) == terms("서울")
    assert [language_of(text) for text in ("RAG hallucination 논문 찾아줘", 'What does "사랑" mean?')] == [
        "ko",
        "en",
    ]
