"""Comparisons, lists and reports, whose shape comes from the layout of their sources."""

import pytest
from langchain_core.tools import tool

from question_answering.errors import MalformedReply
from question_answering.evidence.layout import source_on
from question_answering.evidence.passages import passages_of
from question_answering.evidence.questions import sides_of
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.support import find_support
from question_answering.markup import answer_html
from tests.strategies.library import ask
from tests.strategies.test_react import searcher

SCRIPT = {"router": "search", "recaller": "Bridges", "writer": "Nothing here is supported at all."}
BRIDGES = {
    "Lantern Bridge": "| Opened: 1931\n| Motto: up | down [3]\n| Lamps: 40\nThe Lantern Bridge is an arch bridge.",
    "Iron Gate": "| Motto: <b>hold</b>\n| Opened: 1904\nThe Iron Gate is a viaduct.\n## Trains\n| Lamps: 2",
}
PAPER = (
    "## 3. Method\nLumen reads signs.\n## 4.1. Datasets\nRoadset holds 300 signs. They were taken at night.\n"
    "Shopset holds 900 shop fronts.\nIt was collected in Ulm.\nRailset holds 50 station boards."
)


def by_title(query):
    """One article a search, so that the other side takes a search of its own."""
    titles = [title for title in BRIDGES if title in query][:1]
    return Findings(tuple(Source(title, "", BRIDGES[title]) for title in titles))


def only(title, text):
    return [searcher("search", lambda query: Findings((Source(title, "", text),)))]


@pytest.mark.parametrize(
    ("request_", "sides"),
    [
        ("Compare Lantern Bridge with Iron Gate", ("Lantern Bridge", "Iron Gate")),
        ("the difference between static and kinetic friction", ("static friction", "kinetic friction")),
        ("Lantern Bridge vs. Iron Gate", ("Lantern Bridge", "Iron Gate")),
        ("한강과 낙동강의 차이가 뭐야?", ("한강", "낙동강")),
        ("tea vs coffee vs cocoa", ()),
        ("Explain salt and pepper", ()),
    ],
)
def test_the_sides_of_a_comparison(request_, sides):
    assert sides_of(request_) == sides


def test_a_comparison_sets_the_shared_facts_side_by_side_and_they_stay_text():
    result = ask("Compare Lantern Bridge and Iron Gate", SCRIPT, tools=[searcher("search", by_title)])
    assert "| Opened | 1931 [1] | 1904 [2] |" in result["output"] and "| Lamps" not in result["output"]
    assert [source["quote"] for source in result["sources"][:2]] == ["Opened: 1931", "Opened: 1904"]
    html = answer_html(result["output"], result["sources"], lambda n: f"({n})")
    assert "<td>up | down (3)</td>" in html and "<td>&lt;b&gt;hold&lt;/b&gt; (4)</td>" in html


def test_a_comparison_says_which_side_it_found_nothing_on():
    result = ask("Compare Lantern Bridge and Copper Steps", SCRIPT, tools=[searcher("search", by_title)])
    assert "I found nothing on Copper Steps." in result["output"] and "---" not in result["output"]


def test_a_section_named_like_what_is_asked_for_is_listed():
    script = {**SCRIPT, "reader": "unknown", "next": "Thought: Done.\nAction: finish"}
    result = ask("Which datasets is Lumen tested on?", script, tools=only("Lumen", PAPER))
    assert [source["quote"].split()[0] for source in result["sources"]] == ["Roadset", "Shopset", "Railset"]
    for asked in ("is Vesta tested on", "does Lumen introduce", "does Lumen not use"):
        assert "Railset" not in ask(f"Which datasets {asked}?", script, tools=only("Lumen", PAPER))["output"]


def test_a_report_leaves_out_what_only_shares_a_name_with_its_topic():
    text = (
        "## Early bridges\nKovac built two bridges in Porto.\n## Early life\nKovac kept pigeons as a child."
    )
    script = {**SCRIPT, "outliner": "Topic: Kovac's bridges\n- Early work\n- Whales"}
    output = ask("Write a report on Kovac's bridges", script, "report", tools=only("Kovac", text))["output"]
    assert output.startswith("## Kovac's bridges") and "Porto" in output and "pigeons" not in output


def test_a_date_is_not_borrowed_from_the_sentence_before():
    text = "Kovac moved to Ghent in 1925. Her second bridge won the Velda medal for design."
    passages = passages_of(Source("Kovac", "", text))
    assert find_support("Her second bridge won the Velda medal for design.", passages)
    assert not find_support("Her second bridge won the Velda medal for design in 1925.", passages)


def test_one_figure_for_each_subject_keeps_to_the_condition_and_divides_a_bundle():
    pages = {
        "Norda": "Refurbished, a K7 costs $3.10. A box of 4 K7 pumps costs $50 new at Norda.",
        "Sudo": "A new K7 costs $11.50 per pump in a box of 6 K7 pumps.",
        "Westa": "Westa sells a refurbished K7 for $2.",
    }
    shops = searcher(
        "search", lambda query: Findings(tuple(Source(t, "", text) for t, text in pages.items()))
    )
    output = ask("K7 price at Norda vs Sudo vs Westa, new only, table pls", SCRIPT, tools=[shops])["output"]
    norda, sudo, westa = output.splitlines()[2:5]
    assert "$50 / 4 = $12.50" in norda and "$11.50" in sudo and "For one" not in sudo
    assert "not found" in westa and "efurbished" not in output


def test_arguments_that_never_end_give_an_error_that_names_the_tool():
    @tool
    def book_table(guests: int, day: str) -> str:
        """Reserve a table."""
        raise AssertionError

    def endless(prompt):
        raise MalformedReply("The reply ran past 600 tokens.")

    with pytest.raises(MalformedReply, match="input for book_table"):
        ask("Reserve a table for Friday", {"router": "book_table", "arguments": endless}, tools=[book_table])


@pytest.mark.parametrize(
    ("request_", "text", "present", "absent"),
    [
        ("Vox 15 Pro price at Norda vs Sudo", "At Norda the Vox 15 Pro costs $999.", "$999", "For one"),
        ("price of Vox 8 vs Vox 8 Pro", "The Vox 8 Pro costs $999.", "| Vox 8 | not found", "[2]"),
        (
            "What was the population of Ulm vs Porto in 2020?",
            "The population of Ulm was 9,000 in 2023. The population of Ulm grew after 2020.\n"
            "In 2020 the population of Porto was 7,000.",
            "| Ulm | not found",
            "| Porto | not found",
        ),
    ],
)
def test_a_row_takes_no_figure_of_another_thing_or_year(request_, text, present, absent):
    script = {**SCRIPT, "reader": "unknown", "next": "Thought: Done.\nAction: finish"}
    output = ask(request_, script, tools=only("Notes", text))["output"]
    assert present in output and absent not in output


def test_a_side_is_not_matched_by_part_of_its_name():
    sources = [Source("Gate", "", ""), Source("Lantern", "", "")]
    assert source_on("Iron Gate", sources) is None and source_on("the film Lantern", sources) == sources[1]
