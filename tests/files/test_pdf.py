"""Raised numbers, forms, merged cells and headings."""

import pytest

from benchmarks.pdf_writer import write_pdf
from question_answering.files.index import Index
from tests.files.conftest import lines

PROSE = "The museum had a good year, and opened a second room."


def pdf(content, *fields):
    """One page, with y upwards. PDFium rebuilds the table of objects that this leaves out."""
    listed = " ".join(f"{5 + number} 0 R" for number in range(len(fields)))
    fonts = "/F << /Subtype /Type1 /BaseFont /Helvetica >> /B << /Subtype /Type1 /BaseFont /Helvetica-Bold >>"
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [{listed}] >> >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Annots [{listed}]"
        f" /Resources << /Font << {fonts} >> >> >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        *(f"<< /Type /Annot {field} >>" for field in fields),
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer << /Root 1 0 R >>\n%%EOF".encode("latin-1")


def text(x, y, words, size=11, font="F"):
    """What stands in braces is raised."""
    words = words.replace("{", f") Tj /F {size * 0.65} Tf {size * 0.4} Ts (")
    words = words.replace("}", f") Tj /F {size} Tf 0 Ts (")
    return f"BT /{font} {size} Tf {x} {y} Td ({words}) Tj ET\n"


@pytest.mark.parametrize(
    ("printed", "read"),
    [
        ("We had 48{1} helpers.", "We had 48 helpers."),
        ("It opened in 1962.{2} It grew.", "It opened in 1962. It grew."),
        ("We had 48{1,2}, or so.", "We had 48, or so."),
        ("We had 48{1\\)} helpers.", "We had 48 helpers."),
        ("We had 10{1} helpers.", "We had 10 helpers."),
        ("We hold 10{5}, or 10{-3} of all.", "We hold 10^5, or 10^-3 of all."),
        ("Its 40 m{2} hold 10{2} chairs.{2}", "Its 40 m^2 hold 10^2 chairs."),
        ("We had 48{7} helpers.", "We had 48^7 helpers."),
        ("We had 48\xb9 helpers.", "We had 48 helpers."),
    ],
)
def test_a_raised_number_is_a_note_or_a_power_and_never_a_digit(printed, read):
    page = text(50, 730, PROSE) + text(50, 700, printed)
    page += text(50, 80, "1 Counted in May.", 8) + text(50, 60, "{2}By a trust.")
    data = pdf(page).replace(b"/Helvetica >>", b"/Helvetica /Encoding /WinAnsiEncoding >>")
    found = lines(data, "a.pdf")
    assert read in " ".join(found)
    assert found[-2:] == ["1 Counted in May.", "2 By a trust."]


def test_a_filled_form_gives_its_answers_beside_their_labels():
    def field(x, y, width, details):
        return f"/Subtype /Widget /Rect [{x} {y - 4} {x + width} {y + 12}] {details}"

    page = text(50, 700, "Amount:") + text(50, 670, "Town:") + text(70, 640, "Urgent") + text(70, 610, "Paid")
    page += text(50, 580, "Purpose") + text(50, 500, "Signed:")
    ticks = "/FT /Btn /AP << /N << /Yes 4 0 R >> >>"
    data = pdf(
        page,
        field(150, 700, 99, "/FT /Tx /T (f1) /V (1850 euros)"),
        field(150, 670, 99, "/FT /Ch /Ff 131072 /T (f2) /Opt [[(1) (Oban)] [(2) (Wick)]] /V (2)"),
        field(50, 640, 14, f"{ticks} /T (f3) /V /Yes /AS /Yes"),
        field(50, 610, 14, f"{ticks} /T (f4) /V /Off /AS /Off"),
        field(50, 562, 200, "/FT /Tx /T (f5) /V <FEFFCC45C0C1>"),
        field(300, 400, 99, "/FT /Tx /T (f6) /TU (Phone) /V (555)"),
        field(300, 300, 99, "/FT /Tx /T (f7) /F 2 /V (unseen)"),
        "/Subtype /FreeText /Rect [150 496 250 512] /Contents (Ana Roig)",
    )
    assert lines(data, "a.pdf") == [
        *("Amount: 1850 euros", "Town: Wick", "[x] Urgent", "[ ] Paid", "Purpose", "Signed: Ana Roig"),
        *("| Purpose: 책상", "| Phone: 555"),
    ]


def test_a_flattened_form_keeps_its_answers_with_their_labels():
    page = text(50, 700, "Amount:") + text(50, 670, "Town:") + text(50, 640, "Thank you.")
    page += text(150, 700, "1850") + text(150, 670, "Wick")
    assert lines(pdf(page), "a.pdf") == ["Amount: 1850", "Town: Wick", "Thank you."]


@pytest.mark.parametrize("thin_bars", [False, True])
def test_merged_cells_belong_to_every_row_and_column_that_they_span(thin_bars):
    cells = [
        (55, 675, "Coast"),
        (155, 675, "Port"),
        (330, 685, "Catch"),
        (255, 665, "May"),
        (355, 665, "June"),
    ]
    cells += [(55, 635, "West"), (155, 645, "Oban"), (255, 645, "40"), (355, 645, "12"), (155, 625, "Uig")]
    cells += [(320, 625, "shut"), (55, 605, "East"), (155, 605, "Wick"), (355, 605, "9")]
    rules = [
        (x, y, 450 - x, 0) for x, y in [(50, 700), (250, 680), (50, 660), (150, 640), (50, 620), (50, 600)]
    ]
    rules += [(x, 600, 0, 100) for x in (50, 150, 250, 450)] + [(350, 640, 0, 40), (350, 600, 0, 20)]
    page = "".join(text(*cell) for cell in cells)
    for x, y, w, h in rules:
        page += f"{x} {y} {w or 0.5} {h or 0.5} re f\n" if thin_bars else f"{x} {y} m {x + w} {y + h} l S\n"
    assert lines(pdf(page), "a.pdf") == [
        "| Coast: West; Port: Oban; Catch May: 40; Catch June: 12",
        "| Coast: West; Port: Uig; Catch May: shut; Catch June: shut",
        "| Coast: East; Port: Wick; Catch June: 9",
    ]


def test_a_name_beside_several_rows_reaches_them_but_not_a_total():
    rows = [
        ("Coast", "Port", "Catch"),
        ("West", "Oban", "40"),
        ("", "Uig", "12"),
        ("East", "Wick", "0"),
        ("", "3", "52"),
    ]
    page = [
        (50 + 130 * x, 100 + 15 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell
    ]
    assert lines(write_pdf([page]), "a.pdf")[1:] == [
        "| Coast: West; Port: Uig; Catch: 12",
        "| Coast: East; Port: Wick; Catch: 0",
        "| Port: 3; Catch: 52",
    ]


def test_numbered_clauses_are_not_a_table_and_a_bold_line_is_a_heading():
    clauses = ["The firm cleans the offices on weekdays.", "Windows are cleaned twice a year."]
    page = text(50, 715, "Scope of work", font="B")
    for number, clause in enumerate(clauses, 1):
        page += text(50, 715 - 15 * number, f"1.{number}") + text(90, 715 - 15 * number, clause)
    page += text(50, 650, "Total due 500", font="B")
    assert lines(pdf(page), "a.pdf") == [
        "## Scope of work",
        f"1.1 {clauses[0]}",
        f"1.2 {clauses[1]}",
        "Total due 500",
    ]


def test_a_paper_is_known_by_its_title_authors_and_year(folder, tmp_path):
    page = text(50, 730, "Tides of the North Sea", 18) + text(50, 700, "Ana Roig{1}, Li Wei{2} and Jo Neil")
    page += text(50, 670, "Abstract") + text(50, 650, PROSE) + text(50, 600, "Copyright 2019")
    (folder / "1903.pdf").write_bytes(pdf(page))
    (file,) = Index(tmp_path / "index").update([folder])
    assert (file.title, file.year) == ("Tides of the North Sea", "2019")
    assert file.authors == ("Ana Roig", "Li Wei", "Jo Neil")
