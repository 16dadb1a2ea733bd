"""Wikipedia, or any other wiki, from a Kiwix ZIM file."""

import math
import re
import threading
from collections import Counter
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool

from question_answering.errors import ToolError
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import mentions, terms
from question_answering.files.readers.markup import parse
from question_answering.files.readers.wiki import article_text_of
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.wikipedia import ARTICLES, TRAITS
from question_answering.tools.wikipedia_search import (
    base_title,
    possible_titles,
    search_words,
    title_spellings,
)
from question_answering.traits import make_tool

HITS = 20
SCANNED_ARTICLES = 500  # a file with no index of its own is read whole, up to this size
_LOCK = threading.Lock()  # libzim's searches are not thread-safe


def build(settings: Settings) -> list[BaseTool]:
    def offline_wikipedia(query: str) -> Findings:
        """Facts and explanations, from an encyclopedia on this computer."""
        path = Path(settings.zim_path or "").expanduser()
        try:
            with _LOCK:
                return Findings(_open(path, path.stat().st_mtime_ns).look_up(query))
        except FileNotFoundError:
            raise ToolError(f"The ZIM file {path.name} does not exist. Check QA_ZIM_PATH.") from None
        except (RuntimeError, OSError) as error:
            raise ToolError(f"{path.name} is damaged, or is not a ZIM file. Download it again.") from error

    traits = replace(TRAITS, outside=False, examples=TRAITS.examples[::-1])
    return [make_tool("offline-wikipedia", offline_wikipedia, traits)]


class _Zim:
    def __init__(self, path: Path) -> None:
        from libzim.reader import Archive

        self.archive = Archive(path)
        self.read = lru_cache(maxsize=32)(self._read)

    def look_up(self, query: str) -> tuple[Source, ...]:
        whole, named, phrases = (self._titled(texts) for texts in possible_titles(query))
        # "York" is passed over where "New York" is an article too.
        named = {
            text: path
            for text, path in named.items()
            if not any(mentions(other, text) for other in named if other != text)
        }
        hits = self._search(query)
        paths = chain(whole.values(), list(named.values())[: ARTICLES - 1], hits[:ARTICLES], phrases.values())
        articles = (self.read(self._entry(path).path) for path in paths)
        found: dict[Source, None] = {}
        for article in filter(None, articles):
            found[article] = None
            if len(found) > ARTICLES:
                break
        titled = {text: self._entry(path).title for text, path in (whole | named).items()}
        return tuple(
            replace(article, links=tuple(text for text, title in titled.items() if title == article.title))
            for article in found
        )

    def _entry(self, path: str) -> Any:
        entry = self.archive.get_entry_by_path(path)
        for _ in range(5):
            entry = entry.get_redirect_entry() if entry.is_redirect else entry
        return entry

    def _titled(self, texts: list[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for text in texts:
            for title in title_spellings(text):
                title = title[0].upper() + title[1:]
                if self.archive.has_entry_by_title(title):
                    found.setdefault(text, self.archive.get_entry_by_title(title).path)
        return found

    def _search(self, query: str) -> list[str]:
        """The file's search wants every word to match, so the commonest words are dropped until some do."""
        if not self.archive.has_fulltext_index and self.archive.article_count <= SCANNED_ARTICLES:
            return self._scan(query)
        counts = {word: self._matches(word)[0] for word in search_words(query)}
        words = sorted(filter(counts.get, counts), key=counts.__getitem__)
        probes = [words[:size] for size in range(len(words), 0, -1)]
        probes += [[word for word in words if word != dropped] for dropped in words[:3] if words[1:]]
        scores: dict[str, float] = {}
        for probe in probes:
            current_run().check()
            weight = sum(math.log(1 + self.archive.article_count / counts[word]) for word in probe)
            for place, path in enumerate(self._matches(" ".join(probe))[1]):
                scores[path] = max(scores.get(path, 0), weight / (1 + place / 10))
        return sorted(
            scores, key=lambda path: -scores[path] * self._title_bonus(self._entry(path).title, query)
        )

    def _matches(self, words: str) -> tuple[int, list[str]]:
        from libzim.search import Query, Searcher
        from libzim.suggestion import SuggestionSearcher

        search: Any
        if self.archive.has_fulltext_index:
            search = Searcher(self.archive).search(Query().set_query(words))
        else:  # without an index of titles either, this matches how they start
            search = SuggestionSearcher(self.archive).suggest(
                words if self.archive.has_title_index else words.title()
            )
        paths = list(search.getResults(0, HITS))
        return max(search.getEstimatedMatches(), len(paths)), paths

    @staticmethod
    def _title_bonus(title: str, query: str) -> float:
        words = set(terms(base_title(title)))
        return 1 + (len(words & set(terms(query))) / max(len(words), 1)) ** 2

    @cached_property
    def _every_article(self) -> dict[str, tuple[str, Counter[str]]]:
        entries = (self.archive._get_entry_by_id(number) for number in range(self.archive.entry_count))
        articles = {entry.path: self._read(entry.path) for entry in entries if not entry.is_redirect}
        return {path: (a.title, Counter(terms(f"{a.title} {a.text}"))) for path, a in articles.items() if a}

    def _scan(self, query: str) -> list[str]:
        articles = self._every_article
        scores: dict[str, float] = {}
        usual = sum(counts.total() for _, counts in articles.values()) / max(len(articles), 1)
        for term in set(terms(query)):
            holders = {path: counts[term] for path, (_, counts) in articles.items() if term in counts}
            for path, count in holders.items():
                share = count / (count + 0.3 + 0.9 * articles[path][1].total() / usual)  # as in BM25
                scores[path] = scores.get(path, 0) + math.log(1 + len(articles) / len(holders)) * share
        return sorted(scores, key=lambda path: -scores[path] * self._title_bonus(articles[path][0], query))

    def _read(self, path: str) -> Source | None:
        entry = self._entry(path)
        item = entry.get_item()
        if not item.mimetype.startswith("text/html"):
            return None
        tree = parse(bytes(item.content).decode(errors="replace"))
        # The footer links to the very revision that was copied.
        addresses = tree.xpath("//a[contains(@href,'?oldid=')]/@href")[-1:] or tree.xpath(
            "//link[@rel='canonical']/@href"
        )
        url = next((str(address) for address in addresses if re.match("https?://", address)), "")
        date = self.archive.get_metadata("Date").decode() if "Date" in self.archive.metadata_keys else ""
        text = article_text_of(tree)
        is_redirect = tree.xpath("//meta[@http-equiv='refresh']")
        return Source(entry.title, url, text, retrieved=date) if text and not is_redirect else None


@lru_cache(maxsize=2)
def _open(path: Path, changed: int) -> _Zim:
    return _Zim(path)
