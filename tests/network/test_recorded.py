"""The tools on replies recorded from the real services, and our stand-ins' shapes against those replies."""

import json

import pytest
from lxml import etree

from question_answering.errors import ServiceDown, ToolError
from question_answering.tools.engines import Engines
from tests.services import Response, feed, paper


@pytest.fixture
def recorded(public_files):
    return lambda name: (public_files / "api" / name).read_text()


def search(services):
    """The engine alone: the recorded results point to real sites, which must not be opened."""
    return Engines("text", ("duckduckgo",), f"{services.url}/ddg").search("rust")[0]


def test_duckduckgo(services, recorded):
    services.replies["/ddg"] = recorded("duckduckgo/results.html")
    first = search(services)[0]
    assert (first["title"], first["href"]) == ("Rust Programming Language", "https://rust-lang.org/")


def test_duckduckgo_adverts_are_dropped(services, recorded):
    services.replies["/ddg"] = recorded("duckduckgo/with_ad.html")
    rows = search(services)
    assert rows
    assert not [row for row in rows if "duckduckgo.com" in row["href"]]


@pytest.mark.parametrize("status", [200, 202])
def test_duckduckgo_captcha(services, recorded, status):
    services.replies["/ddg"] = Response(recorded("duckduckgo/captcha.html"), status)
    with pytest.raises(ServiceDown, match="rate limited"):
        search(services)


def test_arxiv(services, use, recorded):
    services.replies["/arxiv"] = [
        recorded("arxiv/id-1605.08386.xml"),
        recorded("arxiv/search-10.xml"),
        recorded("arxiv/empty.xml"),
        Response(recorded("arxiv/bad-id.xml"), 400),
    ]
    source = use("arxiv", "1605.08386").sources[0]
    assert (source.authors, source.published) == (("Caprice Stanley", "Tobias Windisch"), "2016-05-26")
    assert len(use("arxiv", {"topic": "testing", "count": 7}).sources) == 7
    assert use("arxiv", "1605.00000").notes == ("arXiv has no paper 1605.00000.",)
    with pytest.raises(ToolError, match="incorrect id format"):
        use("arxiv", "1605.00001")


def test_wolfram(services, use, recorded):
    names = ("us-population", "earth", "not-understood")
    services.replies["/wolfram"] = [recorded(f"wolframalpha/{name}.json") for name in names]
    assert use("wolfram-alpha", "us").report.startswith("United States: population = 322 million people")
    assert "Earth" in use("wolfram-alpha", "earth").sources[0].text
    assert not use("wolfram-alpha", "asdf")


def test_open_meteo(services, use, recorded):
    services.replies["/weather"] = [
        recorded(f"open-meteo/{name}.json") for name in ("forecast-toronto", "daily-new-york")
    ]
    assert "overcast, temperature 32.6 °F, feels like 22.5 °F" in use("weather", "Paris").report
    assert "Sunday 2025-12-28: drizzle, low -10.3 °C, high -1.0 °C" in use("weather", "Paris, TX").report


def test_mediawiki_without_hits(services, use, recorded):
    services.replies["/wikipedia"] = recorded("mediawiki/generator-search-empty.json")
    assert not use("wikipedia", "zzyzx")


def test_a_pdf_at_an_address_with_no_extension(services, use, public_files):
    services.replies["/download"] = (public_files / "pdf/paper-two-column.pdf").read_bytes()
    url = f"{services.url}/download"
    first = use("read-page", url, known_urls={url}).sources[0]
    assert first.locator == "p. 1"
    assert "text recognition" in first.text.lower()


def shape(value, path=""):
    if isinstance(value, dict):
        return {entry for key, item in value.items() for entry in shape(item, f"{path}/{key}")}
    if isinstance(value, list):
        return {entry for item in value for entry in shape(item, f"{path}[]")}
    return {(path, type(value))}


def test_the_stand_ins_send_only_fields_that_the_services_do(services, recorded):
    assert shape(services.wolfram({})) <= shape(json.loads(recorded("wolframalpha/us-population.json")))
    assert shape(services.weather({})) <= shape(json.loads(recorded("open-meteo/forecast-toronto.json")))
    ours, real = (
        {(node.getparent().tag, node.tag) for node in etree.fromstring(xml.encode()).iterdescendants()}
        for xml in (feed(paper()), recorded("arxiv/search-10.xml"))
    )
    assert ours <= real
