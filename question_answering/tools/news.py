"""Recent news, with dates."""

import re
from dataclasses import replace

from langchain_core.tools import BaseTool

from question_answering.evidence.source import Findings
from question_answering.evidence.words import keywords
from question_answering.settings import Settings
from question_answering.tools.engines import Engines
from question_answering.tools.http import Web
from question_answering.tools.pages import Hit, iso_date, read_hits, today
from question_answering.tools.periods import period_in
from question_answering.traits import Traits, make_tool

BACKENDS = ("duckduckgo", "yahoo")  # not Bing: ddgs reads its "5 hours ago" as five days
_FILLER = re.compile(
    r"news|headlines?|latest|recent(ly)?|happen(ed|ing)|going|new|give|show|updates?|뉴스|소식|기사|최신|최근|요즘|관련",
)
TRAITS = Traits(
    searches=True,
    takes_request=True,
    examples=("Latest on the port strike", "What happened in parliament this week?"),
    topic=r"\b(?:news|headlines?|latest|breaking|coverage|announce\w*|updates?|developments?|going on|happen\w*|"
    r"yesterday|today|last night|this (?:week|morning|month)|lately|recently)\b|뉴스|소식|속보|기사|최근|요즘",
    cue=r"(?i)\b(?:latest|recent|any|breaking|today's) (?:news|headlines)\b|\bin the news\b"
    r"|(?:최신|최근|오늘) ?뉴스",
)


def build(settings: Settings) -> list[BaseTool]:
    web = Web(settings)
    engines = Engines("news", BACKENDS, settings.news_url)

    def news(query: str) -> Findings:
        """News of the last days and weeks."""
        period = period_in(query, today())
        age = (today() - period.first).days if period else 0
        limit = next((code for days, code in ((0, "d"), (7, "w"), (31, "m")) if period and age <= days), None)
        topic = query.replace(period.words, " ") if period and limit else query
        words = [word for word in keywords(topic) if not _FILLER.fullmatch(_uncapitalised(word, topic))]
        rows, notes = engines.search(" ".join(words) or query, limit)
        hits = [Hit(row["title"], row["url"], row["body"], iso_date(row["date"])) for row in rows]
        if period:
            first, last = period.first.isoformat(), period.last.isoformat()
            within = [hit for hit in hits if first <= hit.published <= last]
            found_none = "" if within or not hits else " None is dated then, so these are from other days."
            notes.append(f"Looked for news from {first} to {last}.{found_none}")
            hits = within or hits
        found = read_hits(web, hits, changing=True)
        return replace(found, notes=(*notes, *found.notes))

    return [make_tool("news", news, TRAITS)]


def _uncapitalised(word: str, text: str) -> str:
    """Inside a sentence a capital marks a name, so the "New" of "New York" is no filler."""
    return word.lower() if text.startswith(word) and word != "New" else word
