"""From search results to sources: the best pages are read side by side, and the rest stay snippets."""

import re
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from pydantic.dataclasses import dataclass

from question_answering.errors import OutOfBudget, ToolError
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import language_of
from question_answering.files.readers import read_bytes
from question_answering.messages import say
from question_answering.request import Task
from question_answering.run import current_run
from question_answering.tools.http import Web, site_of
from question_answering.waiting import result_of, start

PAGES = 3
MAX_TRIED = 6
PAGE_SECONDS = 6
ALL_PAGES_SECONDS = 12
_REGIONS = {"ko": "kr", "ja": "jp"}


@dataclass(frozen=True, slots=True)
class Hit:
    """Its types are checked, as it is made from what a service sent."""

    title: str
    url: str
    snippet: str
    published: str = ""  # an ISO date


def region_of(query: str) -> tuple[str, str]:
    """The country and language to search in."""
    language = language_of(query)
    return _REGIONS.get(language, "us"), language


def as_words(query: str) -> str:
    """Without the marks that send a search to another site or change its settings: "!w", ":fr", "<9"."""
    return " ".join(re.sub(r"!(?!=)|(?<![^\s!])[!:<\\]+(?=\w)", " ", query).split())[:400]


def iso_date(text: str | None) -> str:
    """A search engine's date, or nothing where it gives none or only a rough one ("2 years ago")."""
    from dateutil import parser

    if match := re.fullmatch(r"(\d{1,3}) (minute|hour|day)s? ago", text or ""):
        return (current_run().now() - timedelta(**{f"{match[2]}s": int(match[1])})).date().isoformat()
    if not re.match(r"\d{4}-\d\d-\d\d|[A-Za-z]+ \d\d?, \d{4}|\d\d? [A-Za-z]+ \d{4}", text or ""):
        return ""
    try:
        return parser.parse(text or "").date().isoformat()
    except (ValueError, OverflowError):
        return ""


def today() -> date:
    return current_run().now().date()


def search_and_read(web: Web, query: str, search: Callable[[str], tuple[list[Hit], list[str]]]) -> Findings:
    """`search` returns the hits for a query, and notes."""
    hits, notes = search(query)
    request = current_run().request
    found = read_hits(web, hits, changing=request is not None and request.task is Task.FETCH)
    return replace(found, notes=(*notes, *found.notes))


def read_url(web: Web, url: str, timeout: float) -> list[Source]:
    reply = web.page(url, timeout)
    sources = read_bytes(
        reply.body, name=site_of(url), url=url, content_type=reply.headers.get("Content-Type", "")
    )
    return [replace(source, retrieved=today().isoformat()) for source in sources]


def partly_read(sources: Iterable[Source]) -> list[str]:
    sites = dict.fromkeys(site_of(source.url) for source in sources if source.extent == "opening")
    return [say("{site} is behind a paywall: only its opening could be read.", site=site) for site in sites]


def read_hits(web: Web, hits: list[Hit], *, changing: bool) -> Findings:
    waiting = deque(_varied(hits)[:MAX_TRIED])
    end = time.monotonic() + min(ALL_PAGES_SECONDS, current_run().seconds_left / 2)
    reading: deque = deque()
    pages: list[list[Source]] = []
    unread, notes = [], []
    while True:
        while waiting and len(pages) + len(reading) < PAGES and time.monotonic() < end:
            hit = waiting.popleft()
            reading.append((hit, start(partial(read_url, web, hit.url, PAGE_SECONDS))))
        if not reading:
            break
        hit, future = reading.popleft()
        try:
            page = result_of(future, end - time.monotonic())
        except (ToolError, TimeoutError, OutOfBudget) as error:
            notes.append(
                str(error)
                if isinstance(error, ToolError)
                else say("{site} was too slow: not read.", site=site_of(hit.url))
            )
            unread.append(hit)
            continue
        if original := next((other for other in pages if _same_story(page, other)), None):
            notes.append(
                say(
                    "{site} repeats {other}: counted as one source.",
                    site=site_of(hit.url),
                    other=site_of(original[0].url),
                )
            )
        else:
            pages.append([_with_details(source, hit) for source in page])
    sources = [source for page in pages for source in page]
    notes += partly_read(sources)
    if len(pages) < PAGES:
        unread += waiting
    sources += [
        Source(hit.title, hit.url, hit.snippet, "", hit.published, today().isoformat(), extent="snippet")
        for hit in unread
        if hit.snippet
    ]
    return Findings(
        tuple(replace(source, changing=changing) for source in sources), notes=tuple(dict.fromkeys(notes))
    )


def _varied(hits: list[Hit]) -> list[Hit]:
    """Each address once, and a site's third page only after every other site."""
    distinct: dict[str, Hit] = {}
    for hit in hits:
        if re.match(r"https?://", hit.url):
            distinct.setdefault(hit.url.partition("#")[0].rstrip("/"), hit)
    seen: Counter[str] = Counter()

    def crowded(hit: Hit) -> bool:
        seen[site_of(hit.url)] += 1
        return seen[site_of(hit.url)] > 2

    return sorted(distinct.values(), key=crowded)


def _with_details(source: Source, hit: Hit) -> Source:
    title = hit.title if source.title == site_of(hit.url) and hit.title else source.title
    return replace(source, title=title, published=source.published or hit.published)


def _same_story(page: list[Source], other: list[Source]) -> bool:
    """A reprint has most of its runs of five words in common with the original."""
    ours, theirs = _shingles(page), _shingles(other)
    return len(ours & theirs) > 0.7 * max(len(ours), len(theirs), 1)


def _shingles(page: list[Source]) -> set[tuple[str, ...]]:
    words = " ".join(source.text for source in page[:3])[:20_000].lower().split()
    return {tuple(words[index : index + 5]) for index in range(len(words) - 4)}
