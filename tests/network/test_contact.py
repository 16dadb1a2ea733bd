import subprocess

import pytest

from question_answering import contact
from question_answering.contact import contact_needed, known_contact, save_contact
from question_answering.errors import InputError, ServiceDown
from question_answering.settings import Settings
from question_answering.tools.http import Web
from question_answering.tools.wikipedia_search import Wiki
from tests.services import CONTACT, Response


@pytest.fixture
def wikimedia(services, monkeypatch, tmp_path):
    """The stand-in counts as Wikimedia, and we are a checkout with no remote and no contact."""
    monkeypatch.delenv("QA_CONTACT")
    monkeypatch.setattr(contact, "WIKIMEDIA", ("127.0.0.1",))
    monkeypatch.setattr(contact, "CHECKOUT", tmp_path)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    return services


@pytest.mark.parametrize("text", ["a.b+c@mail.example.org", " https://example.org/~me\n", "User:김 철수"])
def test_a_saved_contact_is_known_and_the_setting_outranks_it(text):
    save_contact(text, Settings())
    assert known_contact(Settings()) == known_contact(Settings(contact="nobody")) == text.strip()
    assert known_contact(Settings(contact=f"The desk <{CONTACT}>")) == CONTACT


@pytest.mark.parametrize(
    "text",
    [
        "",
        "example.org",
        "me@home",
        "http://localhost/",
        "https://me:pw@example.org/",
        "a@example.org\r\nX: 1",
    ],
)
def test_what_is_no_contact_is_refused(text):
    with pytest.raises(InputError, match="not a contact"):
        save_contact(text, Settings())
    assert known_contact(Settings()) is None


@pytest.mark.parametrize(
    ("remote", "known"),
    [
        ("https://me:token@github.com/team/open.git", "https://github.com/team/open"),
        ("git@github.com:team/open.git", "https://github.com/team/open"),
        ("https://github.com/team/private", None),
        ("https://git.corp.example/team/open", None),
        ("/srv/team/open", None),
    ],
)
def test_a_checkouts_address_is_the_contact_only_if_it_is_public(
    wikimedia, monkeypatch, tmp_path, remote, known
):
    monkeypatch.setattr(contact, "_open_to_all", lambda address: address.endswith("/open"))
    subprocess.run(["git", "-C", tmp_path, "remote", "add", "origin", remote], check=True)
    assert known_contact(Settings()) == known
    assert contact_needed(["wikipedia"], Settings()) == (known is None)


def test_a_refusal_has_its_remedy_which_works_at_once(wikimedia, use):
    with pytest.raises(ServiceDown, match=r"HTTP 403.*QA_CONTACT"):
        use("wikipedia", "Alder lighthouse")
    save_contact(CONTACT, Settings())
    assert use("wikipedia", "Alder lighthouse").sources


def test_without_a_contact_we_keep_to_the_lower_rate_across_languages(wikimedia):
    wikimedia.lets_strangers_in = True
    wikimedia.replies |= {f"/{code}/w/api.php": {"query": {}} for code in ("en", "ko")}
    with pytest.raises(ServiceDown, match=r"Try again in.*QA_CONTACT"):
        for number, code in enumerate(["en", "ko"] * 6):
            Wiki(Web(Settings()), f"{wikimedia.url}/{code}/w/api.php").ask("query", titles=number)
    assert len(wikimedia.seen) == 9


def test_only_the_wiki_is_told_the_contact(services):
    elsewhere = services.url.replace("127.0.0.1", "localhost")
    services.replies["/away"] = Response("", 302, {"Location": f"{elsewhere}/alder"})
    Web(Settings(searxng_url=elsewhere)).page(f"{services.url}/away")
    assert [CONTACT in seen.headers["User-Agent"] for seen in services.seen] == [True, False]


def test_arxivs_406_is_a_rate_limit_and_it_is_left_alone(services, use):
    services.arxiv_gap = 600
    assert use("arxiv", "2401.00001")
    for number in (2, 3):
        with pytest.raises(ServiceDown, match="rate limited"):
            use("arxiv", f"2401.0000{number}")
    assert len(services.asked("/arxiv")) == 2
