import pytest

from question_answering import contact
from question_answering.errors import ServiceDown
from question_answering.request import Request, Task
from tests import mediawiki
from tests.services import ERROR_PAGE

FILLER = "\n\n".join(f"The town kept its market in the year {1700 + n}." for n in range(60))
ARTICLES = {
    "Alder Lighthouse": """{| class="infobox"
|-
! Height
| 41 metres
|}
The '''Alder Lighthouse''' was built by [[Maren Voss]].<ref>A note that is not part of the text.</ref>
== Keepers ==
{| class="wikitable"
! Keeper !! Years
|-
| Jon Rask || 1871-1890
|}""",
    "Old Alder": "#REDIRECT [[Alder Lighthouse]]",
    "Maren Voss": "'''Maren Voss''' was an engineer, born in [[Tarn]].",
    "Voss Prize": "The '''Voss Prize''' honours Maren Voss. Maren Voss never won it.",
    "Tarn": f"'''Tarn''' is a town.\n\n{FILLER}\n\nIts weavers founded a guild for dyeing sailcloth.",
    "Song of the Tide": "'''Song of the Tide''' is a novel by Ilse Brandt.",
    "Tide": "A '''tide''' is the rise and fall of the sea.",
    "Petrel": "'''Petrel''' may refer to:\n* [[Petrel (bird)]], a seabird\n"
    "* [[Petrel (ship)]], a schooner of 1902",
    "Spring tide": "It follows a full moon.",
    "Spring tides": "#REDIRECT [[Spring tide]]",
    "Neap tide": "It follows a half moon.",
    "Neap tides": "#REDIRECT [[Neap tide]]",
    "Petrel (bird)": "It nests on cliffs.",
    "Petrel (ship)": "She sank off Tarn.",
    "한강": "'''한강'''은 서울을 지나 황해로 흐른다. 발원지는 검룡소이다.",
}


@pytest.fixture(scope="module")
def address():
    if not mediawiki.AVAILABLE:
        pytest.skip("install Debian's mediawiki and php-sqlite3")
    with mediawiki.mediawiki(ARTICLES) as url:
        yield url


@pytest.fixture
def look_up(address, monkeypatch, use):
    monkeypatch.setenv("QA_WIKIPEDIA_URL", address)
    return lambda query: use("wikipedia", query)


def titles(found):
    return [source.title for source in found.sources]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("Maren Voss", "Maren Voss"),
        ("who was maren voss?", "Maren Voss"),
        ("What is the name of the architect who designed the Alder Lighthouse?", "Alder Lighthouse"),
        ("Who wrote Song of the Tide?", "Song of the Tide"),
        ("Where was a guild of weavers formed to dye fabric?", "Tarn"),
        ("When did the schooner Petrel go down?", "Petrel (ship)"),
        ("한강의 발원지는 어디야?", "한강"),
        ("검룡소에서 시작하는 강은?", "한강"),
        ('-Tarn | "weavers* {{x}} insource:/a/ <b>', "Tarn"),
    ],
)
def test_the_right_article_comes_first(look_up, query, title):
    assert titles(look_up(query))[0] == title


@pytest.mark.parametrize(
    ("query", "both"),
    [
        ("Is Tarn older than the Voss Prize?", {"Tarn", "Voss Prize"}),
        ("Compare Tarn with Maren Voss", {"Tarn", "Maren Voss"}),
        ("I always confuse spring tides and neap tides, which is higher", {"Spring tide", "Neap tide"}),
    ],
)
def test_a_comparison_gets_both_articles(look_up, query, both):
    assert set(titles(look_up(query))[:2]) == both


def test_a_redirect_leads_to_the_whole_article_with_its_infobox_and_table(look_up):
    source = look_up("Old Alder").sources[0]
    assert (source.title, source.links) == ("Alder Lighthouse", ("Old Alder",))
    assert source.url.endswith("/index.php?title=Alder_Lighthouse")
    assert "Height: 41 metres" in source.text
    assert "Keeper: Jon Rask; Years: 1871-1890" in source.text
    assert "A note" not in source.text


def test_an_ambiguous_name_is_reported_with_its_meanings(look_up):
    found = look_up("Petrel")
    assert titles(found) == ["Petrel (bird)", "Petrel (ship)"]
    assert "several meanings" in found.notes[0]


@pytest.mark.parametrize("query", ["zzyzx qwerty", "?!", "the"])
def test_nothing_is_found_for_nonsense(look_up, query):
    assert not look_up(query)


def test_an_engine_that_ranks_needs_only_one_more_search(services, use):
    services.replies["/wikipedia"] = lambda params: (
        None if " OR " in params.get("srsearch", " OR ") else {"query": {"searchinfo": {"totalhits": 0}}}
    )
    assert titles(use("wikipedia", "Who put up the tall beacon?")) == ["Alder lighthouse"]
    searches = [params.get("srsearch") for params in services.asked("/wikipedia")]
    assert searches == ["put tall beacon", "put OR tall OR beacon", None]


def test_the_questions_language_comes_first_then_english(services, use, monkeypatch):
    monkeypatch.setenv("QA_WIKIPEDIA_URL", services.url + "/{language}/w/api.php")
    services.replies["/ko/w/api.php"] = {"query": {}}
    services.replies["/en/w/api.php"] = services.wikipedia
    found = use("wikipedia", "Alder 등대는 누가 지었어?")
    assert services.seen[0].path == "/ko/w/api.php"
    assert found.sources[0].url == f"{services.url}/en/wiki/Alder_lighthouse"


@pytest.mark.parametrize(("query", "code"), [("Wer baute den Leuchtturm?", "de"), ("Alder lighthouse", "en")])
def test_the_requests_own_question_goes_to_the_wikipedia_of_its_language(
    services, use, monkeypatch, query, code
):
    monkeypatch.setenv("QA_WIKIPEDIA_URL", services.url + "/{language}/w/api.php")
    services.replies[f"/{code}/w/api.php"] = services.wikipedia
    found = use("wikipedia", query, request=Request("Und wer?", Task.FACT, "Wer baute den Leuchtturm?", "de"))
    assert found.sources[0].url.startswith(f"{services.url}/{code}/")


def test_a_query_that_is_a_title_opens_no_article_that_only_mentions_it(look_up):
    assert titles(look_up("Maren Voss")) == ["Maren Voss"]


def test_wikipedia_itself_is_never_asked_word_by_word(services, use, monkeypatch):
    monkeypatch.setattr(contact, "WIKIMEDIA", ("127.0.0.1",))
    services.empty = True
    assert not use("wikipedia", "tall granite beacon keepers")
    assert len(services.seen) == 2


def test_an_error_from_the_api_is_an_outage(services, use):
    services.replies["/wikipedia"] = {"error": {"code": "cirrussearch-too-busy-error"}}
    with pytest.raises(ServiceDown, match="too-busy"):
        use("wikipedia", "Tarn")


def test_articles_already_read_survive_an_outage(services, use):
    hits = {"query": {"search": [{"title": "First"}, {"title": "Second"}]}}
    replies = {None: hits, "First": None, "Second": ERROR_PAGE}
    services.replies["/wikipedia"] = lambda params: replies[params.get("page")]
    found = use("wikipedia", "beacon")
    assert titles(found) == ["First"]
    assert "Second was not read" in found.notes[0]


def test_a_name_comes_with_its_english_form_from_the_language_link(monkeypatch, use):
    with mediawiki.mediawiki({"한강": "서울을 지난다. [[en:Han River (Korea)]]"}, "ko") as address:
        monkeypatch.setenv("QA_WIKIPEDIA_URL", f"{address}/{{language}}")
        assert use("wikipedia", "한강은 얼마나 길어?").in_english == (("한강", "Han River"),)
