"""arXiv, Wolfram|Alpha and the weather."""

import re
from datetime import date, timedelta

import pytest

from question_answering.errors import ToolError
from question_answering.request import Request, Task
from tests.scripted import ScriptedModel
from tests.services import FACT, article, feed, paper

KOREAN_REQUEST = "등대 렌즈 설계, 최근 1년 arXiv 논문 3개만 찾아줘"
IN_KOREAN = Request(KOREAN_REQUEST, Task.FETCH, KOREAN_REQUEST, "ko")


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("1605.08386v1", ["1605.08386v1"]),
        ("1605.08386,2401.00001", ["1605.08386", "2401.00001"]),
        ("math/0207249", ["math/0207249"]),
        ("Summarise https://arxiv.org/abs/1605.08386", ["1605.08386"]),
        ("https://arxiv.org/pdf/1605.08386v1.pdf", ["1605.08386v1"]),
        ("arXiv:math.CO/0207249 요약해줘", ["math/0207249"]),
    ],
)
def test_ids_give_those_papers_in_order(services, use, query, ids):
    services.replies["/arxiv"] = feed(*map(paper, ("math/0207249v1", "2401.00001v1", "1605.08386v1")))
    found = use("arxiv", query)
    assert [seen.params["id_list"] for seen in services.seen] == [",".join(ids)]
    assert [source.url for source in found.sources] == [
        f"https://arxiv.org/abs/{number.removesuffix('v1')}v1" for number in ids
    ]
    assert FACT in found.report


def test_a_korean_request_gets_a_korean_list_within_its_period(services, use):
    old = paper("2001.00003v1", published=date.today() - timedelta(days=400))
    services.replies["/arxiv"] = feed(paper(), old, paper("2401.00002v2"), paper())
    lines = ["등대를 지은 사람을 밝힌다.", "등대 99개를 조사한다."]
    model = ScriptedModel(script={"paper-line": lines})
    arguments = {"topic": "lighthouse lens design", "count": 3, "since": "1 year ago"}
    found = use("arxiv", arguments, model=model, request=IN_KOREAN)
    assert re.fullmatch(
        r"all:lighthouse AND all:lens AND all:design AND submittedDate:\[\d{12} TO \d{12}\]",
        services.asked("/arxiv")[0]["search_query"],
    )
    first, second = found.report.splitlines()
    assert first.startswith(
        "1. [Lighthouse optics](https://arxiv.org/abs/2401.00001v1) (Ada Lind, Bo Park, 20"
    )
    assert first.endswith(f"{lines[0]} [1]")
    assert second.endswith(f"{FACT} [2]")  # the model's line held a number that the abstract does not
    assert {source.extent for source in found.sources} == {"abstract"}
    assert "lighthouse lens design" in found.notes[0]
    assert "3편 중 2편" in found.notes[-1]


def test_a_model_without_korean_does_not_guess_a_query(services, use):
    with pytest.raises(ToolError, match="영어로 질문해"):
        use("arxiv", "deep learning", model=ScriptedModel(languages=("en",)), request=IN_KOREAN)


def test_a_topic_left_in_korean_is_translated(services, use):
    use("arxiv", "등대 렌즈", model=ScriptedModel(script={"search-words": "lighthouse lens"}))
    assert services.asked("/arxiv")[0]["search_query"] == "all:lighthouse AND all:lens"


def test_the_id_is_the_requests_and_not_the_models(services, use):
    use("arxiv", "2401.00010", question="Summarise 2401.00001")
    assert services.asked("/arxiv")[0]["id_list"] == "2401.00001"


@pytest.mark.parametrize(
    ("question", "arguments", "search", "order"),
    [
        ("new work on lenses", {"topic": "lenses", "want": "newest"}, "all:lenses", "submittedDate"),
        ("recent work on lenses", {"topic": "lenses", "since": "2023"}, "all:lenses", "relevance"),
        ("papers on lenses", {"topic": "lenses", "author": "Ada Lind"}, "all:lenses", "relevance"),
        ("Lind on GPT-4", {"topic": "GPT-4", "author": "Lind"}, 'all:"GPT-4" AND au:"Lind"', "relevance"),
        ('Find "Optics for All"', {"topic": "Optics for All"}, 'all:"Optics for All"', "relevance"),
        (
            "lenses, 2019 to March 2022",
            {"topic": "lenses", "since": "2019", "until": "2022-03"},
            "all:lenses AND submittedDate:[201901010000 TO 202203312359]",
            "relevance",
        ),
    ],
)
def test_only_limits_that_the_request_holds_reach_arxiv(services, use, question, arguments, search, order):
    use("arxiv", arguments, question=question)
    assert {"search_query": search, "sortBy": order}.items() <= services.asked("/arxiv")[0].items()


def test_an_excluded_topic_is_left_out_and_not_searched_for(services, use):
    services.replies["/arxiv"] = feed(paper("2401.00002v1", "Lighthouse birds"), paper())
    found = use("arxiv", {"topic": "lighthouses", "without": "birds"})
    assert services.asked("/arxiv")[0]["search_query"] == "all:lighthouses"
    assert [source.title for source in found.sources] == ["Lighthouse optics"]


def test_a_list_is_cut_at_its_limit_and_says_so(services, use):
    services.replies["/arxiv"] = feed(*(paper(f"2401.000{n}v1") for n in range(10, 50)))
    found = use("arxiv", {"topic": "lighthouses", "count": 500})
    assert (len(found.sources), found.notes) == (20, ("A list holds at most 20.",))


def test_a_loosened_search_keeps_only_close_papers(services, use):
    far = paper("2401.00002v1", "Coastal birds", "We count birds.")
    services.replies["/arxiv"] = [feed(), feed(far, paper())]
    found = use("arxiv", "coastal lighthouse optics")
    assert [source.title for source in found.sources] == ["Lighthouse optics"]


def test_the_paper_is_read_only_when_the_abstract_is_not_enough(services, use):
    services.replies["/pdf/2401.00001v1"] = article("Paper", "The lens weighs two tonnes.")
    assert [
        source.extent for source in use("arxiv", {"topic": "2401.00001 lighthouse", "want": "answer"}).sources
    ] == ["abstract"]
    abstract, whole = use("arxiv", {"topic": "2401.00001 lens weight", "want": "answer"}).sources
    assert "two tonnes" in whole.text
    assert (whole.title, whole.url, whole.extent) == (abstract.title, abstract.url, "full")


def test_a_question_that_the_model_left_out_is_still_read_for(services, use):
    services.replies["/pdf/2401.00001v1"] = article("Paper", "The lens weighs two tonnes.")
    found = use(
        "arxiv", {"topic": "2401.00001", "want": "answer"}, question="What does 2401.00001's lens weigh?"
    )
    assert "two tonnes" in found.sources[-1].text


def test_an_unreadable_paper_leaves_its_abstract(services, use):
    found = use("arxiv", {"topic": "2401.00001 lens weight", "want": "answer"})
    assert [source.extent for source in found.sources] == ["abstract"]
    assert "Only the abstract" in found.notes[0]


def test_wolfram_keeps_its_reading_and_the_unit(services, use):
    found = use("wolfram-alpha", "diameter of the Moon")
    assert services.asked("/wolfram")[0]["input"] == "diameter of the Moon"
    assert str(found) == "Moon: average radius = 1737.4 km [1]"


@pytest.mark.parametrize(
    ("arguments", "days"),
    [
        ({}, ["04", "05", "06"]),
        ({"when": "tomorrow"}, ["05"]),
        ({"when": "this weekend"}, ["07", "08"]),
        ({"until": "Thursday"}, ["04", "05"]),
        ({"when": "Monday", "until": "Thursday"}, ["09", "10", "11", "12"]),
        ({"when": "unknown"}, [f"{day:02}" for day in range(4, 20)]),
    ],
)
def test_the_forecast_is_for_the_days_asked_counted_at_the_place(services, use, arguments, days):
    report = use("weather", {"place": "Paris", **arguments}).report
    assert re.findall(r"2026-03-(\d\d):", report) == days


def test_the_forecast_is_in_the_requests_language_and_unit(services, use):
    found = use("weather", {"place": "Paris", "when": "tomorrow", "unit": "fahrenheit"}, request=IN_KOREAN)
    assert "목요일 2026-03-05: 비, 최고 11.0" in found.report
    assert services.asked("/weather")[0]["temperature_unit"] == "fahrenheit"


def test_without_a_place_the_user_is_asked_for_one(services, use):
    with pytest.raises(ToolError, match="Name the town"):
        use("weather", "")
    assert services.seen == []


@pytest.mark.parametrize(
    ("place", "latitude"), [("Paris", "48.85"), ("Paris, Texas", "33.66"), ("Paris, TX", "33.66")]
)
def test_a_region_picks_among_namesakes(services, use, place, latitude):
    found = use("weather", place)
    assert services.asked("/weather")[0]["latitude"] == latitude
    assert "As of 2026-03-04 21:00 local time: overcast, temperature 7.5 °C" in found.report


def test_a_state_is_known_by_its_own_code_only(services, use):
    towns = [{"latitude": n, "longitude": 0, "country_code": "US"} for n in (1, 2)]
    towns[0]["admin1"], towns[1]["admin1"] = "Missouri", "Michigan"
    services.replies["/geocoding"] = {"results": towns}
    found = use("weather", {"place": "Springfield, MI", "when": "next 20 days"})
    assert services.asked("/weather")[0]["latitude"] == "2"
    assert "covers only" in found.notes[0]


@pytest.mark.parametrize(
    ("place", "when", "reason"),
    [
        ("Paris, Peru", "", "no place called"),
        ("Paris, TN", "", "no place called"),
        ("Paris", "2003", "covers only"),
        ("Paris", "last Friday", "covers only"),
        ("Paris", "July", "covers only"),
    ],
)
def test_no_other_place_or_day_passes_for_the_one_asked(services, use, place, when, reason):
    found = use("weather", {"place": place, "when": when})
    assert not found
    assert reason in found.notes[0]
