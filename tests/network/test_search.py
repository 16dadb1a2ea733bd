import logging
import re
import threading
from datetime import date, timedelta
from urllib.parse import quote

import pytest

from question_answering.errors import InputError, ServiceDown, ToolError
from question_answering.request import Request, Task
from question_answering.tools import pages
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


@pytest.mark.parametrize(("task", "changing"), [(Task.FETCH, True), (Task.FACT, False)])
def test_the_task_decides_whether_a_source_is_changing(services, use, task, changing):
    request = Request("ferry price", task, "ferry price")
    assert use("ddg-search", "ferry price", request=request).sources[0].changing == changing


def test_news_is_dated_and_searched_by_topic_and_period(services, use):
    found = use("news", {"topic": "New York", "period": "past 3 days"})
    source = found.sources[0]
    assert source.published and source.retrieved and source.changing
    assert {"q": "New York", "df": "w"}.items() <= services.asked("/news")[-1].items()
    assert found.notes == (f"Looked for news from {date.today() - timedelta(3)} to {date.today()}.",)


def test_news_from_other_days_is_said_to_be(services, use):
    assert "from other days" in use("news", {"topic": "ferries", "period": "last year"}).notes[1]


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
    found = use("youtube", {"query": "lighthouses", "count": 2}, question="Two videos about lighthouses")
    assert services.asked("/youtube")[-1]["q"] == "lighthouses"
    assert len(found.sources) == 2
    line = "1. [Lighthouse (7) (Maren Voss, 4:05, 2024-05-06)](https://www.youtube.com/watch?v=7) [1]"
    assert found.report.splitlines()[0] == line


@pytest.mark.parametrize(
    ("question", "query", "listed"),
    [
        ("Videos on gravity", "gravity", 3),
        ("Show me Formula 1 videos", "Formula 1", 3),
        ("Show me 1 Formula 1 video", "Formula 1", 1),
        ("등대 영상 하나만", "등대", 1),
    ],
)
def test_a_count_must_come_from_the_request_and_not_from_a_name(services, use, question, query, listed):
    assert len(use("youtube", {"query": query, "count": 1}, question=question).sources) == listed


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
