"""What each tool is called on the page, its icon, and a request that shows it off."""

from typing import NamedTuple

from question_answering.tools.registry import MCP_PREFIX
from question_answering.ui.words import say


class Face(NamedTuple):
    label: str
    icon: str
    example: str = ""


FACES = {
    "wikipedia": Face("Wikipedia", "menu_book", "Who designed the Sydney Opera House?"),
    "ddg-search": Face("Web search", "travel_explore", "What is a solid-state battery?"),
    "llm-math": Face("Calculator", "calculate", "What is 17.5% of 2,480?"),
    "documents": Face("My files", "description"),
    "news": Face("News", "newspaper", "What is the latest news on fusion power?"),
    "arxiv": Face("arXiv", "school", "Find three arXiv papers on protein folding"),
    "read-page": Face("Read a page", "link"),
    "youtube": Face("YouTube", "smart_display", "Find a video that explains black holes"),
    "weather": Face("Weather", "partly_cloudy_day", "What is the weather in Lisbon tomorrow?"),
    "today": Face("Dates", "calendar_today", "What is the date next Friday?"),
    "python_repl": Face("Python", "code", "Use Python to add up the squares from 1 to 50"),
    "pal-math": Face("Word problems", "function"),
    "google-search": Face("Google", "search", "What is a solid-state battery?"),
    "searxng": Face("SearXNG", "search", "What is a solid-state battery?"),
    "wolfram-alpha": Face("Wolfram|Alpha", "science", "What is the density of gold?"),
    "offline-wikipedia": Face("Offline Wikipedia", "book_2"),
    "workspace": Face("Workspace", "terminal"),
    # Steps that are not a toggle of their own.
    "terminal": Face("Terminal", "terminal"),
    "read_file": Face("Read a file", "draft"),
    "save_file": Face("Save a file", "save"),
    "lookup": Face("Find in the page", "find_in_page"),
    "compare": Face("Comparison", "compare_arrows"),
    "read": Face("Read the evidence", "psychology"),
}


def describe(tool: str) -> Face:
    if face := FACES.get(tool):
        return face._replace(label=say(face.label))
    return Face(tool.removeprefix(MCP_PREFIX), "extension")
