import io
import textwrap
import unicodedata
import zipfile
from itertools import chain

import docx
import openpyxl
import pptx
import pypdfium2
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from benchmarks.pdf_writer import write_pdf
from question_answering.errors import Unreadable
from question_answering.files import readers
from question_answering.files.readers import describe, read_bytes, read_file
from question_answering.files.readers.wiki import article_text
from tests.files.conftest import asking_in, lines, saved

STORY = (
    "Chip sales rose 12% to $48 billion in the second quarter, the trade group said on Monday, as makers of "
    "servers stocked up on memory ahead of the autumn."
)
MORE = "Analysts expect prices to ease next year, when three new factories in Asia begin to ship in volume."


def column(text, x, top=100):
    return [(x, top + 11 * number, line) for number, line in enumerate(textwrap.wrap(text, 40))]


def cells(y, *texts):
    return [(50 + 130 * number, y, text) for number, text in enumerate(texts) if text]


@pytest.mark.parametrize("across", [False, True])
def test_two_columns_become_whole_sentences(across):
    page = column(f"{STORY} {STORY}", 40) + column(f"{MORE} {MORE} {MORE}", 320)
    if across:
        page.sort(key=lambda line: line[1])
    text = " ".join(lines(write_pdf([page]), "a.pdf"))
    assert text == " ".join([STORY] * 2 + [MORE] * 3)


def test_a_hyphen_at_a_line_end_stays_only_in_a_compound():
    rows = [
        "The well-known method gives a rather irregu-",
        "lar result, as is the case for other well-",
        "known ones.",
    ]
    page = [(40, 100 + 11 * number, text) for number, text in enumerate(rows)]
    assert lines(write_pdf([page]), "a.pdf") == [
        "The well-known method gives a rather irregular result, as is the case for other well-known ones."
    ]


def test_a_pdf_table_keeps_its_header_over_pages_and_wrapped_cells():
    first = cells(100, "City", "Mayor", "People") + cells(120, "Porto", "Rui Costa", "231,800")
    first += [(50, 140, "Vila Nova"), (50, 150, "de Gaia"), *cells(140, "", "Ana Roig", "303,800")]
    second = cells(50, "Braga", "", "193,300") + cells(70, "Faro", "Eva Luz", "67,600")
    sources = read_bytes(write_pdf([first, second]), name="download", url="https://example.com/7")
    assert [source.locator for source in sources] == ["p. 1", "p. 2"]
    assert sources[0].text.endswith("| City: Vila Nova de Gaia; Mayor: Ana Roig; People: 303,800")
    assert sources[1].text.startswith("| City: Braga; People: 193,300\n")


def test_a_row_of_units_belongs_to_the_header():
    page = cells(100, "Boat", "Mass", "Load") + cells(115, "-", "kg", "%") + cells(130, "Tern", "40", "12")
    assert lines(write_pdf([page]), "a.pdf") == ["| Boat: Tern; Mass (kg): 40; Load (%): 12"]


def captioned(kind):
    grid = [["Boat", "May", "June"], ["Tern", "40", "12"], ["Skua", "35", "9"]]
    table = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in grid)
    if kind == "docx":
        file = docx.Document()
        file.add_paragraph(STORY)
        file.add_paragraph("Catch in tonnes", "Caption")
        for cell, text in zip(file.add_table(3, 3)._cells, chain(*grid), strict=True):
            cell.text = text
        file.add_paragraph(MORE)
        return saved(file), "a.docx"
    if kind.startswith("pdf"):
        page = [cell for number, row in enumerate(grid) for cell in cells(220 + 15 * number, *row)]
        caption = [(50, 195 if kind == "pdf" else 280, "Table 1. Catch in tonnes")]
        middle = caption + page if kind == "pdf" else page + caption
        return write_pdf([column(STORY, 40) + middle + column(MORE, 40, 330)]), "a.pdf"
    table = {
        "html": f"<table><caption>Catch in tonnes</caption>{table}</table>",
        "figure": f"<figure><table>{table}</table><figcaption>Catch in tonnes</figcaption></figure>",
    }[kind]
    return (
        f"<html><body><article><p>{STORY}</p>{table}<p>{MORE}</p></article></body></html>".encode(),
        "a.html",
    )


@pytest.mark.parametrize("kind", ["pdf", "pdf-below", "html", "figure", "docx"])
def test_a_caption_reaches_its_rows_and_not_the_prose(kind):
    data, name = captioned(kind)
    found = lines(data, name)
    number = "Table 1, " * kind.startswith("pdf")
    assert [line for line in found if line.startswith("| ")] == [
        f"| {number}Catch in tonnes; Boat: Tern; May: 40; June: 12",
        f"| {number}Catch in tonnes; Boat: Skua; May: 35; June: 9",
    ]
    assert {"Catch in tonnes", "Table 1. Catch in tonnes"} & set(found)
    assert found[-1] == MORE
    assert not any(line.startswith(("## ", "|+")) for line in found)


@pytest.mark.parametrize(
    ("parts", "labels"),
    [
        (["Table 1: Catch. In tonnes.", "", "<표 2> 가격", ""], ["Table 1, Catch; ", "표 2, 가격; "]),
        (["", "Table 1 Catch", "", "Table 2 - Price"], ["Table 1, Catch; ", "Table 2, Price; "]),
        (["Table 1 shows the catch.", ""], [""]),
    ],
)
def test_each_table_gets_its_own_caption(parts, labels):
    text = "\n\n".join(part or "|Boat|Port|\n|-|-|\n|Tern|Oban|" for part in parts)
    rows = [line for line in lines(text.encode(), "a.md") if line.startswith("| ")]
    assert rows == [f"| {label}Boat: Tern; Port: Oban" for label in labels]


def test_running_heads_and_page_numbers_are_dropped():
    pages = [[(40, 30, "Annual Review"), *column(STORY, 40), (300, 760, str(n))] for n in (1, 2, 3)]
    assert read_bytes(write_pdf(pages), name="a.pdf", url="")[2].text == STORY


def test_describe_gives_what_the_first_page_says(tmp_path):
    page = [
        (40, 50, "Tides of the North Sea", 18),
        *column(STORY, 40),
        (40, 700, "Copyright 2019. doi:10.1234/tide.5."),
    ]
    (path := tmp_path / "a.pdf").write_bytes(
        write_pdf([page], Author="Ana Roig; Li Wei", Title="draft3.docx")
    )
    about = describe(path)
    assert (about.title, about.authors) == ("Tides of the North Sea", ("Ana Roig", "Li Wei"))
    assert (about.year, about.doi) == ("2019", "10.1234/tide.5")


def test_word_headings_tables_and_tracked_changes():
    file = docx.Document()
    file.add_heading("Terms")
    paragraph = file.add_paragraph("Rent is ")._p
    paragraph.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>800</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>900</w:t></w:r></w:ins>"))
    table = file.add_table(3, 2)
    for (row, place), text in {
        (0, 0): "Floor",
        (0, 1): "Room",
        (1, 0): "Top",
        (1, 1): "A",
        (2, 1): "B",
    }.items():
        table.cell(row, place).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    assert lines(saved(file), "a.docx") == [
        "## Terms",
        "Rent is 900",
        "| Floor: Top; Room: A",
        "| Floor: Top; Room: B",
    ]


def test_slides_have_their_numbers_groups_and_notes():
    file = pptx.Presentation()
    file.slides.add_slide(file.slide_layouts[6])
    slide = file.slides.add_slide(file.slide_layouts[6])
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Costs fell."
    slide.notes_slide.notes_text_frame.text = "Mention the strike."
    (source,) = read_bytes(saved(file), name="a.pptx", url="")
    assert (source.locator, source.text) == ("slide 2", "Costs fell.\nMention the strike.")


def test_a_sheet_with_a_title_merged_cells_and_percentages():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Sales"
    for row in (["Report"], [], ["Region", "City", "Share"], ["North", "Oslo", 0.25], [None, "Bodo", 3]):
        sheet.append(row)
    sheet.merge_cells("A1:C1")
    sheet.merge_cells("A4:A5")
    sheet["C4"].number_format = "0%"
    (source,) = read_bytes(saved(book), name="a.xlsx", url="")
    assert source.locator == "sheet Sales"
    assert (
        source.text
        == "Report\n| Region: North; City: Oslo; Share: 25%\n| Region: North; City: Bodo; Share: 3"
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("회의는 서울에서 열립니다.", name) for name in ("utf-8-sig", "utf-16", "cp949")),
        ("이름,나이,도시", "cp949"),
        ("x,$5 y,€6", "utf-8"),
        ("2^3^4 좋아요^^1", "utf-8"),
        ("ID3,MZ세대 조사", "utf-8"),
        ("price £5 at 20°C", "cp1252"),
        ("a,b 1,2", "utf-16-le"),
        ("x,$5 y,€6", "cp1252"),
        ("똠얌꿍 뷁 가격은?", "cp949"),
        ("会議は東京で開かれます。", "cp932"),
        ("The café’s “special” costs €5 in Zürich.", "cp1252"),
        ("Die Größe der Tür beträgt zwei Meter.", "cp1252"),
        ("It is the mayor’s plan.", "cp1252"),
    ],
)
def test_text_in_the_encodings_that_people_save(text, encoding):
    assert lines(f"{text}\r\n".encode(encoding), "a.txt") == [text]


@pytest.mark.parametrize(
    ("text", "encoding", "language", "system"),
    [
        ("id,sex,age " + "1,남,56 2,여,27 " * 90 + "end", "cp949", "ko", "en_US.UTF-8"),
        ("id,sex,age " + "1,남,56 2,여,27 " * 90 + "end", "cp949", "en", "ko_KR.UTF-8"),
        ("id,name,score " + "1,abc,3 " * 300 + "2,김철수,5", "cp949", "ko", "C"),
        ("Nr,Größe,Note " + "1,161,2 " * 300 + "end", "cp1252", "en", "C"),
        ("The café’s “special” costs €5 in Zürich.", "cp1252", "ko", "C"),
        ("图书馆星期一不开门，请在星期二还书。", "gb18030", "en", "zh_CN.UTF-8"),
        ("Библиотека закрыта в понедельник.", "cp1251", "en", "ru_RU.UTF-8"),
    ],
    ids=range(7),
)
def test_the_users_language_decides_an_encoding_and_the_guess_is_named(
    tmp_path, monkeypatch, text, encoding, language, system
):
    monkeypatch.setenv("LC_ALL", system)
    (path := tmp_path / "a.txt").write_bytes(text.encode(encoding))
    with asking_in(language):
        document = read_file(path)
    assert document.parts[""] == text
    assert f"read as {encoding.upper()}" in document.unread


def test_headings_and_numbers_of_plain_formats():
    text = f"Lease\n=====\n\n2. Rent\n\n{MORE}\n\nPETS\n{MORE}\n\n1. Milk\n2. Eggs"
    assert lines(text.encode(), "a.txt") == [
        "## Lease",
        "## 2. Rent",
        MORE,
        "## PETS",
        MORE,
        "1. Milk",
        "2. Eggs",
    ]
    assert lines(b"3. Pay.\n\n4. Leave.", "a.md") == ["3. Pay.", "4. Leave."]
    assert lines(b"<ol type=a><li>Pay.<li>Leave.</ol>", "a.html", url="") == ["a. Pay.", "b. Leave."]


@pytest.mark.parametrize("url", ["", "https://example.com/a"])
def test_a_linked_note_mark_is_not_a_digit(url):
    said = "We had 48<sup><a href='#n1'>1</a></sup> helpers and 10<sup><i>5</i></sup> visits."
    html = f"<html><body><article><p>{STORY}</p><p>{MORE} {said}</p></article></body></html>"
    assert lines(html.encode(), "a.html", url=url)[-1].endswith("We had 48 helpers and 10^5 visits.")


def test_decomposed_hangul_and_wrapped_lines_are_put_together():
    text = f"{textwrap.fill(STORY, 70)}\n\n{unicodedata.normalize('NFD', '서울')}"
    assert lines(text.encode(), "a.txt") == [STORY, "서울"]


def test_markdown_loses_its_marks_but_not_its_text():
    text = "# Plan\nUse a **List<String>**\nfrom [here](http://a.example).\n\n|Step|Who|\n|-|-|\n|Test|Ana|"
    assert lines(text.encode(), "a.md") == [
        "## Plan",
        "Use a List<String> from here.",
        "| Step: Test; Who: Ana",
    ]


def test_a_wiki_article_keeps_its_facts_and_loses_its_furniture():
    html = """<div class="hatnote">For other uses, see Porto.</div>
    <table class="infobox"><tr><th colspan=2>Population</th></tr>
    <tr><th>• Total</th><td>231,800</td></tr></table>
    <p>It covers 4×10<sup>7</sup> m.<sup class="reference">[1]</sup> <span class="mwe-math-element">
    <math><mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mn>2</mn></mfrac></math></span> and
    <span class="mwe-math-element"><img alt="{\\displaystyle \\frac{\\alpha}{x^{2}}}"></span></p>
    <h2>Climate<span class="mw-editsection">[edit]</span></h2>
    <table><tr><th rowspan=2>Year</th><th colspan=2>Rain</th></tr><tr><th>May</th><th>June</th></tr>
    <tr><td rowspan=2>2020</td><td>9</td><td>4</td></tr><tr><td colspan=2>dry</td></tr></table>
    <h2>References</h2><ul><li>A book</li></ul>"""
    assert article_text(html).split("\n") == [
        "| Population Total: 231,800",
        "It covers 4×10^7 m. (a + b)/2 and α/(x^2)",
        "## Climate",
        "| Year: 2020; Rain May: 9; Rain June: 4",
        "| Year: 2020; Rain May: dry; Rain June: dry",
    ]


def test_a_paywalled_page_gives_its_opening_and_nothing_else():
    html = f"""<html><head><title>Chips</title>
    <meta property="article:published_time" content="2025-03-04"></head>
    <body><div class="cookie-banner">We use cookies with 412 partners. Accept all</div>
    <article><h1>Chips</h1><p>{STORY}</p><p>{MORE}</p>
    <div><h2>Just $1 for 4 weeks</h2><p>Subscribe to continue reading.</p></div>
    <p>Oil falls 9% in a week of heavy trading on every major exchange.</p></article></body></html>"""
    (source,) = read_bytes(html.encode(), name="chips", url="https://example.com/chips")
    assert (source.extent, source.published) == ("opening", "2025-03-04")
    assert source.text.removeprefix("## Chips\n") == f"{STORY}\n{MORE}"


def test_a_short_article_is_read_despite_banners():
    html = f"""<html><body><noscript>Please enable JavaScript.</noscript>
    <a>Sign in to read your saved stories</a>
    <div id="consent">We use cookies. Accept all</div><div><p>{STORY}</p><p>{MORE}</p></div></body></html>"""
    (source,) = read_bytes(html.encode(), name="chips", url="https://example.com/chips")
    assert STORY in source.text
    assert source.extent == "full"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<div id="root"></div><script src="app.js"></script>', "needs JavaScript"),
        ("<noscript>You need to enable JavaScript to run this app.</noscript>", "needs JavaScript"),
        ("<h1>Just a moment...</h1><p>Enable JavaScript and cookies to continue</p>", "challenge"),
        ("<h1>Before you continue</h1><p>We use cookies.</p><button>Accept all</button>", "consent"),
        ('<form>Email <input name="a"> Password <input type="password"></form>', "login"),
        ("<p>로그인이 필요한 서비스입니다.</p>", "login"),
    ],
)
def test_walls_are_refused_with_their_cause(body, cause):
    with pytest.raises(Unreadable, match=cause):
        lines(f"<html><body>{body}</body></html>".encode(), "page", content_type="text/html; charset=utf-8")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b" \n", "empty"),
        ("a.txt", b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xc8", "not text"),
        ("a.pdf", write_pdf([column(STORY, 40)])[:90], "damaged"),
        ("a.pdf", b"<html>Not found</html>", "not really in PDF"),
        ("a.docx", saved(docx.Document())[:900], "damaged"),
        ("a.docx", saved(docx.Document()), "no text"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.hwp", b"\xd0\xcf\x11\xe0", "damaged"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "format.*Save it as PDF"),
        ("a.rtf", b"Not found", "not really in RTF"),
        ("a.png", b"\x89PNG\r\n", "a picture"),
        ("a.csv", b'a,b\n1,"open\n2,x\n', "never closed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_with_their_cause(name, data, cause):
    with pytest.raises(Unreadable, match=f"{name} was not read: .*{cause}"):
        lines(data, name)


def test_size_limits(tmp_path, monkeypatch):
    (path := tmp_path / "big.txt").write_bytes(b"a" * (2**20 + 1))
    with pytest.raises(Unreadable, match="limit is 1 MB") as refusal:
        read_file(path, max_mb=1)
    assert str(tmp_path) not in str(refusal.value)
    monkeypatch.setattr(readers, "MAX_UNPACKED_MB", 1)
    with zipfile.ZipFile(packed := tmp_path / "big.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(path, "word/document.xml")
    with pytest.raises(Unreadable, match="unpacks to more than 1 MB"):
        read_file(packed)


@pytest.mark.parametrize(
    ("top", "row"),
    [
        (
            [["Stock list", "", ""], ["City", "Units", "Price"]],
            "| Stock list; City: Busan; Units: 12; Price: 9.5",
        ),
        ([["", "Sales", ""], ["City", "2023", "2024"]], "| City: Busan; Sales 2023: 12; Sales 2024: 9.5"),
        ([["City", "Tea", "Tea"], ["City", "in", "out"]], "| City: Busan; Tea in: 12; Tea out: 9.5"),
    ],
)
def test_a_word_table_with_a_title_or_two_header_rows(top, row):
    file = docx.Document()
    table = file.add_table(0, 3)
    for texts in [*top, ["Busan", "12", "9.5"]]:
        for cell, text in zip(table.add_row().cells, texts, strict=True):
            cell.text = text
    assert lines(saved(file), "a.docx")[-1] == row


def test_too_many_pages_are_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("question_answering.files.readers.pdf.MAX_PAGES", 2)
    (path := tmp_path / "a.pdf").write_bytes(write_pdf([[(50, 50, "Herons fish.")]] * 3))
    with pytest.raises(Unreadable, match="3 pages, and the limit is 2"):
        read_file(path, on_page=pytest.fail)


def test_a_page_that_is_shown_turned_reads_the_same():
    upright = write_pdf([[(110, 100, "fish at dawn."), (72, 100, "Herons"), *column(STORY, 72, 140)]])
    file = pypdfium2.PdfDocument(upright)
    file[0].set_rotation(90)
    assert lines(saved(file), "a.pdf") == lines(upright, "a.pdf")


def test_strict_open_xml_is_not_called_damaged():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("_rels/.rels", '<Relationship Type="http://purl.oclc.org/ooxml/officeDocument"/>')
        archive.writestr("word/document.xml", "")
    with pytest.raises(Unreadable, match="Strict Open XML"):
        lines(packed.getvalue(), "a.docx")


def test_a_page_with_too_many_tags_is_refused():
    with pytest.raises(Unreadable, match="more than 500,000 HTML tags"):
        lines(b"<p>a b</p>" * 250_001, "a.html")
