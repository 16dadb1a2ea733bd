"""Web search without a key."""

from langchain_core.tools import BaseTool

from question_answering.evidence.source import Findings
from question_answering.settings import Settings
from question_answering.tools.engines import Engines
from question_answering.tools.http import Web
from question_answering.tools.pages import Hit, search_and_read
from question_answering.traits import Traits, make_tool

TRAITS = Traits(
    searches=True,
    takes_request=True,
    family="web",
    examples=("How much is a rail pass in Japan now?", "best budget laptops", "How do I reset a git branch?"),
)


def build(settings: Settings) -> list[BaseTool]:
    web = Web(settings)
    engines = Engines("text", settings.ddg_backends, settings.ddg_url)

    def hits_for(query: str) -> tuple[list[Hit], list[str]]:
        rows, notes = engines.search(query)
        return [Hit(row["title"], row["href"], row["body"]) for row in rows], notes

    def ddg_search(query: str) -> Findings:
        """Web search: prices, products, how-to, recent figures."""
        return search_and_read(web, query, hits_for)

    return [make_tool("ddg-search", ddg_search, TRAITS)]
