"""The text of a MediaWiki article, from its API, its web page or a ZIM file."""

from lxml.html import HtmlElement

from question_answering.files.readers.captions import with_captions
from question_answering.files.readers.formulas import write_out_formulas
from question_answering.files.readers.markup import lines_of, parse

_FURNITURE = {
    *("reference", "mw-ref", "references", "reflist", "refbegin", "mw-references-wrap", "mw-editsection"),
    *("navbox", "vertical-navbox", "navbar", "sidebar", "toc", "catlinks", "printfooter", "mw-jump-link"),
    *("hatnote", "dablink", "noprint", "metadata", "ambox", "sistersitebox", "shortdescription", "sortkey"),
    *("mw-cite-backlink", "mw-ext-cite-error", "mw-empty-elt", "geo-nondefault", "geo-multi-punct"),
}
_APPENDICES = {
    *("references", "external links", "see also", "further reading", "bibliography", "footnotes"),
    *(
        "각주",
        "외부 링크",
        "같이 보기",
        "참고 문헌",
        "脚注",
        "外部リンク",
        "関連項目",
        "einzelnachweise",
        "weblinks",
    ),
}


def article_text(html: str) -> str:
    return article_text_of(parse(html))


def article_text_of(tree: HtmlElement) -> str:
    body = next(iter(tree.xpath("//*[@id='mw-content-text']") or tree.xpath("//body")), tree)
    write_out_formulas(body)
    for element in body.xpath(".//*[@class or @style]|.//h1"):
        hidden = "display:none" in element.get("style", "").replace(" ", "")
        if hidden or element.tag == "h1" or not _FURNITURE.isdisjoint(element.get("class", "").split()):
            element.drop_tree()
    for mark in body.xpath(".//a[contains(@href,'#cite_note')]"):  # older copies give them no class
        mark.drop_tree()
    lines: list[str] = []
    in_appendix = False
    for line in lines_of(body):
        if line.startswith("## "):
            in_appendix = line[3:].lower() in _APPENDICES
        if not in_appendix and line != "|" and not line.startswith("This article is issued from"):
            lines.append(line)
    while lines and lines[-1].startswith("## "):
        lines.pop()
    return with_captions("\n".join(lines))
