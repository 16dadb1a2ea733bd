"""Recent news, with dates."""

from dataclasses import replace

from langchain_core.tools import BaseTool

from question_answering.evidence.source import Findings
from question_answering.messages import say
from question_answering.settings import Settings
from question_answering.tools.dates.periods import UNKNOWN, When, period_of
from question_answering.tools.engines import Engines
from question_answering.tools.http import Web
from question_answering.tools.pages import Hit, iso_date, read_hits, today
from question_answering.traits import Traits, make_tool

BACKENDS = ("duckduckgo", "yahoo")  # not Bing: ddgs reads its "5 hours ago" as five days
TRAITS = Traits(
    searches=True,
    examples=(
        "Latest on the port strike",
        "What happened in parliament this week?",
        "any headlines about Airbus?",
        "요즘 전기차 보조금 소식 있어?",
    ),
    argument_examples=(
        ("What's the latest on the port strike?", '{"topic": "port strike"}'),
        ("어제 나온 전기차 보조금 기사 정리해줘", '{"topic": "전기차 보조금", "period": "yesterday"}'),
        ("Anything about Airbus in the last ten days?", '{"topic": "Airbus", "period": "past 10 days"}'),
        ("Catch me up on this week's headlines", '{"topic": "top stories", "period": "this week"}'),
    ),
)


def build(settings: Settings) -> list[BaseTool]:
    web = Web(settings)
    engines = Engines("news", BACKENDS, settings.news_url)

    def news(topic: str, period: When = "") -> Findings:
        """News of the last days and weeks."""
        days = period_of(period, today(), "past") if period not in ("", "now", UNKNOWN) else None
        age = (today() - days.first).days if days else 0
        limit = next((code for most, code in ((0, "d"), (7, "w"), (31, "m")) if days and age <= most), None)
        rows, notes = engines.search(topic, limit)
        hits = [Hit(row["title"], row["url"], row["body"], iso_date(row["date"])) for row in rows]
        if days:
            first, last = days.first.isoformat(), days.last.isoformat()
            within = [hit for hit in hits if first <= hit.published <= last]
            notes.append(say("Looked for news from {first} to {last}.", first=first, last=last))
            if hits and not within:
                notes.append(say("None is dated then, so these are from other days."))
            hits = within or hits
        found = read_hits(web, hits, changing=True)
        return replace(found, notes=(*notes, *found.notes))

    return [make_tool("news", news, TRAITS)]
