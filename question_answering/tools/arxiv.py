"""Research papers: a list where one is asked for, else abstracts, and the paper when they are not enough."""

import re
from dataclasses import replace
from urllib.parse import urljoin

from langchain_core.tools import BaseTool

from question_answering.asking import Role
from question_answering.errors import OutOfBudget, ToolError
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import keywords, language_of, plain, terms
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.arxiv_api import Arxiv, Paper, Topic, has_id, terms_of
from question_answering.tools.english import in_english, model_knows
from question_answering.tools.http import Web
from question_answering.tools.pages import read_url, today
from question_answering.tools.periods import period_in
from question_answering.tools.reports import MAX_COUNT, count_in, inline
from question_answering.traits import Traits, make_tool

LISTED = 5
ABSTRACTS = 3
READ_WHOLE = 2
_NEW_ID = r"(?<![\d.])(?:0[7-9]|[1-4]\d)(?:0[1-9]|1[0-2])\.\d{4,5}"
_OLD_ID = r"(?:[a-z]+-[a-z]+|math|cs|physics|nlin)(?:\.[A-Z]{2})?/\d{7}"
_ID = re.compile(rf"(?:\S*arxiv\.org/\w+/|(?i:arxiv:))?((?:{_NEW_ID}|{_OLD_ID})(?:v\d+)?)(?!\d)(?:\.pdf)?")
_PAPERS = "papers|preprints|articles|studies|publications|literature"
_LISTING = re.compile(
    rf"(?i)^(?!(?:what|how|why) (?:do|did|does)\b|according).*\b(?:{_PAPERS})\b"
    r"|\b(?:find|recommend|search|suggest)\b|논문.*(?:찾아|추천|목록|있[어나을])"
)
_NEWEST = r"latest|newest|recent(?:ly)?|최신|최근"
_OF_PAPERS = re.compile(
    rf"(?i)\b(?:{_PAPERS}|{_NEWEST}|paper|preprint|arxiv|published|submitted|written|summar(?:y|i[sz]e)|tl;?dr"
    r"|abstracts|titles|authors|links|dates)\b|arxiv\w*|논문\w*|요약\w*|초록\w*|최근\w*"
)
_ASKING = re.compile(
    r"(?i)\b(?:find|list|show|give|get|fetch|look|recommend|suggest|need|want|looking|related|regarding|research"
    r"|good|best|top|say|says|according|abstract|read|title|author|wrote|date|link(?= to))\b"
    r"|(?:^|\b(?:please|you) )search\b|\bsearch (?=for|arxiv|on)"
)
# Here a word that elsewhere only asks is part of the topic: "on top quarks".
_SUBJECT = re.compile(r"(?i)(\b(?:on|about) (?!arxiv).*?(?=[,.;?]| and (?:give|list|show)\b|$))")
_EXCLUDED = re.compile(
    r"(?i)\b(?:but not|not about|excluding|except) ([^,.;?]+)|\b([a-z][a-z0-9-]*)[은는을를]? (?:제외|빼고)\w*"
)
_AUTHOR = re.compile(r"\bby ((?:[A-Z][\w.'-]* ){1,2}[A-Z][\w'-]+)")
_TITLE = re.compile(r"[\"“]([^\"“”]{4,200})[\"”]")
PAPER_LINE = Role(
    "paper-line", "이 논문 초록의 핵심을 한국어 한 문장으로 쓰세요. 초록에 없는 내용은 쓰지 마세요."
)
TRAITS = Traits(
    takes_request=True,
    examples=("Find papers on protein folding", "Any recent preprints about dark matter?"),
    topic=r"\b(?:arxiv|papers?|preprints?|publications?|literature|related work|research|studies|survey|"
    rf"state of the art)\b|논문|선행 ?연구|{_NEW_ID}",
    cue=rf"(?i)\barxiv\.org/|\barxiv:|\b(?:on|from|search) arxiv\b|arxiv ?(?:papers?|논문|에서)"
    rf"|{_NEW_ID}v\d|(?<![\d$.,])[12]\d(?:0[1-9]|1[0-2])\.\d{{5}}(?![\d ]*[-+*/\d])|{_OLD_ID}",
)


def build(settings: Settings) -> list[BaseTool]:
    api = Arxiv(Web(settings), settings.arxiv_url)

    def arxiv(query: str) -> Findings:
        """Research papers, by topic or arXiv id."""
        ids = [re.sub(r"\.[A-Z]{2}/", "/", found) for found in dict.fromkeys(_ID.findall(query))]
        return _by_ids(api, query, ids[:MAX_COUNT]) if ids else _by_topic(api, query)

    return [make_tool("arxiv", arxiv, TRAITS)]


def _topic_words(request: str) -> str:
    parts = _SUBJECT.split(request)
    parts[::2] = [_ASKING.sub(" ", part) for part in parts[::2]]
    return _OF_PAPERS.sub(" ", " ".join(parts))


def _by_ids(api: Arxiv, query: str, ids: list[str]) -> Findings:
    papers = api.by_ids(ids)
    notes = [f"arXiv has no paper {id_}." for id_ in ids if not any(has_id(paper, id_) for paper in papers)]
    question = _topic_words(_ID.sub(" ", query))
    if not keywords(question):
        return _listed(papers, query, notes, whole_abstracts=True)
    return _read(api, papers, question, READ_WHOLE, notes)


def _by_topic(api: Arxiv, query: str) -> Findings:
    period = period_in(query, today())
    count, text = count_in(query.replace(period.words, " ") if period else query, f"{_PAPERS}|paper")
    title, author, excluded = _TITLE.search(text), _AUTHOR.search(text), _EXCLUDED.search(text)
    listing = bool(count or _LISTING.search(query))
    text = _topic_words(_EXCLUDED.sub(" ", _AUTHOR.sub(" ", text)))
    words, notes = (text, []) if title else in_english(text, "arXiv")
    newest = bool(re.search(_NEWEST, query, re.IGNORECASE)) and not period
    without = _topic_words(excluded[1] or excluded[2]) if excluded and not title else ""
    topic = Topic(words, title[1] if title else "", author[1] if author else "", period, newest, without)
    wanted = min(count or LISTED, MAX_COUNT) if listing else ABSTRACTS
    papers, problems = api.search(topic, wanted)
    papers.sort(key=lambda paper: plain(paper.title) != plain(topic.title))
    papers, notes = papers[:wanted], notes + problems
    if not listing:
        return _read(api, papers, words, 1, notes)
    korean = language_of(query) == "ko"
    if period:
        notes.append(f"{'최초 제출일' if korean else 'First submitted'}: {period.first} – {period.last}.")
    if count and 0 < len(papers) < count:
        fewer = "요청하신 {1}편 중 {0}편만 찾았습니다." if korean else "Found only {} of the {} asked for."
        notes.append(
            fewer.format(len(papers), count)
            if len(papers) < MAX_COUNT
            else f"A list holds at most {MAX_COUNT}."
        )
    return _listed(papers, query, notes, whole_abstracts=False)


def _listed(papers: list[Paper], query: str, notes: list[str], *, whole_abstracts: bool) -> Findings:
    if not papers:
        return Findings(notes=tuple(notes))
    korean = language_of(query) == "ko"
    lines = []
    for number, paper in enumerate(papers, 1):
        authors = ", ".join(paper.authors[:3]) + (" et al." if len(paper.authors) > 3 else "")
        about = (korean and _korean_line(paper)) or (paper.abstract if whole_abstracts else _gist(paper))
        heading = f"[{inline(paper.title)}]({_abstract(paper).url}) ({inline(authors)}, {paper.published})"
        lines.append(f"{number}. {heading}: {inline(about)} [{number}]")
    return Findings(tuple(map(_abstract, papers)), report="\n".join(lines), notes=tuple(notes))


def _gist(paper: Paper) -> str:
    """The sentence in which the authors say what they did, or else the first."""
    sentences = re.split(r"(?<=[.!?]) (?=[A-Z])", paper.abstract)
    return next(
        (text for text in sentences if re.search(r"(?i)\bwe\b|\bthis (paper|work)\b", text)), sentences[0]
    )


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
            notes.append(f"Only the abstract of {paper.id} was read. {error}")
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
