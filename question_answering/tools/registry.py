"""Every tool, one entry each. A tool's module has `build(settings) -> list[BaseTool]`.

Modules are imported only when their tool is switched on, so listing tools costs nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from question_answering.errors import InputError
from question_answering.settings import Settings, extra_advice

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

MCP_PREFIX = "mcp:"


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    module: str
    help: str
    sends_to: str = ""  # who receives its input; empty if nothing leaves the computer
    setting: str = ""  # it is off until this setting has a value...
    how: str = ""  # ...which is got like this
    extra: tuple[str, str] | None = None  # (optional extra, the module that it brings)
    personal: bool = False  # never offered to visitors

    def missing(self, settings: Settings) -> str | None:
        """Why it cannot be switched on, and the remedy."""
        if self.extra and not find_spec(self.extra[1]):
            return extra_advice(self.extra[0])
        if self.setting and not getattr(settings, self.setting):
            return f"Set QA_{self.setting.upper()} to {self.how}."
        return None


_ENTRIES = (
    Entry("wikipedia", "wikipedia", "Encyclopedia articles, with their tables.", "Wikipedia"),
    Entry("ddg-search", "ddg_search", "Searches the web and reads the best pages.", "web search engines"),
    Entry("llm-math", "llm_math", "A calculator, for sums and word problems."),
    Entry("documents", "documents", "Your own files: PDF, Office, CSV, HTML and text."),
    Entry("news", "news", "Recent news, with dates.", "news search engines"),
    Entry("arxiv", "arxiv", "Research papers, by topic, id or address.", "arXiv"),
    Entry("read-page", "read_page", "Reads a page or PDF at an address you give.", "the sites you name"),
    Entry("youtube", "youtube", "Finds videos.", "DuckDuckGo"),
    Entry("weather", "weather", "Current weather and the forecast.", "Open-Meteo"),
    Entry("today", "today", "Today's date, and days between dates."),
    Entry("python_repl", "python_repl", "Runs Python in a sandbox without files or network."),
    Entry("pal-math", "pal_math", "Solves a word problem by writing a small program."),
    Entry(
        "google-search",
        "google_search",
        "Google's results, through Serper.",
        "Serper",
        setting="google_api_key",
        how="a key from serper.dev",
    ),
    Entry(
        "searxng",
        "searxng",
        "Searches through your SearXNG server.",
        "your SearXNG server",
        setting="searxng_url",
        how="the address of a SearXNG server with JSON switched on",
    ),
    Entry(
        "wolfram-alpha",
        "wolfram_alpha",
        "Units, constants and science data.",
        "Wolfram|Alpha",
        setting="wolfram_app_id",
        how="an App ID from developer.wolframalpha.com",
    ),
    Entry(
        "offline-wikipedia",
        "offline_wikipedia",
        "Wikipedia from a file, with no network.",
        setting="zim_path",
        how="a ZIM file from library.kiwix.org",
        extra=("offline", "libzim"),
    ),
    Entry(
        "workspace", "workspace", "Writes and runs small programs; you approve each command.", personal=True
    ),
)


def entries(settings: Settings) -> list[Entry]:
    servers = [
        Entry(
            MCP_PREFIX + name,
            "mcp_client",
            f"The tools of the MCP server {name}.",
            name,
            extra=("mcp", "mcp"),
        )
        for name in settings.mcp_servers
    ]
    return [*_ENTRIES, *servers]


def load_tools(names: Sequence[str], settings: Settings) -> list["BaseTool"]:
    known = {entry.name: entry for entry in entries(settings)}
    tools: list[BaseTool] = []
    for name in dict.fromkeys(names):
        if name not in known:
            raise InputError(f"There is no tool called {name!r}. Choose from: {', '.join(known)}.")
        if remedy := known[name].missing(settings):
            raise InputError(f"The tool {name} is not set up. {remedy}")
        module = import_module(f"{__package__}.{known[name].module}")
        server = [name.removeprefix(MCP_PREFIX)] if name.startswith(MCP_PREFIX) else []
        tools += module.build(settings, *server)
    return tools
