"""Whole Wikipedia articles, with their infoboxes and tables."""

import re
from dataclasses import dataclass, replace
from urllib.parse import quote

import lxml.html
from langchain_core.tools import BaseTool

from question_answering.errors import ServiceDown
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import keywords, language_of, terms
from question_answering.files.readers.wiki import article_text
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.http import Web
from question_answering.tools.http_manners import remembered
from question_answering.tools.wikipedia_search import Candidates, Wiki, base_title, find_articles
from question_answering.traits import Traits, make_tool

ARTICLES = 3
MAX_OPENED = 5  # lists of meanings are opened too
# For wikis without the extension that marks such pages.
_LISTS_MEANINGS = re.compile(r"\b(may|can|might) (also )?refer to:|다음(을|과 같은 뜻을) (가리킨다|가진다)")

TRAITS = Traits(
    searches=True,
    takes_request=True,
    family="encyclopedia",
    examples=(
        "Who designed the Sydney Opera House?",
        "Explain how vaccines work",
        "What is the longest river in the country that borders Chile and Brazil?",
    ),
)


@dataclass(frozen=True, slots=True)
class _Page:
    title: str
    html: str
    text: str
    lists_meanings: bool


def build(settings: Settings) -> list[BaseTool]:
    web = Web(settings)

    def wikipedia(query: str) -> Findings:
        """Facts and explanations: people, places, history, science, culture."""
        addresses = [settings.wikipedia_url.replace("{language}", code) for code in (_language(query), "en")]
        own, english = (Wiki(web, address) for address in addresses)
        candidates = find_articles(own, query, ARTICLES, foreign=own.address != english.address)
        found = replace(
            _read(own, query, candidates, ARTICLES), in_english=tuple(candidates.in_english.items())
        )
        if english.address == own.address or (found and candidates.close):
            return found
        # English articles give native names too, but the Latin words of a question are the better key.
        latin = " ".join(word for word in keywords(query) if word.isascii() and not word.isdigit())
        if found and not latin:
            return found
        try:
            more = _read(
                english, query, find_articles(english, latin or query, ARTICLES), 1 if found else ARTICLES
            )
        except ServiceDown as error:
            if not found:
                raise
            more = Findings(notes=(str(error),))
        return replace(found, sources=found.sources + more.sources, notes=found.notes + more.notes)

    return [make_tool("wikipedia", wikipedia, TRAITS)]


def _language(query: str) -> str:
    """A model's own query may be in any language, and then its script is all that we know of it."""
    request = current_run().request
    asked = request and query.strip() in (request.question.strip(), request.message.strip())
    return current_run().language if asked else language_of(query)


def _read(wiki: Wiki, query: str, candidates: Candidates, wanted: int) -> Findings:
    sources: dict[str, Source] = {}
    notes = []
    waiting, opened = list(candidates.titles), set[str]()
    while waiting and len(sources) < wanted and len(opened) < MAX_OPENED:
        title = waiting.pop(0)
        if title in opened or title in sources:
            continue
        opened.add(title)
        try:
            page = _open(wiki, title)
        except ServiceDown as error:
            if not sources:
                raise
            notes.append(f"{title} was not read. {error}")
            break
        meanings, decided = _meanings(page, query) if page and page.lists_meanings else ([], False)
        if page and meanings:
            if decided:
                waiting.insert(0, meanings[0])
            elif not sources:  # nothing tells which is meant, so read the first few and say so
                waiting[:0] = meanings[:wanted]
                notes.append(f"{base_title(page.title)} has several meanings: {'; '.join(meanings[:6])}.")
        elif page and page.text:
            aliases = [*candidates.aliases.get(page.title, []), *([title] if title != page.title else [])]
            sources[page.title] = Source(
                page.title,
                _article_url(wiki.address, page.title),
                page.text,
                retrieved=current_run().now().date().isoformat(),
                links=tuple(aliases),
            )
    return Findings(tuple(sources.values()), notes=tuple(notes))


def _open(wiki: Wiki, title: str) -> _Page | None:
    parsed = wiki.ask(
        "parse", page=title, prop="text|properties", redirects=1, disableeditsection=1, disablelimitreport=1
    )
    if not parsed.get("text"):  # deleted since it was indexed
        return None
    html = parsed["text"]
    # Later steps of a run meet the same articles again.
    text = remembered(("article", hash(html)), wiki.service.keep, lambda: article_text(html), len)
    marked = "disambiguation" in parsed.get("properties", {})
    return _Page(parsed.get("title") or title, html, text, marked or bool(_LISTS_MEANINGS.search(text[:300])))


def _meanings(page: _Page, query: str) -> tuple[list[str], bool]:
    """The listed articles, best fit first, and whether the query's other words favour one."""
    context = set(terms(query)) - set(terms(base_title(page.title)))
    fits: dict[str, int] = {}
    for item in lxml.html.fromstring(page.html).xpath("//li[not(ancestor::table)]"):
        for link in item.xpath(
            "(.//a[@title])[1][not(contains(@class, 'new') or contains(@class, 'extiw'))]"
        ):
            fits.setdefault(link.get("title"), len(context & set(terms(item.text_content()))))
    return sorted(fits, key=lambda title: -fits[title]), any(fits.values())


def _article_url(api: str, title: str) -> str:
    name = quote(title.replace(" ", "_"), safe="/:,")
    if api.endswith("/w/api.php"):
        return f"{api.removesuffix('/w/api.php')}/wiki/{name}"
    return f"{api.removesuffix('/api.php')}/index.php?title={name}"
