"""A document to hand in, as a page to print or a Word file: the text, and one reference for each work."""

import io
import re
from collections.abc import Sequence
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any

from question_answering.events import Citation
from question_answering.evidence.words import language_of
from question_answering.history.records import Conversation, Turn
from question_answering.markup import answer_html, link_html
from question_answering.messages import translate

if TYPE_CHECKING:
    from lxml.html import HtmlElement

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
@page { margin: 22mm; @bottom-center { content: counter(page); font: 9pt serif } }
body { font: 11pt/1.55 Georgia, "Noto Serif KR", serif; color: #000; background: #fff; overflow-wrap: anywhere;
  word-break: keep-all; orphans: 3; widows: 3 }
@media screen { body { font-size: 13pt; max-width: 44rem; margin: 3rem auto; padding: 0 1rem } }
h1, h2, h3, th { font-family: system-ui, sans-serif; line-height: 1.25; break-after: avoid }
h1 { font-size: 2em } h2 { font-size: 1.25em; margin: 1.5em 0 .4em } p { margin: 0 0 .7em }
table { border-collapse: collapse; width: 100%; font-size: .92em } tr, li { break-inside: avoid }
td, th { border: 1px solid #999; padding: .3em .5em; text-align: left; vertical-align: top }
pre { white-space: pre-wrap } a { color: inherit } cite { font-style: normal; white-space: nowrap }
.references { font-size: .92em }
"""
_REPORT = re.compile(r"## (.+)\n\n### ")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MARKS = re.compile(r"(?:<cite>[^<]*</cite>)+")


def to_print(conversation: Conversation, turns: Sequence[Turn]) -> str:
    title, body = _contents(conversation, turns)
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n<body>{body}</body></html>\n"
    )


def _contents(conversation: Conversation, turns: Sequence[Turn]) -> tuple[str, str]:
    """The title and the HTML. A conversation with reports gives the last whole version of each, and no more."""
    by_state = sorted(turns, key=lambda turn: bool(turn.result and turn.result["status"] == "answered"))
    reports = {found[1]: turn for turn in by_state if (found := _REPORT.match(turn.output))}
    title = next(iter(reports)) if len(reports) == 1 else conversation.title
    works: dict[tuple[str, str], tuple[int, Citation]] = {}

    def cite(turn: Turn, n: int) -> str:
        source = next(source for source in turn.sources if source["n"] == n)
        number, _ = works.setdefault((source["title"], source["url"]), (len(works) + 1, source))
        return f"<cite>{escape(', '.join(filter(None, [str(number), source['locator']])))}</cite>"

    parts = [] if reports else [f"<h1>{escape(title)}</h1>"]
    shown = list(reports.values()) or turns
    for turn in shown:
        if not reports and turn.question != title:
            parts.append(f"<h2>{escape(turn.question)}</h2>")
        html = answer_html(turn.output, turn.sources, partial(cite, turn))
        html = re.sub(r'<p class="qa-download".*?</p>', "", html)
        html = re.sub(
            r"(</?h)([3-6])>", lambda tag: f"{tag[1]}{max(int(tag[2]) - 3, 1) if reports else 3}>", html
        )
        parts += map(_with_fewer_marks, html.splitlines(keepends=True))
    if works:
        language = language_of(shown[0].output[:500])
        entries = "".join(f"<li>{_reference(source, language)}</li>" for _, source in works.values())
        parts.append(f'<h2>{translate("References", language)}</h2><ol class="references">{entries}</ol>')
    return title, _NOT_XML.sub("", "".join(parts))


def _with_fewer_marks(line: str) -> str:
    """Sentences in a row from the same place share one mark, at their end."""
    texts = _MARKS.split(line)
    marks = ["; ".join(dict.fromkeys(re.findall(r">([^<]+)<", run))) for run in _MARKS.findall(line)]
    parts = [
        text.rstrip(" ") if marks[at + 1 : at + 2] == [mark] else f"{text}<cite>[{mark}]</cite>"
        for at, (text, mark) in enumerate(zip(texts, marks, strict=False))
    ]
    return "".join(parts) + texts[-1]


def _reference(source: Citation, language: str) -> str:
    read = source["retrieved"] and translate("Retrieved {date}", language, date=source["retrieved"][:10])
    parts = [
        escape(", ".join(source["authors"])),
        f"<em>{escape(source['title'])}</em>",
        escape(source["published"]),
        source["doi"] and escape(f"doi:{source['doi']}"),
        link_html(source["url"], escape(source["url"])),
        escape(read),
    ]
    return ". ".join(filter(None, parts)) + "."


def to_word(conversation: Conversation, turns: Sequence[Turn]) -> bytes:
    import docx  # these are slow to import
    import lxml.html
    from docx.oxml.ns import qn
    from docx.shared import Mm, Pt

    title, body = _contents(conversation, turns)
    document, file = docx.Document(), io.BytesIO()
    about, page, normal = document.core_properties, document.sections[0], document.styles["Normal"]
    about.title, about.author, about.comments = _NOT_XML.sub("", title)[:255], "", ""
    about.created, about.modified = conversation.created, conversation.updated
    page.page_width, page.page_height, page.left_margin, page.right_margin = Mm(210), Mm(297), Mm(25), Mm(25)
    normal.font.name, normal.font.size = "Calibri", Pt(11)
    normal.element.rPr.rFonts.set(qn("w:eastAsia"), "Malgun Gothic")
    for block in lxml.html.fragment_fromstring(body, create_parent=True):
        _add_block(document, block)
    document.save(file)
    return file.getvalue()


def _add_block(document: Any, block: "HtmlElement") -> None:
    if block.tag == "table":
        rows = block.findall(".//tr")
        table = document.add_table(len(rows), max(map(len, rows)), "Table Grid")
        for row, cells in zip(rows, table.rows, strict=True):
            for element, cell in zip(row, cells.cells, strict=False):
                _add_text(cell.paragraphs[0], element)
    elif block.tag in ("ul", "ol"):
        # Word would count on from one list to the next, so the numbers are written out.
        for number, item in enumerate(block, int(block.get("start", 1))):
            paragraph = document.add_paragraph(style="List Bullet" if block.tag == "ul" else "List")
            if block.tag == "ol":
                paragraph.add_run(f"[{number}] " if block.get("class") == "references" else f"{number}. ")
            _add_text(paragraph, item)
    elif block.text_content().strip():
        style = {"h1": "Title", "h2": "Heading 1", "h3": "Heading 2"}.get(str(block.tag))
        _add_text(document.add_paragraph(style=style), block)


def _add_text(paragraph: Any, element: "HtmlElement") -> None:
    for text in element.xpath(".//text()"):
        holder = text.getparent().getparent() if text.is_tail else text.getparent()
        tags = {holder.tag, *(outer.tag for outer in holder.iterancestors())}
        run = paragraph.add_run(text)
        run.bold, run.italic = bool(tags & {"strong", "th"}) or None, "em" in tags or None
        run.font.name = "Consolas" if "code" in tags else None
