"""Web search through the user's own SearXNG server."""

import json

from langchain_core.tools import BaseTool

from question_answering.errors import ServiceDown
from question_answering.evidence.source import Findings
from question_answering.settings import Settings
from question_answering.tools.http import Web
from question_answering.tools.http_manners import Service
from question_answering.tools.pages import Hit, as_words, iso_date, region_of, search_and_read
from question_answering.traits import Traits, make_tool

SEARXNG = Service("SearXNG", keep=300, refusal="Add json to search.formats in its settings.yml.")
TRAITS = Traits(
    searches=True,
    takes_request=True,
    family="web",
    examples=("Search for reviews of standing desks", "Where can I download the tax form?"),
)


def build(settings: Settings) -> list[BaseTool]:
    web = Web(settings)
    address = (settings.searxng_url or "").rstrip("/").removesuffix("/search") + "/search"

    def hits_for(query: str) -> tuple[list[Hit], list[str]]:
        params = {"q": as_words(query), "format": "json", "language": region_of(query)[1], "safesearch": 2}
        return web.call(SEARXNG, address, _hits, params), []

    def searxng(query: str) -> Findings:
        """Web search with SearXNG."""
        return search_and_read(web, query, hits_for)

    return [make_tool("searxng", searxng, TRAITS)]


def _hits(body: bytes) -> list[Hit]:
    reply = json.loads(body)
    if not reply["results"] and (silent := reply.get("unresponsive_engines")):
        causes = "; ".join(f"{name}: {cause}" for name, cause, *_ in silent)
        raise ServiceDown(f"SearXNG's engines did not answer ({causes[:200]}).")
    return [
        Hit(row.get("title") or "", row["url"], row.get("content") or "", iso_date(row.get("publishedDate")))
        for row in reply["results"]
    ]
