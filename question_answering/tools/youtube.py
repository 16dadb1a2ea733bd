"""Video titles with their links. The videos are not watched."""

import re

from langchain_core.tools import BaseTool

from question_answering.evidence.source import Findings, Source
from question_answering.settings import Settings
from question_answering.tools.engines import Engines, Row
from question_answering.tools.http import site_of
from question_answering.tools.pages import iso_date, today
from question_answering.tools.reports import count_in, inline
from question_answering.traits import Traits, make_tool

VIDEOS = 5
_UNITS = r"(?:youtube )?(?:videos?|clips?|tutorials?|lectures?)"
_ASKING = re.compile(
    r"(?i)^(?:(?:(?:please|can|could|you|i|i'd|want|need|would|like|to|are|is)\s+)*"
    r"(?:find|show|give|get(?= me)|recommend|watch|any|there)(?: me)?\s+(?:(?:an?|any|some|good)\s+)*)?"
    rf"(?:{_UNITS} (?:about|on|of|for|that|explaining|showing)\b)?"
    r"|\b(?:on |from )?youtube\b|유튜브(?:에서)?|(?:찾아|보여|추천해) ?(?:줘|주세요)"
)
TRAITS = Traits(
    takes_request=True,
    examples=("Find a video on folding dumplings", "I'd like to watch a lecture about black holes"),
    topic=r"\b(?:youtube|videos?|clips?|trailers?|watch|footage|lectures?|tutorials?|highlights|vlogs?)\b|유튜브|영상|예고편",
    cue=r"(?i)\b(?:find|show|recommend)\b.{0,30}\b(?:videos? (?:about|on|of)|youtube videos?)\b"
    r"|(?:유튜브|영상).{0,20}(?:찾아|추천)",
)


def build(settings: Settings) -> list[BaseTool]:
    engines = Engines("videos", ("duckduckgo",), settings.youtube_url)

    def youtube(query: str) -> Findings:
        """Finds videos to watch."""
        count, text = count_in(query, _UNITS)
        rows, _ = engines.search(" ".join(_ASKING.sub(" ", text).split()) or query)
        on_youtube = {row["content"]: row for row in rows if _is_youtube(row["content"])}
        sources = [_source(row) for row in on_youtube.values()][: count or VIDEOS]
        if not sources:
            return Findings()
        lines = [f"{n}. [{inline(source.text)}]({source.url}) [{n}]" for n, source in enumerate(sources, 1)]
        return Findings(tuple(sources), report="\n".join(lines))

    return [make_tool("youtube", youtube, TRAITS)]


def _is_youtube(url: str) -> bool:
    plain = re.fullmatch(r"https?://[\w./?=&%-]+", url)
    return bool(plain) and site_of(url) in ("youtube.com", "m.youtube.com", "youtu.be")


def _source(row: Row) -> Source:
    title, published = row["title"] or "Untitled", iso_date(row["published"])
    details = ", ".join(filter(None, (row["uploader"], row["duration"], published)))
    text = f"{title} ({details})" if details else title
    return Source(title, row["content"], text, "", published, today().isoformat(), extent="snippet")
