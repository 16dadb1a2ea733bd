"""Video titles with their links. The videos are not watched."""

import re

from langchain_core.tools import BaseTool

from question_answering.evidence.source import Findings, Source
from question_answering.settings import Settings
from question_answering.tools.arguments import checked_count
from question_answering.tools.engines import Engines, Row
from question_answering.tools.http import site_of
from question_answering.tools.pages import iso_date, today
from question_answering.tools.reports import MAX_COUNT, inline
from question_answering.traits import Traits, make_tool

VIDEOS = 5
TRAITS = Traits(
    examples=(
        "Find a video on folding dumplings",
        "I'd like to watch a lecture about black holes",
        "trailer for the new Dune film",
        "기타 초보 강좌 영상 추천해줘",
    ),
    argument_examples=(
        (
            "Can you find me something to watch on how to fold dumplings?",
            '{"query": "how to fold dumplings"}',
        ),
        ("기타 초보 강좌 영상 두 개만 추천해줘", '{"query": "기타 초보 강좌", "count": 2}'),
        ("Show me Apollo 11 footage on YouTube", '{"query": "Apollo 11 footage"}'),
    ),
)


def build(settings: Settings) -> list[BaseTool]:
    engines = Engines("videos", ("duckduckgo",), settings.youtube_url)

    def youtube(query: str, count: int = 0) -> Findings:
        """Finds videos to watch."""
        rows, _ = engines.search(query)
        on_youtube = {row["content"]: row for row in rows if _is_youtube(row["content"])}
        wanted = min(checked_count(count, query) or VIDEOS, MAX_COUNT)
        sources = [_source(row) for row in on_youtube.values()][:wanted]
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
