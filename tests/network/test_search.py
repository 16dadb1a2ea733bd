import logging
import re
import threading
from datetime import date
from urllib.parse import quote

import pytest

from question_answering.errors import InputError, ServiceDown, ToolError
from question_answering.tools import pages
from question_answering.tools.periods import period_in, with_dates
from tests.services import CAPTCHA, FACT, KEY, STALL, Response, article, serving

SCRIPT_ONLY = '<html><body><noscript>Please enable JavaScript.</noscript><div id="root"></div></body></html>'
PAYWALL = '<script type="application/ld+json">{"@type": "NewsArticle", "isAccessibleForFree": false}</script>'


def offer(services, **replies):
    services.hits = [(name, f"{services.url}/{name}", f"Snippet of {name}.") for name in replies]
    services.replies |= {f"/{name}": reply for name, reply in replies.items()}


@pytest.mark.parametrize(
    ("tool", "path", "expected"),
    [
        ("ddg-search", "/ddg", {"kp": "1", "l": "kr-kr"}),
        ("news", "/news", {"p": "1", "l": "kr-kr"}),
        ("youtube", "/youtube", {"p": "1"}),
        ("google-search", "/google", {"safe": "active", "gl": "kr", "hl": "ko"}),
        ("searxng", "/searxng", {"safesearch": "2", "language": "ko"}),
    ],
)
def test_search_is_safe_and_in_the_questions_region(services, use, tool, path, expected):
    assert use(tool, "등대는 누가 지었어?")
    assert expected.items() <= services.asked(path)[-1].items()


def test_a_captcha_moves_on_to_the_next_engine(services, use):
    services.replies["/ddg"] = [CAPTCHA, None]
    found = use("ddg-search", "Alder lighthouse")
    assert FACT in found.sources[0].text
    assert "DuckDuckGo has rate limited us" in found.notes[0]
    assert services.asked("/ddg")[1] == {"p": "Alder lighthouse", "vm": "r"}


def test_a_captcha_is_not_reported_as_no_results(services, use):
    services.replies["/ddg"] = [CAPTCHA, "<html><body></body></html>"]
    with pytest.raises(ServiceDown, match="rate limited"):
        use("ddg-search", "Alder lighthouse")


def test_a_wrapped_link_keeps_its_whole_address(services, use):
    url = f"{services.url}/alder?id=1&page=a%26b"
    services.hits = [("Alder", f"//duckduckgo.com/l/?uddg={quote(url, safe='')}&rut=0", "")]
    assert use("ddg-search", "beacons").sources[0].url == url


@pytest.mark.parametrize("backend", ["duckduckgo", "yahoo"])
def test_an_address_is_fetched_as_the_engine_gave_it(services, use, monkeypatch, backend):
    monkeypatch.setenv("QA_DDG_BACKENDS", backend)
    services.replies["/C# guide+notes"] = services.replies["/alder"]
    services.hits = [("Alder", f"{services.url}/C%23%20guide+notes", "")]
    (source,) = use("ddg-search", "beacons").sources
    assert (source.url, source.extent) == (services.hits[0][1], "full")


def test_a_query_reaches_no_log(services, use, caplog):
    with caplog.at_level(logging.INFO):
        assert use("ddg-search", "confidential")
    assert "confidential" not in caplog.text


def test_an_unknown_engine_is_refused_before_anything_is_sent(services, use, monkeypatch):
    monkeypatch.setenv("QA_DDG_BACKENDS", "auto")
    with pytest.raises(InputError, match="duckduckgo"):
        use("ddg-search", "Alder lighthouse")
    assert services.seen == []


def test_pages_are_read_side_by_side(services, use):
    together = threading.Barrier(3, timeout=5)

    def page(name):
        return lambda params: together.wait() * "" or article(name)

    offer(services, one=page("One"), two=page("Two"), three=page("Three"), four=article("Four"))
    assert [source.title for source in use("ddg-search", "beacons").sources] == ["One", "Two", "Three"]


def test_unread_pages_are_named_and_the_next_tried(services, use, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SECONDS", 1)
    offer(services, app=SCRIPT_ONLY, login=Response("", 401), slow=STALL, good=article("Good", FACT))
    found = use("ddg-search", "beacons")
    assert [(source.title, source.extent) for source in found.sources] == [
        ("Good", "full"),
        ("app", "snippet"),
        ("login", "snippet"),
        ("slow", "snippet"),
    ]
    for cause, note in zip(("JavaScript", "login", "did not answer"), found.notes, strict=True):
        assert cause in note


@pytest.mark.parametrize(
    ("title", "text", "cause"),
    [
        ("Before you continue", "We use cookies and data. Accept all cookies or manage options.", "consent"),
        ("Just a moment...", "Checking your browser. Verify you are human.", "human|robot|challenge|bot"),
        ("Sign in", "Please log in to continue.", "log ?in|sign"),
    ],
)
def test_a_wall_is_never_read_as_the_page(services, use, title, text, cause):
    offer(services, wall=f"<html><head><title>{title}</title></head><body><p>{text}</p></body></html>")
    found = use("ddg-search", "beacons")
    assert [source.text for source in found.sources] == ["Snippet of wall."]
    assert re.search(cause, found.notes[0])


def test_a_result_on_a_private_address_is_not_opened(services, use):
    with serving() as private:
        services.hits = private.hits
        found = use("ddg-search", "beacons")
        assert private.seen == []
    assert found.sources[0].extent == "snippet"


def test_a_reprint_counts_once(services, use):
    offer(services, first=article("Story", FACT), copy=article("Story", FACT, "From the wire."))
    found = use("ddg-search", "beacons")
    assert len(found.sources) == 1
    assert "counted as one" in found.notes[0]


def test_last_year_is_resolved_and_said(services, use):
    year = date.today().year - 1
    found = use("ddg-search", "bicycle sales last year")
    assert services.asked("/ddg")[0]["q"] == f"bicycle sales {year}"
    assert found.notes == (f"Took “last year” to mean {year}.",)


def test_only_changing_facts_are_marked_so(services, use):
    assert use("ddg-search", "ferry price").sources[0].changing
    assert not use("ddg-search", "ferry history").sources[0].changing


def test_news_is_dated_and_searched_by_topic_and_period(services, use):
    source = use("news", "Latest news about New York this week").sources[0]
    assert source.published and source.retrieved and source.changing
    assert services.asked("/news")[-1]["q"] == "New York"
    assert services.asked("/news")[-1]["df"] in ("d", "w")


def test_google_gets_its_key_in_a_header_and_gives_dates(services, use):
    assert use("google-search", "beacons").sources[0].published == "2024-03-04"
    assert [seen.headers.get("X-API-KEY") for seen in services.seen] == [KEY, None]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Response("Forbidden", 403), "search.formats"),
        ({"results": [], "unresponsive_engines": [["brave", "timeout"]]}, "brave: timeout"),
    ],
)
def test_searxng_faults_are_explained(services, use, reply, message):
    services.replies["/searxng"] = reply
    with pytest.raises(ServiceDown, match=message):
        use("searxng", "beacons")


def test_videos_are_listed_with_links(services, use):
    found = use("youtube", "Find me two videos about lighthouses")
    assert services.asked("/youtube")[-1]["q"] == "lighthouses"
    assert len(found.sources) == 2
    line = "1. [Lighthouse (7) (Maren Voss, 4:05, 2024-05-06)](https://www.youtube.com/watch?v=7) [1]"
    assert found.report.splitlines()[0] == line


@pytest.mark.parametrize(
    ("request_", "query"),
    [
        ("Find Feynman lectures on gravity", "Feynman lectures on gravity"),
        ("Show me Formula 1 videos", "Formula 1 videos"),
        ("해리포터 1편 예고편 찾아줘", "해리포터 1편 예고편"),
    ],
)
def test_a_name_stays_in_a_video_search_and_its_number_is_no_count(services, use, request_, query):
    assert len(use("youtube", request_).sources) == 3
    assert services.asked("/youtube")[-1]["q"] == query


@pytest.mark.parametrize(
    "request_", ["tl;dr {}.", "read this ({})", "{}를 요약해줘", "{}에서는 뭐래?", "[{}]", "{}#top"]
)
def test_read_page_opens_a_known_address(services, use, request_):
    url = f"{services.url}/alder"
    assert FACT in use("read-page", request_.format(url), known_urls={url}).sources[0].text


def test_read_page_opens_no_address_that_the_model_made_up(services, use):
    url = f"{services.url}/alder"
    with pytest.raises(ToolError, match="neither you nor a source"):
        use("read-page", f"{url}?secret=1", known_urls={url})
    assert services.seen == []


def test_read_page_opens_five_addresses_and_says_so(services, use):
    urls = [f"{services.url}/alder?n={n}" for n in range(6)]
    found = use("read-page", " ".join(urls), known_urls=set(urls))
    assert len(services.seen) == 5
    assert "first 5" in found.notes[0]


def test_read_page_says_when_only_the_opening_was_readable(services, use):
    text = f"<p>{FACT} It has guided ships past the reef ever since, in every kind of weather.</p>" * 2
    text += "<p>Subscribe to continue reading.</p>"
    offer(
        services,
        paid=f"<html><head>{PAYWALL}</head><body><article>{text}</article></body></html>",
    )
    url = f"{services.url}/paid"
    found = use("read-page", url, known_urls={url})
    assert found.sources[0].extent == "opening"
    assert "only its opening" in found.notes[0]


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("최근 1년 논문", "2025-01-15", "2026-01-15"),
        ("in the last year", "2025-01-15", "2026-01-15"),
        ("sales last year", "2025-01-01", "2025-12-31"),
        ("last two weeks", "2026-01-01", "2026-01-15"),
        ("last month", "2025-12-01", "2025-12-31"),
        ("지난주 소식", "2026-01-05", "2026-01-11"),
        ("since 2023", "2023-01-01", "2026-01-15"),
        ("between 2019 and 2021", "2019-01-01", "2021-12-31"),
        ("since March 2025", "2025-03-01", "2026-01-15"),
        ("from 2022-2024", "2022-01-01", "2024-12-31"),
        ("after 2020 and before 2023", "2021-01-01", "2022-12-31"),
        ("2022년부터 2024년까지", "2022-01-01", "2024-12-31"),
        ("2024년 2월 논문", "2024-02-01", "2024-02-29"),
        ("2024년 이후", "2024-01-01", "2026-01-15"),
    ],
)
def test_periods(query, first, last):
    period = period_in(query, date(2026, 1, 15))
    assert (str(period.first), str(period.last)) == (first, last)


@pytest.mark.parametrize(
    "query",
    [
        "Who owns USA Today?",
        "the last year of the war",
        "오늘날의 한글",
        "오늘의집 매출",
        "net zero in 2050",
        "the 2024 election",
    ],
)
def test_words_that_only_look_like_dates_are_left_alone(query):
    assert with_dates(query, date(2026, 1, 15)) == (query, ())
    assert period_in(query, date(2026, 1, 15)) is None
