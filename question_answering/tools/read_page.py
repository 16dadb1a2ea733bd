"""A page or PDF at an address that the user gave or a source returned."""

import re
from functools import partial
from urllib.parse import unquote

from langchain_core.tools import BaseTool

from question_answering.errors import ToolError
from question_answering.evidence.source import Findings, Source
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.http import Web
from question_answering.tools.pages import partly_read, read_url
from question_answering.traits import Traits, make_tool
from question_answering.waiting import result_of, start

MAX_PAGES = 5
TIMEOUT = 20
ADDRESS = r"(?i)https?://[^\s<>\"“”]+"
_PARTICLE = "(?:[을를은는이가의와과]|이?랑|(?:에서?|으로)[는도]?)"
TRAITS = Traits(
    takes_request=True,
    examples=("Summarise https://example.org/post", "What does https://example.org/a.pdf say about fees?"),
    cue=r"(?i)https?://(?![\w.]*arxiv\.org/)\S+",
)


def build(settings: Settings) -> list[BaseTool]:
    web = Web(settings)

    def read_page(url: str) -> Findings:
        """Reads the page or PDF at a web address."""
        run = current_run()
        asked = re.findall(ADDRESS, url) or re.findall(ADDRESS, run.question)
        if not asked:
            raise ToolError("Give the page's whole address, starting with https://.")
        # An address that the model made up could carry private text to any site, so only known ones open.
        known = {_identity(address): _trimmed(address) for address in run.known_urls}
        wanted = list(dict.fromkeys(map(_identity, asked)))
        addresses = [known[identity] for identity in wanted if identity in known]
        problems = []
        if len(addresses) < len(wanted):
            problems.append("An address that neither you nor a source gave was not opened.")
        if len(addresses) > MAX_PAGES:
            problems.append(f"Only the first {MAX_PAGES} addresses were opened.")
        sources: list[Source] = []
        for future in [start(partial(read_url, web, address, TIMEOUT)) for address in addresses[:MAX_PAGES]]:
            try:
                sources += result_of(future, run.seconds_left + 1)
            except ToolError as error:
                problems.append(str(error))
            except TimeoutError:
                problems.append("Time ran out while a page was being read.")
        if not sources:
            raise ToolError(" ".join(problems))
        dates = (
            f"{source.title} was published on {source.published}." for source in sources if source.published
        )
        return Findings(tuple(sources), notes=(*problems, *partly_read(sources), *dict.fromkeys(dates)))

    return [make_tool("read-page", read_page, TRAITS)]


def _trimmed(address: str) -> str:
    """Without what the sentence around it adds: punctuation, a closing bracket or a Korean particle."""
    address = address.partition("](")[0]  # a pasted Markdown link
    address = re.sub(rf"(?<=[A-Za-z0-9/)]){_PARTICLE}$", "", address).rstrip(".,;:!?'`*…")
    for opening, closing in (("(", ")"), ("[", "]")):
        while address.endswith(closing) and address.count(closing) > address.count(opening):
            address = address[:-1].rstrip(".,;:!?")
    return address


def _identity(address: str) -> str:
    return unquote(_trimmed(address).partition("#")[0]).rstrip("/")
