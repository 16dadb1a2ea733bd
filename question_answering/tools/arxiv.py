"""Research papers: a list where one is asked for, else abstracts, and the paper when they are not enough."""

import re
from dataclasses import replace
from datetime import date
from typing import Literal
from urllib.parse import urljoin

from langchain_core.tools import BaseTool

from question_answering.errors import OutOfBudget, ToolError
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import keywords, language_of, mentions, plain, terms
from question_answering.messages import say
from question_answering.prompts.tools import PAPER_LINE
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.arguments import checked_count, is_given, request_text
from question_answering.tools.arxiv_api import Arxiv, Paper, Topic, has_id, terms_of
from question_answering.tools.dates.periods import UNKNOWN, Period, When, period_of
from question_answering.tools.english import checked_english, model_knows
from question_answering.tools.http import Web
from question_answering.tools.pages import read_url, today
from question_answering.tools.reports import MAX_COUNT, inline
from question_answering.traits import Traits, make_tool

LISTED = 5
ABSTRACTS = 3
READ_WHOLE = 2
_NEW_ID = r"(?<![\d.])(?:0[7-9]|[1-4]\d)(?:0[1-9]|1[0-2])\.\d{4,5}"
_OLD_ID = r"(?:[a-z]+-[a-z]+|math|cs|physics|nlin)(?:\.[A-Z]{2})?/\d{7}"
_ID = re.compile(rf"(?:\S*arxiv\.org/\w+/|(?i:arxiv:))?((?:{_NEW_ID}|{_OLD_ID})(?:v\d+)?)(?!\d)(?:\.pdf)?")
_QUOTED = re.compile(r"[\"“]([^\"“”]{4,200})[\"”]")
_FOUNDED = date(1991, 1, 1)
TRAITS = Traits(
    examples=(
        "Find papers on protein folding",
        "Any recent preprints about dark matter?",
        "I need related work on tokenizers for my thesis",
        "강화학습 로봇 제어 논문 찾아줘",
    ),
    argument_examples=(
        (
            "Four papers by Ada Lind on soft robots but not grippers, 2019 to March 2022",
            '{"topic": "soft robots", "count": 4, "author": "Ada Lind", "without": "grippers", '
            '"since": "2019", "until": "2022-03"}',
        ),
        (
            "최근 6개월 태양 전지 효율 논문 두 편 찾아줘",
            '{"topic": "solar cell efficiency", "count": 2, "since": "6 months ago"}',
        ),
        ("Which optimiser does 1904.01234 use?", '{"topic": "1904.01234 optimiser", "want": "answer"}'),
        ("What's the newest work on dark matter halos?", '{"topic": "dark matter halos", "want": "newest"}'),
    ),
    cue=rf"(?i)\barxiv\.org/|\barxiv:|{_NEW_ID}v\d"
    rf"|(?<![\d$.,])[12]\d(?:0[1-9]|1[0-2])\.\d{{5}}(?![\d ]*[-+*/\d])|{_OLD_ID}",
)


def build(settings: Settings) -> list[BaseTool]:
    api = Arxiv(Web(settings), settings.arxiv_url)

    def arxiv(
        topic: str,
        count: int = 0,
        author: str = "",
        without: str = "",
        since: When = "",
        until: When = "",
        want: Literal["list", "newest", "answer"] = "list",
    ) -> Findings:
        """Research papers, by topic or arXiv id.

        The topic is in English.
        """
        request = request_text()
        words = " ".join(_ID.sub(" ", topic).split())
        # Ids are read from the request, since a model may miscopy one or recall a wrong one.
        if ids := _ids_in(request or topic):
            return _by_ids(api, ids, (words or _ID.sub(" ", request)) if want == "answer" else "")
        title = next((title for title in _QUOTED.findall(request or topic) if mentions(words, title)), "")
        words, notes = checked_english(words, "arXiv") if words and not title else (words, [])
        if language_of(request) == "en" and request and author and not mentions(request, author.split()[-1]):
            author = ""
        search = Topic(words, title, author, _submitted(since, until), want == "newest", without)
        if want == "answer":
            papers, problems = _search(api, search, ABSTRACTS)
            return _read(api, papers, words, 1, notes + problems)
        return _by_topic(api, search, checked_count(count, topic), notes)

    return [make_tool("arxiv", arxiv, TRAITS)]


def _ids_in(text: str) -> list[str]:
    return [re.sub(r"\.[A-Z]{2}/", "/", found) for found in dict.fromkeys(_ID.findall(text))][:MAX_COUNT]


def _submitted(since: When, until: When) -> Period | None:
    """A year that the request does not hold is no limit: a model takes "recent" for the year of its training."""
    start, end = (
        None
        if when in ("", UNKNOWN) or (when[:4].isdigit() and not is_given(int(when[:4])))
        else period_of(when, today(), "past")
        for when in (since, until)
    )
    if not (start or end):
        return None
    return Period(start.first if start else _FOUNDED, end.last if end else today())


def _by_ids(api: Arxiv, ids: list[str], question: str) -> Findings:
    papers = api.by_ids(ids)
    missing = [id_ for id_ in ids if not any(has_id(paper, id_) for paper in papers)]
    notes = [say("arXiv has no paper {id}.", id=id_) for id_ in missing]
    if not keywords(question):
        return _listed(papers, notes, whole_abstracts=True)
    return _read(api, papers, question, READ_WHOLE, notes)


def _search(api: Arxiv, topic: Topic, count: int) -> tuple[list[Paper], list[str]]:
    papers, notes = api.search(topic, count)
    papers.sort(key=lambda paper: plain(paper.title) != plain(topic.title))
    if period := topic.period:
        notes.append(say("First submitted: {first} – {last}.", first=period.first, last=period.last))
    if topic.without:
        notes.append(say("Left out papers about: {topic}.", topic=topic.without))
    return papers[:count], notes


def _by_topic(api: Arxiv, topic: Topic, count: int | None, notes: list[str]) -> Findings:
    papers, more = _search(api, topic, min(count or LISTED, MAX_COUNT))
    if count and 0 < len(papers) < count:
        more.append(
            say("Found only {found} of the {count} asked for.", found=len(papers), count=count)
            if len(papers) < MAX_COUNT
            else say("A list holds at most {count}.", count=MAX_COUNT)
        )
    return _listed(papers, notes + more, whole_abstracts=False)


def _listed(papers: list[Paper], notes: list[str], *, whole_abstracts: bool) -> Findings:
    if not papers:
        return Findings(notes=tuple(notes))
    korean = current_run().language == "ko"
    lines = []
    for number, paper in enumerate(papers, 1):
        authors = ", ".join(paper.authors[:3]) + (" et al." if len(paper.authors) > 3 else "")
        about = (korean and _korean_line(paper)) or (paper.abstract if whole_abstracts else _gist(paper))
        heading = f"[{inline(paper.title)}]({_abstract(paper).url}) ({inline(authors)}, {paper.published})"
        lines.append(f"{number}. {heading}: {inline(about)} [{number}]")
    return Findings(tuple(map(_abstract, papers)), report="\n".join(lines), notes=tuple(notes))


def _gist(paper: Paper) -> str:
    """The abstract's sentence that has most of the title's words."""
    title = set(terms(paper.title))
    sentences = re.split(r"(?<=[.!?]) (?=[A-Z])", paper.abstract)
    return max(sentences, key=lambda sentence: len(title.intersection(terms(sentence))))


def _korean_line(paper: Paper) -> str:
    """Empty where the model cannot write one, has no time left, or brings in a number of its own."""
    run = current_run()
    if not model_knows("ko") or run.seconds_left < 15:
        return ""
    prompt = f"{paper.title}\n{_gist(paper)}"
    try:
        reply = run.model.ask(PAPER_LINE, prompt, max_tokens=100)
    except OutOfBudget:
        return ""
    line = reply.text.strip().split("\n")[0]
    invented = set(re.findall(r"\d+", line)) - set(re.findall(r"\d+", prompt))
    return "" if reply.cut or invented or language_of(line) != "ko" else line


def _read(api: Arxiv, papers: list[Paper], question: str, most: int, notes: list[str]) -> Findings:
    """The first `most` papers are read whole if the question has words that their abstracts lack."""
    sources = []
    for index, paper in enumerate(papers):
        sources.append(abstract := _abstract(paper))
        if index >= most or set(terms(question)) <= terms_of(paper):
            continue
        try:
            pages = read_url(api.web, urljoin(api.address, f"/pdf/{paper.id}"), timeout=20)
        except ToolError as error:
            notes.append(say("Only the abstract of {id} was read. {cause}", id=paper.id, cause=error))
        else:
            sources += [
                replace(abstract, text=page.text, locator=page.locator, extent="full") for page in pages
            ]
    return Findings(tuple(sources), notes=tuple(notes))


def _abstract(paper: Paper) -> Source:
    return Source(
        paper.title,
        f"https://arxiv.org/abs/{paper.id}",
        paper.abstract,
        published=paper.published,
        retrieved=today().isoformat(),
        extent="abstract",
        authors=paper.authors,
        doi=paper.doi,
    )
