"""Which articles a question or a name is about.

MediaWiki's search wants every word to match. Wikipedia's engine also ranks and knows OR; a wiki that searches
its own database does neither, so there we ask word by word and rank the answers ourselves.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise, zip_longest
from typing import Any, NotRequired

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from question_answering.contact import is_wikimedia
from question_answering.errors import ServiceDown
from question_answering.evidence.words import (
    STOP_WORDS,
    keywords,
    mentions,
    names,
    plain,
    terms,
    without_particle,
)
from question_answering.tools.http import Web

MAX_TITLES = 50  # the API's limit for one request
MAX_TITLE_BYTES = 1500  # so that the address stays under 8 kB in any script
MAX_WORDS = 12
HITS = 40
_COMMAND = re.compile(r"(?i)^(?:please )?(?:explain|describe|define|compare|summari[sz]e|list|find) (?!of )")
_PAIRING = {"and", "or", "vs", "vs.", "versus"}
_WORD = re.compile(r"[^\s?!\"“”;|#<>\[\]{}]+")

_Renaming = TypedDict("_Renaming", {"from": str, "to": str})


class _Article(TypedDict):
    title: str
    langlinks: NotRequired[list["_Article"]]


class _Count(TypedDict, total=False):
    totalhits: int


class _Used(TypedDict, total=False):
    """What we use of a reply to `query` or `parse`."""

    search: list[_Article]
    searchinfo: _Count
    pages: list[_Article]
    normalized: list[_Renaming]
    redirects: list[_Renaming]
    title: str
    text: str
    properties: dict[str, Any] | list[Any]


_USED = TypeAdapter(_Used)


class Wiki:
    def __init__(self, web: Web, address: str) -> None:
        self.web = web
        self.address = address
        self.service = web.wiki_service(address)

    def ask(self, action: str, **params: Any) -> dict[str, Any]:
        def read(body: bytes) -> dict[str, Any]:
            reply = json.loads(body)
            code = reply.get("error", {}).get("code")
            if code and code != "missingtitle":
                raise ServiceDown(f"Wikipedia could not answer ({code}).")
            _USED.validate_python(reply.get(action, {}), strict=True)
            return reply.get(action, {})

        params |= {"action": action, "format": "json", "formatversion": 2}
        return self.web.call(self.service, self.address, read, params)


@dataclass(slots=True)
class Candidates:
    titles: list[str] = field(default_factory=list)  # best first
    aliases: dict[str, list[str]] = field(default_factory=dict)  # title: the redirects that led to it
    close: bool = False  # some title was named, or some article has every word
    in_english: dict[str, str] = field(default_factory=dict)  # a title in the query: its language link


def find_articles(wiki: Wiki, query: str, wanted: int, *, foreign: bool = False) -> Candidates:
    topic = _COMMAND.sub("", query)
    words = search_words(topic)
    whole, named, phrases = possible_titles(topic)
    whole = _usable([" ".join(_WORD.findall(query)), *whole])
    spellings = _within_limits([*whole, *named, *sorted(phrases, key=lambda phrase: phrase.count(" "))])
    if not spellings and not words:
        return Candidates()
    lookup = {"titles": "|".join(spellings), "redirects": 1} if spellings else {}
    lookup |= {"prop": "langlinks", "lllang": "en", "lllimit": MAX_TITLES} if foreign and spellings else {}
    reply = wiki.ask("query", **lookup, **(_search(" ".join(words)) if words else {}))
    pages = _existing(reply, spellings)
    exact, by_name, by_phrase = (_titles_of(group, pages) for group in (whole, named, phrases))

    hits = _hits(reply)
    found = Candidates(close=bool(exact or by_name or hits))
    links = {
        page["title"]: link["title"] for page in reply.get("pages", []) for link in page.get("langlinks", [])
    }
    found.in_english = {own: base_title(links[title]) for own, title in pages.items() if title in links}
    if not exact and len({*by_name[: wanted - 1], *hits}) < wanted and words:
        hits += _relaxed(wiki, query, words, _total(reply))
    # "Mercury (planet)" is what a question that says "Mercury" may mean.
    hits.sort(key=lambda title: not any(plain(base_title(title)) == plain(name) for name in [*whole, *named]))
    if exact:  # each article costs a request, and those that only mention it add little
        hits = [title for title in hits if any(plain(base_title(title)) == plain(name) for name in whole)]
        by_phrase = []
    rest = chain.from_iterable(zip_longest(hits, [*by_name[wanted - 1 :], *by_phrase]))
    found.titles = list(dict.fromkeys([*exact, *by_name[: wanted - 1], *filter(None, rest)]))
    for redirect in reply.get("redirects", []):
        found.aliases.setdefault(redirect["to"], []).append(redirect["from"])
    return found


def base_title(title: str) -> str:
    return re.sub(r" \([^()]*\)$", "", title)


def search_words(query: str) -> list[str]:
    """Without the search syntax that punctuation would be, and with names kept when there are too many."""
    words = list(dict.fromkeys(word.lower() for word in keywords(query)))
    in_names = " ".join(names(query)).lower().split()
    kept = sorted(words, key=lambda word: (word not in in_names, -len(word)))[:MAX_WORDS]
    return [word[:40] for word in words if word in kept]


def possible_titles(query: str) -> tuple[list[str], list[str], list[str]]:
    """The query itself, the names in it, and its other phrases; the longest first."""
    words = [re.sub(r"['’]s$", "", word) for word in _WORD.findall(query)[:60]]
    content = [index for index, word in enumerate(words) if keywords(word)]
    whole = [" ".join(_WORD.findall(query))]
    if content:  # "Who was Marie Curie?" names its article as surely as "Marie Curie" does
        whole.append(_phrase(words[content[0] : content[-1] + 1]))
    proper = [" ".join(_WORD.findall(name)) for name in names(query)]
    named, phrases = list(proper), []
    for size in range(8, 0, -1):
        for first in range(len(words) - size + 1):
            span = words[first : first + size]
            text = _phrase(span)
            opens_name = span[0][0].isupper() and (first > 0 or first in content)
            ends_name = span[-1].lstrip("(")[:1].isupper() or span[-1][0].isdigit() or span[-1].endswith(")")
            if (
                size > 1
                and opens_name
                and ends_name
                and any(name in text and name != text for name in proper)
            ):
                named.append(text)  # a title with small words in it, such as "Gone with the Wind"
            elif first in content and first + size - 1 in content and size <= 4:
                if size > 1 and _PAIRING & {*words[first - 1 : first], *words[first + size :][:1]}:
                    named.append(text)  # "red giants and white dwarfs" are the subject, capitals or not
                elif size > 1 or text[:1].isupper() or not text.isascii():
                    phrases.append(text)
    named.sort(key=lambda name: -len(name))
    return _usable(whole), _usable(named), _usable(phrases)


def _phrase(words: list[str]) -> str:
    return without_particle(" ".join(words).strip(" ,.:"))


def _usable(titles: Iterable[str]) -> list[str]:
    return [title for title in dict.fromkeys(titles) if 0 < len(title.encode()) <= 120]


def _within_limits(titles: list[str]) -> list[str]:
    spellings = list(dict.fromkeys(chain.from_iterable(map(title_spellings, titles))))[:MAX_TITLES]
    sizes = accumulate(len(spelling.encode()) for spelling in spellings)
    return [spelling for spelling, size in zip(spellings, sizes, strict=True) if size <= MAX_TITLE_BYTES]


def title_spellings(text: str) -> list[str]:
    """Titles are case-sensitive after their first letter, and people type "marie curie" and "nato"."""
    if not text.islower():
        return [text]
    titled = " ".join(word if word in STOP_WORDS else word.capitalize() for word in text.split())
    return [text, titled if " " in text else text.upper()]


def _existing(reply: dict[str, Any], spellings: list[str]) -> dict[str, str]:
    """The article that each spelling leads to."""
    steps = {step["from"]: step["to"] for step in [*reply.get("normalized", []), *reply.get("redirects", [])]}
    articles = {page["title"] for page in reply.get("pages", []) if page.get("ns") == 0 and "pageid" in page}
    found = {}
    for spelling in spellings:
        title = spelling
        for _ in range(3):
            title = steps.get(title, title)
        if title in articles:
            found[spelling] = title
    return found


def _titles_of(texts: list[str], pages: dict[str, str]) -> list[str]:
    """A text that is part of a longer title ("York" in "New York") is passed over."""
    titles = []
    for text in texts:
        title = next((pages[spelling] for spelling in title_spellings(text) if spelling in pages), None)
        if title and not any(len(other) > len(text) and mentions(other, text) for other in pages):
            titles.append(title)
    return list(dict.fromkeys(titles))


def _search(text: str) -> dict[str, Any]:
    return {"list": "search", "srsearch": text[:300], "srwhat": "text", "srlimit": HITS, "srprop": ""}


def _hits(reply: dict[str, Any]) -> list[str]:
    return [hit["title"] for hit in reply.get("search", [])]


def _total(reply: dict[str, Any]) -> int:
    return reply.get("searchinfo", {}).get("totalhits", len(_hits(reply)))


def _relaxed(wiki: Wiki, query: str, words: list[str], strict_total: int) -> list[str]:
    if len(words) > 1:
        reply = wiki.ask("query", **_search(" OR ".join(words)))
        if _total(reply) > strict_total:  # so this engine knows OR
            return _hits(reply)
    if is_wikimedia(wiki.address):  # its engine has been asked all that it knows
        return []
    in_order = [word.lower() for word in re.findall(r"\w+", query)]
    pairs = [f'"{first} {second}"' for first, second in pairwise(in_order) if {first, second} <= set(words)]
    scores: Counter[str] = Counter()
    for probe in dict.fromkeys([*map(_any_ending, words), *pairs[:4]]):
        reply = wiki.ask("query", **_search(probe))
        for title in _hits(reply):
            weight = math.log(1 + HITS / max(_total(reply), 1)) ** 2  # the rarer, the more telling
            in_title = set(terms(probe)) <= set(terms(title))
            scores[title] += weight * (2 if in_title else 1)  # type: ignore[assignment]
    return [title for title, _ in scores.most_common(HITS)]


def _any_ending(word: str) -> str:
    """A prefix search: found* for "founded", which also finds "founder" and "founding"."""
    if not word.isalpha():
        return f'"{word}"'
    if not word.isascii():
        return f"{word}*"
    stem = "".join(terms(word))
    while not word.startswith(stem):  # the stem of "city" is "citi"
        stem = stem[:-1]
    return f"{stem}*" if len(stem) > 3 else word
