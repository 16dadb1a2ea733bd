import pytest

from tests.files.conftest import ask_agent

writer = pytest.importorskip("libzim.writer")

ARTICLES = {
    "Tower Lune": "<p>Tower Lune is a lighthouse.</p>"
    "<table class='infobox'><tr><th>Height</th><td>48 m</td></tr></table>",
    "Ana Roig": "<p>Ana Roig designed the first floating observatory.</p>",
    "Harbour": "<p>A harbour shelters ships, and was the first thing that towns designed.</p>",
}


class Page(writer.Item):
    def __init__(self, title):
        super().__init__()
        self.title = title

    def get_path(self):
        return self.title.replace(" ", "_")

    def get_title(self):
        return self.title

    def get_mimetype(self):
        return "text/html"

    def get_contentprovider(self):
        return writer.StringProvider(f"<html><body>{ARTICLES[self.title]}</body></html>")

    def get_hints(self):
        return {writer.Hint.FRONT_ARTICLE: True}


@pytest.fixture(params=["indexed", "unindexed"])
def zim(request, tmp_path, monkeypatch):
    with writer.Creator(tmp_path / "wiki.zim").config_indexing(request.param == "indexed", "eng") as creator:
        for title in ARTICLES:
            creator.add_item(Page(title))
        creator.add_redirection("Moon_Tower", "Moon Tower", "Tower_Lune", {writer.Hint.FRONT_ARTICLE: True})
    monkeypatch.setenv("QA_ZIM_PATH", str(tmp_path / "wiki.zim"))


@pytest.mark.parametrize(
    ("question", "answer", "title"),
    [
        ("who originally designed the floating observatory?", "Ana Roig", "Ana Roig"),
        ("What is the height of Moon Tower?", "48 m", "Tower Lune"),
    ],
)
def test_natural_questions_and_redirects(zim, question, answer, title):
    result = ask_agent(question, answer, tool="offline-wikipedia")
    assert (result["answer"], result["sources"][-1]["title"]) == (answer, title)


def test_nothing_found(zim):
    assert ask_agent("Who was Xqzzy?", tool="offline-wikipedia")["status"] == "not_found"


@pytest.mark.parametrize(("content", "cause"), [(None, "does not exist"), (b"junk" * 99, "not a ZIM file")])
def test_a_bad_file_is_named(tmp_path, monkeypatch, content, cause):
    if content:
        (tmp_path / "wiki.zim").write_bytes(content)
    monkeypatch.setenv("QA_ZIM_PATH", str(tmp_path / "wiki.zim"))
    result = ask_agent("Who was Ana Roig?", tool="offline-wikipedia", script={"chat": "I do not know."})
    assert cause in result["steps"][0]["output"]
