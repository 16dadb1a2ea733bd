"""The article on a web page, or the reason why there is none."""

import re
from copy import deepcopy

import trafilatura
from lxml.html import Element, HtmlElement

from question_answering.errors import Unreadable
from question_answering.files.readers.formulas import write_out_formulas
from question_answering.files.readers.markup import (
    holds_data,
    is_note_mark,
    lines_of,
    number_items,
    parse,
    table_lines,
)
from question_answering.files.readers.text import DOI, Document, clean, decode
from question_answering.files.readers.wiki import article_text_of

MAX_TAGS = 500_000  # each takes far more memory than its bytes
_OPENING_CHARS = 4000
_CONSENT = "it asks for consent to cookies first"
_WALL_TALK = re.compile(
    r"\b(you|your|we|our)\b.*\b(cookie|privacy|consent|partner|personali|ads|browser|javascript"
    r"|security|network"
    r"|robot|human|request|account|password|(sign|log) ?in)"
    r"|\b(cookie|javascript|verif|security|(sign|log) ?in)"
    r".*\b(you|your|we|our)\b|쿠키|로그인|자바스크립트",
    re.IGNORECASE,
)
_WALLS = {
    "it is a challenge page that keeps programs out": (
        r"just a moment|checking your browser|(verify|confirm)\w* (that )?you( are|'re) (a )?(human|not a)"
        r"|are you a (robot|human)|captcha|unusual traffic|access denied|attention required|로봇이 아"
        r"|자동입력 방지"
    ),
    "it needs JavaScript": (
        r"(enable|turn on|requires?|needs?|without) javascript"
        r"|javascript (is |must be )?(required|disabled|enabled)"
        r"|자바스크립트"
    ),
    _CONSENT: (
        r"before you continue|we (use|value) (cookies|your privacy)|accept (all|cookies)"
        r"|cookie (consent|settings)"
        r"|쿠키.{0,20}(동의|사용)|cookies? (akzeptieren|zustimmen)"
    ),
    "it asks for a login": (
        r"(log|sign) ?in (to (continue|view|see|read|your)|required)"
        r"|(must|please) (be )?(log|sign)(ged|ed)? ?in"
        r"|로그인(이|을| 후) ?(필요|해|이용)"
    ),
}
_OFFER = re.compile(
    r"(subscribe|register|sign (in|up)|log in|subscription|account|member)\b.{0,50}\bto (continue"
    r"|keep|read|unlock)"
    r" (reading|the (full|rest)|this (article|story))"
    r"|to (continue|keep) reading.{0,40}(subscri|sign|log|regist)"
    r"|subscribe to (continue|unlock|read)|(continue|keep) reading (with|by|for) |already a subscriber"
    r"|(article|story|content|post) is (only |exclusively )?(for|available to"
    r"|reserved for) (\w+ )?(subscriber|member)"
    r"|subscribers? only|reached your .{0,20}limit|유료 ?(회원|구독자?) ?(전용|에게만)"
    r"|구독.{0,20}(계속|전문을?) ?(읽|보)",
    re.IGNORECASE,
)
_CLUTTER = re.compile(r"cookie|consent|gdpr|\brelated|recommend|newsletter|\bpromo\b", re.IGNORECASE)
_RELATED = re.compile(r"(related|more|recommended) (stories|articles|news)|관련 ?기사", re.IGNORECASE)


def read(data: bytes, *, from_web: bool = True) -> Document:
    if data.count(b"<") > MAX_TAGS:
        raise Unreadable(f"it is too large, with more than {MAX_TAGS:,} HTML tags")
    tree = parse(decode(data, declared=True))
    if not from_web:
        number_items(tree)
    document = _details(tree)
    if tree.xpath("//*[@id='mw-content-text']"):
        document.parts[""] = article_text_of(tree)
        document.authors, document.published = (), ""  # its date is that of its first draft
        return document
    everything = "\n".join(lines_of(tree.body)) if tree.find("body") is not None else ""
    if from_web or not everything:
        _refuse_walls(tree, everything)
    write_out_formulas(tree)
    _drop_clutter(tree, len(everything))
    text = everything if not from_web and len(everything) < _OPENING_CHARS else _article(tree)
    if from_web and len(text) < _OPENING_CHARS and _cut_at_offer(tree):
        text, document.extent = _article(tree), "opening"
        if len(text) < 80:
            raise Unreadable("it is behind a paywall or a login")
    document.parts[""] = text
    return document


def _details(tree: HtmlElement) -> Document:
    def meta(name: str) -> list[str]:
        return [clean(value) for value in tree.xpath("//meta[@name=$name]/@content", name=name)]

    # A wide search takes any date on the page for the date of the page.
    found = trafilatura.extract_metadata(deepcopy(tree), extensive=False)
    doi = DOI.search(" ".join(meta("citation_doi") + meta("dc.identifier") + meta("DC.identifier")))
    return Document(
        title=clean(next(iter(meta("citation_title")), found.title or "")),
        authors=tuple(meta("citation_author") or filter(None, (found.author or "").split("; "))),
        published=found.date or "",
        doi=doi[0] if doi else "",
    )


def _refuse_walls(tree: HtmlElement, text: str) -> None:
    """A wall says next to nothing beside its demand. A short article under a banner is still an article."""
    lines = [line for line in text.split("\n") if len(line) > 60 or line.startswith("| ")]
    is_consent_form = tree.xpath("//form[contains(@action,'consent')]") and not tree.xpath("//article|//main")
    if is_consent_form and len(text) < _OPENING_CHARS:
        raise Unreadable(_CONSENT)
    if len(text) > _OPENING_CHARS or sum(len(line) for line in lines if not _WALL_TALK.search(line)) > 120:
        return
    said = " ".join([*tree.xpath("//title//text()|//noscript//text()"), text])
    for cause, pattern in _WALLS.items():
        if re.search(pattern, said, re.IGNORECASE):
            raise Unreadable(cause)
    if tree.xpath("//input[@type='password']"):
        raise Unreadable("it asks for a login")
    if len(text) < 40 and tree.xpath("//script"):
        raise Unreadable("it needs JavaScript")


def _drop_clutter(tree: HtmlElement, page_chars: int) -> None:
    for element in tree.xpath("//body//*[@class or @id][not(.//h1 or self::article or self::main)]"):
        named = _CLUTTER.search(f"{element.get('class', '')} {element.get('id', '')}")
        is_box = element.tag in ("div", "aside", "ul", "form", "dialog")
        if named and is_box and len(clean(element.text_content())) < page_chars / 2:
            element.drop_tree()


def _cut_at_offer(tree: HtmlElement) -> bool:
    """Remove a subscription offer that follows some text, with all that comes after it."""
    for text in tree.xpath("//body//text()[not(ancestor::script|ancestor::nav|ancestor::footer)]"):
        if len(text) < 400 and _OFFER.search(text):
            offer = text.getparent()
            while offer.tag in ("a", "b", "strong", "em", "span", "button"):
                offer = offer.getparent()
            box = offer.getparent()
            if box.tag in ("div", "section", "aside") and not box.xpath("./p[string-length()>140]|.//h1"):
                offer = box if box.xpath("preceding::p") else offer
            if not offer.xpath("preceding::p") and offer.xpath("following::p[string-length()>200]"):
                continue  # a banner above the article
            for element in [*offer.xpath("ancestor-or-self::*/following-sibling::*"), offer]:
                element.drop_tree()
            return True
    return False


def _article(tree: HtmlElement) -> str:
    tree = deepcopy(tree)
    for table in tree.xpath("//table[count(.//tr)>1]"):
        if holds_data(table) and len("".join(table.xpath(".//a//text()"))) * 2 < len(table.text_content()):
            rows = table_lines(table)
            table.clear(keep_tail=True)
            table.tag = "div"
            for row in rows:
                table.append(paragraph := Element("p"))
                paragraph.text = row
    for power in tree.xpath("//sup"):
        if re.fullmatch(r"[-−]?\d+", text := power.text_content()):
            text = "" if is_note_mark(power) else f"^{text}"
            power.clear(keep_tail=True)
            power.text = text
    found = trafilatura.bare_extraction(tree, include_comments=False)
    lines = lines_of(found.body) if isinstance(found, trafilatura.settings.Document) else []
    ends = (i for i, line in enumerate(lines) if i > len(lines) / 2 and _RELATED.fullmatch(line.lstrip("# ")))
    return "\n".join(dict.fromkeys(lines[: next(ends, None)]))
