import json
from dataclasses import replace
from datetime import UTC, datetime

import lxml.html
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from question_answering import events
from question_answering.errors import InputError
from question_answering.history.export import import_json, to_bibtex, to_html, to_json, to_markdown
from question_answering.history.records import Conversation, Turn
from question_answering.reporting import inert_markdown
from tests.service.helpers import citation, result, say

NOW = datetime.now(UTC)
PIECES = ["<script>", "<img src=x>", "![", "](http://e.test/x)", "[1]", "`", "```", "~~~", "\n", "\r", "- "]
PIECES += ["`<img src=x>`", "[a](", "][", "|", "\n|-|-|\n", "<1", "@e.test>", ")", "]: x"]
markdown = st.lists(st.sampled_from([*PIECES, *'\\!<>[ a"', "    ", "\n```\n"]), max_size=14).map("".join)
text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20) | markdown
times = st.datetimes(timezones=st.just(UTC))
steps = st.one_of(
    st.builds(events.Thought, text),
    st.builds(events.Planned, st.tuples(st.builds(events.PlanStep, text, text, text, st.tuples(text)))),
    st.builds(events.StepStarted, st.integers(0, 9), text, text, text),
    st.builds(events.StepFinished, st.integers(0, 9), text, st.just("failed"), st.floats(0, 1e6)),
    st.builds(events.AnswerText, text),
)
sources = st.builds(citation, title=text, url=text | text.map("http://e.test/".__add__), quote=text)
results = st.builds(result, text, answer=st.none() | text, sources=st.lists(sources, max_size=2))
common = {
    "id": st.just(1),
    "question": text,
    "asked": times,
    "events": st.lists(steps, max_size=3).map(tuple),
}
turns = st.lists(
    st.builds(Turn, state=st.just("finished"), result=results, **common)
    | st.builds(Turn, state=st.sampled_from(["failed", "interrupted"]), error=text, **common),
    max_size=3,
)
properties = settings(
    max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


@properties
@given(title=text, when=times, past=turns)
def test_json_imports_as_the_same_conversation(on_each_database, store, title, when, past):
    original = store.add("a", Conversation("", title, when, when), past)
    exported = to_json(original, store.turns("a", original.id))

    imported = import_json(store, "b", exported.encode())

    assert replace(imported, id=original.id) == original
    assert [replace(turn, id=1) for turn in store.turns("b", imported.id)] == past
    assert to_json(imported, store.turns("b", imported.id)) == exported


def active_parts(html):
    return lxml.html.fromstring(f"<div>{html}</div>").xpath("//script | //img | //@src")


@properties
@given(title=text, past=turns)
def test_no_export_loads_or_runs_anything(title, past):
    conversation = Conversation("", title, NOW, NOW)
    assert not active_parts(to_html(conversation, past))
    assert not active_parts(MarkdownIt().render(to_markdown(conversation, past)))


@settings(properties, max_examples=500)
@given(markdown)
def test_markdown_is_inert_and_can_be_streamed(text):
    whole = inert_markdown(text)
    assert not active_parts(MarkdownIt().render(whole) + MarkdownIt().enable("table").render(whole))
    assert all(whole.startswith(inert_markdown(text[:end], whole=False)) for end in range(len(text) + 1))


@pytest.mark.parametrize(
    "code",
    [
        "a < b\n```java\nList<int> x = ![1];\n```",
        "~~~html\n<p>\n~~~",
        "Use `<div>`/`<p>`, ``a`<b>`` or `![x](y)` [1][2], as in [Foo](https://e.test/Foo_(bar)): `a | b`.",
    ],
)
def test_code_is_kept_as_written(code):
    assert inert_markdown(code) == code


def test_a_code_block_in_a_list_is_still_code():
    html = MarkdownIt().render(inert_markdown("1. Write:\n   ```\n   <p>\n     x\n   ```\n2. Save."))
    assert lxml.html.fromstring(html).xpath("//pre/code/text()") == ["<p>\n  x\n"]


@pytest.mark.parametrize(
    "text",
    [
        "[a](`) <img src=x> `",
        '[a](x "`") <img src=x> `',
        "<1`@e.test> <img src=x> `",
        "a|b\n-|-\n`x|<img src=x>`",
        "```a|b\n-|-\n<img src=x>",
    ],
)
def test_what_only_looks_like_code_is_defused(text):
    assert not active_parts(MarkdownIt().enable("table").render(inert_markdown(text)))


def test_a_quote_keeps_its_own_brackets_and_they_cite_nothing(store):
    quoted = [citation(quote="Set a[1] as in [3]."), citation(n=3)]
    chat = say(store, "a", "How?", answer=result(r"“Set a\[1\] as in \[3\].” [1]", sources=quoted))
    saved = store.conversation("a", chat), store.turns("a", chat)
    for html in (to_html(*saved), MarkdownIt().render(to_markdown(*saved))):
        assert lxml.html.fromstring(html).text_content().count("Set a[1] as in [3].") == 2
        assert 'href="#s1-3"' not in html


def test_bibtex_of_no_sources_says_so(store):
    chat = say(store, "a", "Hello", answer=result("Hi.", sources=[]))
    assert to_bibtex(store.conversation("a", chat), store.turns("a", chat)).startswith("% This conversation")


def test_exports_hold_references_and_say_what_is_unfinished(store):
    chat = say(store, "a", "Where does it end?")
    store.start_turn("a", chat, "And then?")
    saved = store.conversation("a", chat), store.turns("a", chat)
    assert "- [1] [Danube](<https://example.com/d>): “It ends.”" in to_markdown(*saved)
    assert '<a href="#s1-1">[1]</a>' in to_html(*saved) and 'id="s1-1"' in to_html(*saved)
    assert "title = {Danube}" in to_bibtex(*saved)
    assert "Unfinished" in to_markdown(*saved) and "Unfinished" in to_html(*saved)
    for encoding in ("utf-8-sig", "utf-16"):
        imported = import_json(store, "a", to_json(*saved).encode(encoding))
        assert [turn.state for turn in store.turns("a", imported.id)] == ["finished", "interrupted"]


def test_an_interrupted_turn_is_exported_with_the_sources_that_it_had_cited():
    written = (
        events.AnswerText("In the Black Sea [1].", (citation(),)),
        events.AnswerText(" It has a delta [2].", (citation(n=2, title="Delta", quote="It fans out."),)),
    )
    saved = Conversation("", "Where?", NOW, NOW), [Turn(1, "Where?", NOW, "interrupted", written)]
    assert "- [2] [Delta](<https://example.com/d>): “It fans out.”" in to_markdown(*saved)
    assert '<a href="#s1-1">[1]</a>' in to_html(*saved) and 'id="s1-1"' in to_html(*saved)
    assert "title = {Danube}" in to_bibtex(*saved)


@pytest.mark.parametrize("question", ["Report on tides", "Report  on tides" + " and more" * 20])
def test_a_question_is_one_heading_and_a_report_ranks_below_it(store, question):
    def outline(html):
        return [(node.tag, node.text.split()[0]) for node in lxml.html.fromstring(html).xpath("//h1 | //h2")]

    report = result("## Tides\n\nThey turn [1].\n\n```\n# code\n```")
    chat = say(store, "a", "Again", say(store, "a", question, answer=report), report)
    saved = store.conversation("a", chat), store.turns("a", chat)
    headings = [line for line in to_markdown(*saved).split("\n") if line.startswith("#")]
    asked = " ".join(question.split())
    assert headings == [f"# {asked}", "## Tides", "# code", "## Again", "### Tides", "# code"]
    assert outline(to_html(*saved)) == [("h1", "Report"), ("h2", "Again")]


def test_a_bad_import_is_refused_whole(store):
    chat = say(store, "a", "Q")
    good = to_json(store.conversation("a", chat), store.turns("a", chat))
    data = json.loads(good)
    data["turns"][0]["result"] = None
    damaged = [good[:-9], good.replace("0.5", "NaN"), good.replace('"version": 1', '"version": 2')]
    for content in (b"", b"\xff\x00\xfe", "[]", "[" * 100_000, " " * 21_000_000, json.dumps(data), *damaged):
        with pytest.raises(InputError, match="That file"):
            import_json(store, "b", content)
    assert store.conversations("b") == []
