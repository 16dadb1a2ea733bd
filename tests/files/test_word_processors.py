"""Word's numbering, and HWP, HWPX, ODT, RTF and EPUB."""

import io
import zipfile

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hwpx import HwpxDocument

from question_answering.errors import Unreadable
from question_answering.files.readers import read_file
from tests.files.conftest import lines, saved

ROWS = ["| Coast: West; Port: Oban; Catch: 40", "| Coast: West; Port: Uig; Catch: 12"]


def numbered(levels, paragraphs, overrides=""):
    """Lists 90 and 91 share one rule."""
    file, w = docx.Document(), nsdecls("w")
    rules = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (style, text) in enumerate(levels)
    )
    numbering = file.part.numbering_part.element
    numbering.append(parse_xml(f'<w:abstractNum {w} w:abstractNumId="90">{rules}</w:abstractNum>'))
    for name, more in (("90", ""), ("91", overrides)):
        numbering.append(
            parse_xml(f'<w:num {w} w:numId="{name}"><w:abstractNumId w:val="90"/>{more}</w:num>')
        )
    for name, depth in paragraphs:
        listed = f'<w:numPr {w}><w:ilvl w:val="{depth}"/><w:numId w:val="{name}"/></w:numPr>'
        file.add_paragraph("Pay.")._p.get_or_add_pPr().append(parse_xml(listed))
    return [line.removesuffix("Pay.").strip() for line in lines(saved(file), "a.docx")]


@pytest.mark.parametrize(
    ("levels", "labels"),
    [
        ([("decimal", "%1."), ("decimal", "%1.%2")], "1. 1.1 1.2 2. 2.1"),
        ([("upperRoman", "%1."), ("lowerLetter", "(%2)")], "I. (a) (b) II. (a)"),
        ([("decimal", "제%1조"), ("decimalEnclosedCircle", "%2")], "제1조 ① ② 제2조 ①"),
        ([("ganada", "%1."), ("bullet", "o")], "가.   나. "),
    ],
)
def test_word_numbers_its_clauses(levels, labels):
    assert numbered(levels, [(90, depth) for depth in (0, 1, 1, 0, 1)]) == labels.split(" ")


def test_a_word_list_counts_on_unless_it_restarts():
    levels, order = [("decimal", "%1.")], [(90, 0), (0, 0), (91, 0), (91, 0)]
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    assert numbered(levels, order) == ["1.", "", "2.", "3."]
    assert numbered(levels, order, restart) == ["1.", "", "7.", "8."]


def test_word_styles_give_numbers_and_headings():
    file = docx.Document()
    file.styles.add_style("Part", 1).base_style = file.styles["Heading 2"]
    file.add_paragraph("Terms", "Part")
    file.add_paragraph("Pay.", "List Number")
    file.add_table(1, 1).cell(0, 0).add_paragraph("Sign.", "List Number")
    for text in ("Pets", "Total due 500"):
        file.add_paragraph().add_run(text).bold = True
    paragraph = file.add_paragraph("10")
    for piece in "-3":
        paragraph.add_run(piece).font.superscript = True
    assert lines(saved(file), "a.docx") == [
        "## Terms",
        "1. Pay.",
        "| 2. Sign.",
        "## Pets",
        "Total due 500",
        "10^-3",
    ]


def test_a_power_on_a_slide():
    file = pptx.Presentation()
    box = file.slides.add_slide(file.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9)
    box.text = "10"
    run = box.text_frame.paragraphs[0].add_run()
    run.text = "5"
    run.font._element.set("baseline", "30000")
    assert lines(saved(file), "a.pptx") == ["10^5"]


def hancom(kind):
    file = HwpxDocument.new()
    file.package.set_document_metadata(title="어획 보고", creator="김하늘")
    file.add_heading("목적", 1)
    paragraph = file.add_paragraph("회비는 ", inherit_style=False)
    paragraph.add_run("800")
    file.tracking.delete(paragraph, match="800")
    file.tracking.insert(paragraph, "900원이다.")
    file.notes.add_footnote("해마다 낸다.", paragraph)
    file.add_heading("규모", 2)
    file.add_paragraph("10", inherit_style=False).add_run(
        "5", char_pr_id_ref=file.styles.ensure_run(script="sup")
    )
    table = file.add_table(3, 3)
    for place, text in enumerate(["Coast", "Port", "Catch", "West", "Oban", "40", "", "Uig", "12"]):
        table.set_cell_text(*divmod(place, 3), text)
    table.merge_cells(1, 0, 2, 0)
    return file.to_bytes(format=kind)


@pytest.mark.parametrize("kind", ["hwp", "hwpx"])
def test_hancom_documents(tmp_path, kind):
    (path := tmp_path / f"a.{kind}").write_bytes(hancom(kind))
    document = read_file(path)
    expected = ["## 1. 목적", "회비는 900원이다.", "## 가. 규모", "10^5", *ROWS, "해마다 낸다."]
    assert document.parts[""].split("\n") == expected
    assert (document.title, document.authors) == ("어획 보고", ("김하늘",))


@pytest.mark.parametrize(("flag", "cause"), [(2, "encrypted"), (4, "for distribution")])
def test_a_protected_hwp_file_says_so(flag, cause):
    data = bytearray(hancom("hwp"))
    data[data.index(b"HWP Document File") + 36] |= flag
    with pytest.raises(Unreadable, match=cause):
        lines(bytes(data), "a.hwp")


def package(mimetype, members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in {"mimetype": f"application/{mimetype}", **members}.items():
            archive.writestr(name, content)
    return packed.getvalue()


def odt(**more):
    spaces = ("office", "text", "table", "style", "meta")
    names = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in spaces)

    def row(*texts, first=""):
        cells = "".join(f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in texts)
        return f"<table:table-row>{first}{cells}</table:table-row>"

    west = '<table:table-cell table:number-rows-spanned="2"><text:p>West</text:p></table:table-cell>'
    content = f"""<office:document-content {names}><office:automatic-styles>
    <style:style style:name="T1" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>
    <text:list-style style:name="L1"><text:list-level-style-number text:level="1"
    style:num-format="1" style:num-suffix="."/>
    </text:list-style></office:automatic-styles><office:body><office:text><text:h text:outline-level="1">어획</text:h>
    <text:list text:style-name="L1"><text:list-item><text:p>10<text:span text:style-name="T1">5</text:span> fish.</text:p>
    </text:list-item></text:list><table:table>{row("Coast", "Port", "Catch")}{row("Oban", "40", first=west)}
    {row("Uig", "12", first="<table:covered-table-cell/>")}</table:table>
    </office:text></office:body></office:document-content>"""
    meta = f"<office:meta {names}><meta:initial-creator>Ana Roig</meta:initial-creator></office:meta>"
    return package("vnd.oasis.opendocument.text", {"content.xml": content, "meta.xml": meta, **more})


def epub(power="<sup>5</sup>", **more):
    chapter = f"""<html xmlns="http://www.w3.org/1999/xhtml"><body><h1>어획</h1>
    <ol><li>10{power} fish.<sup><a href="#n">1</a></sup></li></ol><table><tr><th>Coast</th><th>Port</th><th>Catch</th></tr>
    <tr><td rowspan="2">West</td><td>Oban</td><td>40</td></tr><tr><td>Uig</td><td>12</td></tr></table></body></html>"""
    book = """<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">
    <metadata><dc:creator>Ana Roig</dc:creator><dc:date>2019-05-01</dc:date></metadata><manifest>
    <item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>
    <spine><itemref idref="a"/></spine></package>"""
    container = '<container><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>'
    members = {"META-INF/container.xml": container, "a.opf": book, "a.xhtml": chapter}
    return package("epub+zip", {**members, "a.css": ".up { vertical-align: super }", **more})


RTF = rb"""{\rtf1\ansi\ansicpg949{\info{\author Ana Roig}}\pard{\b \'be\'ee\'c8\'b9}\par
\pard 1. 10{\super\fs16 5} {\cf1\deleted\revauth1 old }{\v unseen }fish.\par
\trowd\cellx1000\cellx2000\cellx3000\intbl Coast\cell Port\cell Catch\cell\row
\trowd\clvmgf\cellx1000\cellx2000\cellx3000\intbl West\cell Oban\cell 40\cell\row
\trowd\clvmrg\cellx1000\cellx2000\cellx3000\intbl \cell Uig\cell 12\cell\row}"""


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.odt", odt()),
        ("a.rtf", RTF),
        ("a.doc", RTF),
        ("a.epub", epub()),
        ("b.epub", epub('<span class="up">5</span>')),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_headings_numbers_powers_and_merged_cells_in_other_formats(tmp_path, name, data):
    (path := tmp_path / name).write_bytes(data)
    document = read_file(path)
    assert document.parts[""].split("\n") == ["## 어획", "1. 10^5 fish.", *ROWS]
    assert (document.title, document.authors) == ("어획", ("Ana Roig",))
    assert document.year == ("2019" if name.endswith("epub") else "")


@pytest.mark.parametrize(
    "data",
    [
        odt(**{"META-INF/manifest.xml": "<encryption-data/>"}),
        epub(**{"META-INF/encryption.xml": '<CipherReference URI="a.xhtml"/>'}),
        package("hwp+zip", {"META-INF/manifest.xml": "<encryption-data/>"}),
    ],
    ids=["odt", "epub", "hwpx"],
)
def test_a_locked_package_is_not_called_damaged(data):
    with pytest.raises(Unreadable, match="encrypted"):
        lines(data, "a")
