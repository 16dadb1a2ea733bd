"""An answer's Markdown as HTML in which text from models and pages stays text.

Paragraphs, lists, tables, headings, code, plain bold or italics and [n] marks keep their meaning.
Images, HTML, formulas, strike-through and underscores have none, so they are shown as written.
A table can be downloaded, and is drawn if a chart's mark follows it.
"""

import csv
import io
import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from question_answering.events import Citation
from question_answering.markup.charts import KINDS, chart_html

_CHART = re.compile(rf"<!-- chart: ({'|'.join(KINDS)}) -->")
_MARK = re.compile(r"\[(\d{1,4})\]")
_LINK = re.compile(r"(?<!!)\[((?:\\.|[^\[\]\\\n]){1,400})\]\(<?((?:[^\s()<>]|\([^\s()]*\)){1,2000})>?\)")
# Stars that touch a digit or a Latin letter on the outside are arithmetic or code. Korean particles may.
_STARS = re.compile(r"(?<![\w*)\]])(\*\*?)(?![\s*.])([^*\n]{1,400})(?<![\s/])\1(?![*0-9A-Za-z(])")


def answer_html(markdown: str, sources: Sequence[Citation], cite: Callable[[int], str]) -> str:
    """`cite` gives the HTML for a source's mark. A link works only if it leads to one of the sources."""
    env = {
        "numbers": {source["n"] for source in sources},
        "urls": {source["url"] for source in sources if is_web_address(source["url"])},
        "cite": cite,
    }
    return _MARKDOWN.render(markdown, env)


def chart_mark(kind: str) -> str:
    """Put after a table, it has the table drawn. Other Markdown readers hide it, as a comment."""
    return f"<!-- chart: {kind} -->"


def is_web_address(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def link_html(url: str, inner_html: str) -> str:
    if not is_web_address(url):
        return inner_html
    return f'<a href="{escape(url)}" target="_blank" rel="noopener noreferrer">{inner_html}</a>'


def _bracket(state: StateInline, silent: bool) -> bool:
    if (mark := _MARK.match(state.src, state.pos, state.posMax)) and int(mark[1]) in state.env["numbers"]:
        return _put(state, mark, state.env["cite"](int(mark[1])))
    if (link := _LINK.match(state.src, state.pos, state.posMax)) and link[2] in state.env["urls"]:
        return _put(state, link, link_html(link[2], escape(re.sub(r"\\(\W|_)", r"\1", link[1]))))
    return False


def _stars(state: StateInline, silent: bool) -> bool:
    if not (match := _STARS.match(state.src, state.pos, state.posMax)):
        return False
    tag = "strong" if match[1] == "**" else "em"
    return _put(state, match, f"<{tag}>{state.md.renderInline(match[2], state.env)}</{tag}>")


def _put(state: StateInline, match: re.Match[str], html: str) -> bool:
    state.push("html_inline", "", 0).content = html
    state.pos = match.end()
    return True


def _heading(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """An answer's headings rank below those of the page around it."""
    token = tokens[index]
    return f"<{'/' if token.nesting < 0 else ''}h{min(int(token.tag[1]) + 2, 6)}>"


def _tables(state: StateCore) -> None:
    rows: list[list[str]] = []
    tokens = state.tokens
    for at, token in enumerate(tokens):
        if token.type == "tr_open":
            rows.append([])
        elif token.type in ("th_open", "td_open"):
            rows[-1].append(re.sub(r"\\([\\*`])|\*\*| ?\[\d{1,4}\]", r"\1", tokens[at + 1].content))
        elif token.type == "table_close":
            after = tokens[at + 1 : at + 4]
            token.meta["extras"] = _download(rows)
            if (
                after[2:]
                and after[0].type == "paragraph_open"
                and (mark := _CHART.fullmatch(after[1].content))
            ):
                token.meta["extras"] += chart_html(mark[1], rows[0], rows[1:])
                after[0].hidden, after[1].content, after[2].hidden = True, "", True
            rows = []


def _download(rows: list[list[str]]) -> str:
    """The page's sanitiser drops a `data:` address, so its script puts it back from `data-href`."""
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    url = f"data:text/csv;base64,{b64encode(text.getvalue().encode('utf-8-sig', 'replace')).decode()}"
    style = "cursor:pointer;text-decoration:underline"
    link = f'<a download="table.csv" href="{url}" data-href="{url}" tabindex="0" style="{style}">↓ CSV</a>'
    return f'<p class="qa-download" style="font-size:.85rem">{link}</p>'


def _inert(cell: str) -> str:
    """A spreadsheet program runs a cell that starts like a formula, and some start a new cell at a semicolon."""
    if re.fullmatch(r"[-+][$€£₩¥]?[\d.,:]+%?", cell):
        return cell
    return re.sub(r"(^|[;\t])(?=[\s\"]*[-+=@＝＋－＠])", r"\1'", cell)


def _table_end(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return f"</table>{tokens[index].meta['extras']}\n"


_MARKDOWN = MarkdownIt("zero", {"breaks": True})
_MARKDOWN.enable(["list", "table", "heading", "fence", "hr", "backticks", "escape", "newline"])
_MARKDOWN.inline.ruler.push("bracket", _bracket)
_MARKDOWN.inline.ruler.push("stars", _stars)
_MARKDOWN.add_render_rule("heading_open", _heading)
_MARKDOWN.add_render_rule("heading_close", _heading)
_MARKDOWN.core.ruler.before("inline", "tables", _tables)
_MARKDOWN.add_render_rule("table_close", _table_end)
