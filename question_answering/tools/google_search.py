"""Google's results through Serper, as Google has closed its own search API."""

import json

from langchain_core.tools import BaseTool

from question_answering.errors import ServiceDown
from question_answering.evidence.source import Findings
from question_answering.settings import Settings
from question_answering.tools.http import Web
from question_answering.tools.http_manners import Service
from question_answering.tools.pages import Hit, iso_date, region_of, search_and_read
from question_answering.traits import Traits, make_tool

SERPER = Service("Serper", keep=300, refusal="Check QA_GOOGLE_API_KEY and the credit left on it.")
TRAITS = Traits(
    searches=True,
    takes_request=True,
    family="web",
    examples=("Google the opening hours of the Prado", "Who sells spare parts for this kettle?"),
)


def build(settings: Settings) -> list[BaseTool]:
    web = Web(settings)
    key = settings.google_api_key.get_secret_value().strip() if settings.google_api_key else ""

    def hits_for(query: str) -> tuple[list[Hit], list[str]]:
        if not (key.isascii() and key.isprintable()):
            raise ServiceDown("QA_GOOGLE_API_KEY holds characters that no key has. Copy it again.")
        country, language = region_of(query)
        request = {"q": query[:400], "gl": country, "hl": language, "safe": "active"}
        return web.call(SERPER, settings.google_url, _hits, post=request, headers={"X-API-KEY": key}), []

    def google_search(query: str) -> Findings:
        """Web search with Google."""
        return search_and_read(web, query, hits_for)

    return [make_tool("google-search", google_search, TRAITS)]


def _hits(body: bytes) -> list[Hit]:
    return [
        Hit(row.get("title", ""), row["link"], row.get("snippet", ""), iso_date(row.get("date")))
        for row in json.loads(body).get("organic", [])
    ]
