"""arXiv's API: papers by id, and by topic."""

import re
from dataclasses import dataclass
from typing import Any

from lxml import etree

from question_answering.errors import ServiceDown, ToolError
from question_answering.evidence.words import keywords, terms
from question_answering.messages import say
from question_answering.tools.dates.periods import Period
from question_answering.tools.http import Web
from question_answering.tools.http_manners import Service

ARXIV = Service("arXiv", timeout=15, rate=(1, 3), rest=60, explains=(400,))
MAX_WORDS = 8
_SPACES = {"a": "http://www.w3.org/2005/Atom", "arxiv": "http://arxiv.org/schemas/atom"}


@dataclass(frozen=True, slots=True)
class Paper:
    id: str  # with its version
    title: str
    abstract: str
    authors: tuple[str, ...]
    published: str  # of the first version
    doi: str


@dataclass(frozen=True, slots=True)
class Topic:
    words: str
    title: str = ""
    author: str = ""
    period: Period | None = None
    newest: bool = False
    without: str = ""


class Arxiv:
    def __init__(self, web: Web, address: str) -> None:
        self.web = web
        self.address = address

    def by_ids(self, ids: list[str]) -> list[Paper]:
        """In the order asked, which the API does not keep."""
        papers = self._ask(id_list=",".join(ids), max_results=len(ids))
        return list(dict.fromkeys(paper for wanted in ids for paper in papers if has_id(paper, wanted)))

    def search(self, topic: Topic, count: int) -> tuple[list[Paper], list[str]]:
        """Papers with every word first, then papers with most of them; and notes."""
        words = keywords(topic.words)[:MAX_WORDS]
        each = [f'all:"{word}"' if not word.isalnum() else f"all:{word}" for word in words]
        limits = [f'au:"{_bare(topic.author)}"'] if topic.author else []
        if period := topic.period:
            limits.append(f"submittedDate:[{period.first:%Y%m%d}0000 TO {period.last:%Y%m%d}2359]")
        if topic.title:
            return self._matching([f'all:"{_bare(topic.title)}"', *limits], topic, count, newest=False), []
        if not each and not topic.author:
            raise ToolError(say("Name a topic, an author or an arXiv id."))
        papers = self._matching([*each, *limits], topic, count, newest=topic.newest)
        if len(papers) >= count or len(words) < 3:
            return papers, []
        try:
            loose = self._matching([f"({' OR '.join(each)})", *limits], topic, count, newest=False)
        except ServiceDown as error:
            if not papers:
                raise
            return papers, [str(error)]
        wanted = set(terms(" ".join(words)))
        close = [paper for paper in loose if len(wanted & terms_of(paper)) > len(wanted) / 2]
        return list(dict.fromkeys([*papers, *close])), []

    def _matching(self, clauses: list[str], topic: Topic, count: int, *, newest: bool) -> list[Paper]:
        order = "submittedDate" if newest else "relevance"
        papers = self._ask(search_query=" AND ".join(clauses), max_results=count + 10, sortBy=order)
        if period := topic.period:
            papers = [paper for paper in papers if str(period.first) <= paper.published <= str(period.last)]
        if unwanted := set(terms(topic.without)):
            papers = [paper for paper in papers if not unwanted <= terms_of(paper)]
        return list({_unversioned(paper.id): paper for paper in papers}.values())

    def _ask(self, **params: Any) -> list[Paper]:
        return self.web.call(ARXIV, self.address, _papers, params)


def has_id(paper: Paper, wanted: str) -> bool:
    return wanted in (paper.id, _unversioned(paper.id))


def terms_of(paper: Paper) -> set[str]:
    return set(terms(f"{paper.title} {paper.abstract}"))


def _unversioned(arxiv_id: str) -> str:
    return re.sub(r"v\d+$", "", arxiv_id)


def _bare(text: str) -> str:
    return " ".join(re.findall(r"[\w-]+", text))


def _papers(body: bytes) -> list[Paper]:
    feed = etree.fromstring(body, etree.XMLParser(resolve_entities=False))
    if etree.QName(feed).localname != "feed":
        raise ValueError("not a feed")
    papers = []
    for entry in feed.iterfind("a:entry", _SPACES):
        address, title, summary, published, doi = (
            " ".join(entry.findtext(name, "", _SPACES).split())
            for name in ("a:id", "a:title", "a:summary", "a:published", "arxiv:doi")
        )
        if "/api/errors" in address:
            raise ToolError(f"arXiv refused the query: {summary[:200]}.")
        if title:
            authors = tuple(map(str, entry.xpath("a:author/a:name/text()", namespaces=_SPACES)))
            papers.append(Paper(address.partition("/abs/")[2], title, summary, authors, published[:10], doi))
    return papers
