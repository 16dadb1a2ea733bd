"""An answer as HTML: its text, its mark, its sources and what it cost."""

from html import escape
from urllib.parse import urlsplit

from question_answering.events import Citation, Result, Usage
from question_answering.markup import answer_html, is_web_address, link_html
from question_answering.ui.elements import icon, note, text
from question_answering.ui.trail import Trail
from question_answering.ui.words import duration, relay, say

CARDS_SHOWN = 3


def reply_html(trail: Trail, actions: str = "") -> str:
    """`actions` is HTML for the row under a finished answer. A page with none cannot take up an offer."""
    result, sources = trail.result, trail.sources

    def cite(n: int) -> str:
        label = say("Source {n}", n=n)
        return f'<button class="qa-cite" popovertarget="{_id(trail, n)}" aria-label="{label}">{n}</button>'

    parts = [
        f'<div class="qa-answer" dir="auto">{answer_html(trail.text, sources, cite)}</div>'
        if trail.text
        else ""
    ]
    if result:
        parts += [_mark(result), _offer(trail.offer) if actions else ""]
    elif trail.problem:
        parts.append(note("error", relay(trail.problem)))
    parts += ["" if trail.live else _cards(trail, sources), *(_passage(trail, source) for source in sources)]
    if not trail.live:
        parts.append(f'<div class="qa-foot">{actions}{_cost(result["usage"]) if result else ""}</div>')
    return f'<div class="qa qa-reply">{"".join(parts)}</div>'


def _id(trail: Trail, n: int) -> str:
    return escape(f"qa-source-{trail.key}-{n}")


def _mark(result: Result) -> str:
    """The answer's own last lines give the reason."""
    match result["status"]:
        case "unverified":
            return note("warning", say("Unverified"))
        case "cut_short":
            return note("warning", say("Cut short"), "timer_off")
        case "not_found":
            return note("quiet", say("No answer found"), "search_off")
    return ""


def _offer(query: str) -> str:
    """The whole query is on show, since it is what would leave the computer."""
    if not query:
        return ""
    label = say("Search for “{query}”", query=query)
    return (
        f'<button class="qa-offer" data-action="search" data-value="{escape(query)}">{icon("travel_explore")}'
        f"<span>{escape(label)}</span></button>"
    )


def _cards(trail: Trail, sources: list[Citation]) -> str:
    cards = [
        f'<button class="qa-card" popovertarget="{_id(trail, source["n"])}">'
        f'<span class="qa-origin"><span class="qa-cite">{source["n"]}</span>'
        f"{text('site', _origin(source), 'span')}</span>"
        f"{text('title', source['title'], 'span')}{text('excerpt', source['quote'][:160], 'span')}</button>"
        for source in sources
    ]
    if not cards:
        return ""
    shown = f'<div class="qa-cards">{"".join(cards[:CARDS_SHOWN])}</div>'
    if len(cards) <= CARDS_SHOWN:
        return shown
    more = say("More sources ({n})", n=len(cards) - CARDS_SHOWN)
    return (
        f"{shown}<details><summary>{icon('chevron_right')}{more}</summary>"
        f'<div class="qa-cards">{"".join(cards[CARDS_SHOWN:])}</div></details>'
    )


def _origin(source: Citation) -> str:
    place = say("My files") if source["private"] else _host(source["url"])
    return " · ".join(filter(None, [place, source["locator"]]))


def _host(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.") if is_web_address(url) else ""
    except ValueError:
        return ""


def _passage(trail: Trail, source: Citation) -> str:
    partly = {
        "snippet": say("Only a search snippet was read"),
        "abstract": say("Only the abstract was read"),
        "opening": say("Only the opening was readable"),
    }
    details = [
        ", ".join(source["authors"][:6]) + ("…" if len(source["authors"]) > 6 else ""),
        source["published"] and say("Published {date}", date=source["published"]),
        source["retrieved"] and say("Retrieved {date}", date=source["retrieved"]),
        source["doi"] and f"doi:{source['doi']}",
        partly.get(source["extent"], ""),
    ]
    visit = say("Open the source") + icon("open_in_new")
    name = _id(trail, source["n"])
    own = (
        f' data-cited="{escape(trail.key)}-{source["n"]}"' if source["private"] and not source["url"] else ""
    )
    return (
        f'<div class="qa-passage" id="{name}" popover="auto"{own}>'
        f'<button class="qa-action" popovertarget="{name}" aria-label="{say("Close")}">'
        f"{icon('close')}</button>"
        f"{text('site', _origin(source))}{text('title', source['title'])}"
        f"{text('quote', source['quote'], 'blockquote')}{text('site', ' · '.join(filter(None, details)))}"
        f"{link_html(source['url'], visit) if is_web_address(source['url']) else ''}</div>"
    )


def _cost(usage: Usage) -> str:
    tokens = say(
        "tokens: {read} read, {reused} reused, {written} written",
        read=f"{usage['tokens_read']:,}",
        reused=f"{usage['tokens_reused']:,}",
        written=f"{usage['tokens_written']:,}",
    )
    return text("cost", f"{duration(usage['seconds'])} · {tokens}", "span")
