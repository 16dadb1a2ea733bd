"""arXiv, Wolfram|Alpha and the weather."""

import re
from datetime import date, timedelta

import pytest

from question_answering.errors import ToolError
from tests.scripted import ScriptedModel
from tests.services import FACT, article, feed, paper

KOREAN_REQUEST = "등대 렌즈 설계, 최근 1년 arXiv 논문 3개만 찾아줘"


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
    model = ScriptedModel(script={"search-words": "lighthouse lens design", "paper-line": lines})
    found = use("arxiv", KOREAN_REQUEST, model=model)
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
    with pytest.raises(ToolError, match="Ask in English"):
        use("arxiv", KOREAN_REQUEST, model=ScriptedModel(languages=("en",)))


@pytest.mark.parametrize(
    ("query", "search", "order"),
    [
        ("find me five recent papers on lens design", "all:lens AND all:design", "submittedDate"),
        ("Find Llama 3 papers", "all:Llama AND all:3", "relevance"),
        ("search for papers on top quarks, with links", "all:top AND all:quarks", "relevance"),
        ("architecture search papers", "all:architecture AND all:search", "relevance"),
        ("papers by Ada Lind about GPT-4", 'all:"GPT-4" AND au:"Ada Lind"', "relevance"),
        ('Who wrote "Optics Is All You Need"?', 'all:"Optics Is All You Need"', "relevance"),
    ],
)
def test_requests_become_arxiv_queries(services, use, query, search, order):
    use("arxiv", query)
    assert {"search_query": search, "sortBy": order}.items() <= services.asked("/arxiv")[0].items()


def test_an_excluded_topic_is_left_out_and_not_searched_for(services, use):
    services.replies["/arxiv"] = feed(paper("2401.00002v1", "Lighthouse birds"), paper())
    found = use("arxiv", "papers on lighthouses but not birds")
    assert services.asked("/arxiv")[0]["search_query"] == "all:lighthouses"
    assert [source.title for source in found.sources] == ["Lighthouse optics"]


def test_a_list_is_cut_at_its_limit_and_says_so(services, use):
    services.replies["/arxiv"] = feed(*(paper(f"2401.000{n}v1") for n in range(10, 50)))
    found = use("arxiv", "Find 500 papers on lighthouses")
    assert (len(found.sources), found.notes) == (20, ("A list holds at most 20.",))


def test_a_loosened_search_keeps_only_close_papers(services, use):
    far = paper("2401.00002v1", "Coastal birds", "We count birds.")
    services.replies["/arxiv"] = [feed(), feed(far, paper())]
    found = use("arxiv", "papers on coastal lighthouse optics")
    assert [source.title for source in found.sources] == ["Lighthouse optics"]


def test_the_paper_is_read_only_when_the_abstract_is_not_enough(services, use):
    services.replies["/pdf/2401.00001v1"] = article("Paper", "The lens weighs two tonnes.")
    assert [source.extent for source in use("arxiv", "Who built the lighthouse in 2401.00001?").sources] == [
        "abstract"
    ]
    abstract, whole = use("arxiv", "What does the lens weigh in 2401.00001?").sources
    assert "two tonnes" in whole.text
    assert (whole.title, whole.url, whole.extent) == (abstract.title, abstract.url, "full")


def test_an_unreadable_paper_leaves_its_abstract(services, use):
    found = use("arxiv", "What does the lens weigh in 2401.00001?")
    assert [source.extent for source in found.sources] == ["abstract"]
    assert "Only the abstract" in found.notes[0]


def test_wolfram_keeps_its_reading_and_the_unit(services, use):
    found = use("wolfram-alpha", "Ask Wolfram Alpha: diameter of the Moon")
    assert services.asked("/wolfram")[0]["input"] == "diameter of the Moon"
    assert str(found) == "Moon: average radius = 1737.4 km [1]"


@pytest.mark.parametrize(
    ("question", "days"),
    [
        ("Weather in Paris?", ["04", "05", "06"]),
        ("Will it rain in Paris tomorrow?", ["05"]),
        ("Paris on Monday", ["09"]),
        ("Paris in 3 days", ["07"]),
        ("Paris next Wednesday", ["11"]),
        ("Paris from Friday to Monday", ["06", "07", "08", "09"]),
        ("파리 4일간 날씨", ["04", "05", "06", "07"]),
        ("파리 다다음 주 월요일 날씨", ["16"]),
        ("이번 주말 파리 날씨", ["07", "08"]),
        ("다음 주 금요일 파리 날씨", ["13"]),
    ],
)
def test_the_forecast_is_for_the_days_asked(services, use, question, days):
    report = use("weather", "Paris", question=question).report
    assert re.findall(r"2026-03-(\d\d):", report) == days


@pytest.mark.parametrize(
    ("place", "latitude"), [("Paris", "48.85"), ("Paris, Texas", "33.66"), ("Paris, TX", "33.66")]
)
def test_a_region_picks_among_namesakes(services, use, place, latitude):
    found = use("weather", place)
    assert services.asked("/weather")[0]["latitude"] == latitude
    assert "As of 2026-03-04 21:00 local time: overcast, 7.5 °C" in found.report


def test_a_state_is_known_by_its_own_code_only(services, use):
    towns = [{"latitude": n, "longitude": 0, "country_code": "US"} for n in (1, 2)]
    towns[0]["admin1"], towns[1]["admin1"] = "Missouri", "Michigan"
    services.replies["/geocoding"] = {"results": towns}
    found = use("weather", "Springfield, MI", question="20 day forecast")
    assert services.asked("/weather")[0]["latitude"] == "2"
    assert "covers only" in found.notes[0]


@pytest.mark.parametrize(
    ("place", "question", "reason"),
    [
        ("Paris, Peru", "", "no place called"),
        ("Paris", "Was it hot in Paris in 2003?", "covers only"),
        ("Paris, TN", "", "no place called"),
        ("Paris", "Did it rain in Paris last Friday?", "covers only"),
        ("Paris", "파리 지난 주말 날씨", "covers only"),
        ("Paris", "Weather in Paris in July", "covers only"),
        ("Paris", "Will it rain in Paris on 14 July?", "covers only"),
    ],
)
def test_no_other_place_or_day_passes_for_the_one_asked(services, use, place, question, reason):
    found = use("weather", place, question=question)
    assert not found
    assert reason in found.notes[0]
