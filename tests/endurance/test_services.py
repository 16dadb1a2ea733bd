"""What we send to a service stays text, and what it sends back never crashes a tool."""

import re
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.soak import TOOLS
from question_answering.errors import ToolError
from question_answering.run import Options
from question_answering.tools.http import retry_after
from tests.endurance.chaos import seeded, spoiled
from tests.services import Response

SYNTAX = [
    *"\"'()[]*~|&=#?!:<\\%+\n ",
    *(
        "!w",
        " :fr",
        " <9",
        "&format=x",
        "\r\nX-Sent: 1",
        " OR ",
        " ANDNOT ",
        "insource:/a/",
        " -",
        "au:",
        "등대",
    ),
]
queries = st.lists(st.sampled_from([*SYNTAX, "lighthouse", " Voss "]), max_size=8).map("".join)
WORD = r"\w[\w.,'’-]*"
SENT = {  # the parameter, and all that it may hold
    "wikipedia": ("srsearch", rf'(?:(?:{WORD}\*?|"{WORD}(?: {WORD})?")(?: |$))+'),
    "arxiv": ("search_query", r'(?:\(?(?:all:\w+|(?:all|au):"[^"\\]*")\)?(?: AND | OR |$))+'),
    "ddg-search": ("q", r"(?:(?![!:<\\]+\w)(?:[^\s!]|!=)+(?: |$))+"),
    "searxng": ("q", r"(?:(?![!:<\\]+\w)(?:[^\s!]|!=)+(?: |$))+"),
}


@pytest.mark.parametrize("tool", SENT)
@settings(seeded, max_examples=30)
@given(text=queries)
def test_a_query_holds_no_command_and_adds_no_parameter(services, use, tool, text):
    parameter, pattern = SENT[tool]
    services.empty, services.seen = True, []
    use(tool, f"Alder {text} tower", options=Options(fresh=True))
    sent = [seen.params[parameter] for seen in services.seen if parameter in seen.params]
    assert sent and all(re.fullmatch(pattern, query) for query in sent), sent
    assert not any("X-Sent" in seen.headers or seen.params.get("format") == "x" for seen in services.seen)


@pytest.mark.parametrize("tool", [tool for tool in TOOLS if tool not in ("arxiv", "ddg-search")])
def test_json_of_the_wrong_shape_gives_findings_or_a_named_fault(services, use, tool):
    healthy, random = services.answer, Random(0)
    services.answer = lambda seen: Response(spoiled(healthy(seen).body, random))
    services.replies["/alder"] = Response("", 404)
    for _ in range(25):
        with suppress(ToolError):
            found = use(tool, "Paris", options=Options(fresh=True))
            assert all(isinstance(s.title + s.url + s.text, str) for s in found.sources)


@pytest.mark.parametrize("value", ["soon", "-1", "²", "Fri, 31 Dec 99999 23:59:59 GMT"])
def test_a_senseless_retry_after_asks_for_no_wait(value):
    assert retry_after(value) == 0
