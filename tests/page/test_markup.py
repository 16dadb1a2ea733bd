import base64
import re

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as some

from question_answering.markup import answer_html
from tests.service.helpers import citation

SOURCES = [citation(), citation(n=2, url="javascript:alert(1)")]
ALLOWED = re.compile("div|p|[bh]r|[uo]l|li|table|thead|tbody|t[rhd]|h[3-6]|pre|code|strong|em|a|sup")


def rendered(markdown):
    return lxml.html.fromstring(f"<div>{answer_html(markdown, SOURCES, lambda n: f'<sup>{n}</sup>')}</div>")


@pytest.mark.parametrize(
    "text",
    [
        "$114 to $167, and $$x^2$$",
        "3~5명, 10~20명, ~~gone~~",
        "a_b_c, _x_ and __init__",
        "2*3*4, 2**10 and 3**4, 5 * 6 * 7, (a)*b*(c)",
        "f(*args, **kwargs), *.csv or *.txt",
        "![](https://example.com/d) ![x](http://127.0.0.1:9/a.png)",
        "<script>alert(1)</script> <img src=x> <https://example.com> &amp; <|im_end|>",
        "[here](https://elsewhere.example) [there](javascript:alert(1)) [7]",
        "[note]: https://example.com",
        "> 50% of C:\\Users\\me",
    ],
)
def test_text_is_shown_as_written(text):
    [paragraph] = rendered(text)
    assert (paragraph.tag, paragraph.text, len(paragraph)) == ("p", text, 0)


@pytest.mark.parametrize(
    ("markdown", "path", "text"),
    [
        ("**Porto** [1].", "p/strong", "Porto"),
        ("**서울(Seoul)**은 수도다", "p/strong", "서울(Seoul)"),
        ("She wrote *Emma*.", "p/em", "Emma"),
        ("It ends [1][2].", "p/sup[2]", "2"),
        ("# Rivers", "h3", "Rivers"),
        ("1. One\n2. Two [1]", "ol/li[2]/sup", "1"),
        ("| a | b |\n|---|---|\n| x \\| y | z |", "table/tbody/tr/td", "x | y"),
        ("```\nrow[1] **x** <b>\n```", "pre/code", "row[1] **x** <b>\n"),
        ("[The \\[Danube\\]](https://example.com/d)", "p/a", "The [Danube]"),
    ],
)
def test_structure_and_marks_keep_their_meaning(markdown, path, text):
    assert rendered(markdown).find(path).text == text


PIECES = [*'*_`[]()<>!|#-\\"\n 1a', "**", "```", "[1]", "<img src=x>", "(https://example.com/d)", "|-|\n"]


@given(some.lists(some.sampled_from(PIECES), max_size=40).map("".join))
def test_no_text_makes_an_element_that_loads_or_runs(markdown):
    for node in rendered(markdown).iter():
        assert ALLOWED.fullmatch(node.tag)
        if node.get("download"):
            assert node.get("href").startswith("data:text/csv;base64,")
            continue
        assert set(node.attrib) <= {"href", "target", "rel", "class", "start", "style"}
        assert node.get("href") in (None, "https://example.com/d")


def test_a_table_downloads_as_csv_in_which_no_cell_is_a_formula():
    link = rendered("| 이름 | n |\n|---|---|\n| =1+1 | -5 |\n| a;@b \\*c [1] | -2+3 |").find("p/a")
    text = base64.b64decode(link.get("href").partition(",")[2]).decode()
    assert text == "\ufeff이름,n\r\n'=1+1,-5\r\na;'@b *c,'-2+3\r\n"


def chart(kind, *rows):
    page = rendered("\n".join(["| a | n |", "|---|---|", *rows, "", f"<!-- chart: {kind} -->", "", "Next."]))
    assert "chart:" not in page.text_content() and page[-1].text == "Next."
    return page.find("figure")


def test_bars_are_to_scale_from_zero():
    styles = " ".join(
        box.get("style") for box in chart("bar", "| x | $3,000 |", "| y | -$1,000 |").iter("div")
    )
    assert "margin-left:25.00%;width:75.00%" in styles and "margin-left:0.00%;width:25.00%" in styles


def test_a_line_keeps_the_distances_between_its_dates():
    dots = chart("line", "| 2024-01-05 | 2 |", "| 2024-01-01 | 4 |", "| 2024-01-02 | 1 |").xpath(
        ".//*[@title]"
    )
    places = [re.search(r"left:(.*)%;top:(.*)%", dot.get("style")).groups() for dot in dots]
    assert places == [("0.00", "0.00"), ("25.00", "75.00"), ("100.00", "50.00")]


@pytest.mark.parametrize("kind", ["bar", "line", "pie", "scatter"])
def test_a_charts_labels_stay_text(kind):
    label = '"><img src=x>'
    figure = chart(kind, f"| {label} | 0 |", "| y | 2 |")
    assert label in figure.text_content() and not figure.xpath(".//img")
    assert chart(kind, "| x | none |", "| y | 2 |") is None
