"""These run the real Tesseract, with its English and Korean data."""

from pathlib import Path

import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.pdf_writer import write_pdf
from question_answering.errors import Stopped, Unreadable
from question_answering.files.index import Index
from question_answering.files.readers import describe, ocr, read_file
from tests.files.conftest import lines, saved

SAID = [
    "The deposit is 1,850 euros.",
    "Keys are returned within one week.",
    "No pets are allowed in the flat.",
]
FONT = ImageFont.load_default(34)


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(ocr, "LONGEST_SIDE", 1200)


def page(mode="L", paper="white"):
    picture = Image.new(mode, (1200, 600), paper)
    ImageDraw.Draw(picture).multiline_text((80, 60), "\n".join(SAID * 2), "black", FONT, spacing=40)
    return picture


def mixed(path):
    file = pypdfium2.PdfDocument(write_pdf([[(50, 50, "Herons fish.")]]))
    file.import_pages(pypdfium2.PdfDocument(saved(page(), "PDF")))
    file.save(path)
    return path


@pytest.mark.parametrize(
    "photo",
    [
        lambda: saved(page().rotate(2, Image.Resampling.BICUBIC, fillcolor="white"), "JPEG"),
        lambda: saved(page().rotate(180), "PNG"),
        lambda: saved(page("RGBA", (0, 0, 0, 0)), "PNG"),
    ],
    ids=["tilted", "upside-down", "transparent"],
)
def test_a_photo_is_read_and_said_to_be(tmp_path, photo):
    (path := tmp_path / "a.jpg").write_bytes(photo())
    document = read_file(path)
    assert " ".join(document.parts[""].split("\n")) == " ".join(SAID * 2)
    assert "read by OCR" in document.unread


def test_korean_keeps_its_spaces_and_the_english_beside_it():
    text = read_file(Path(__file__).parent / "samples/korean-notice.png").parts[""]
    assert (
        " ".join(text.split("\n"))
        == "다음 회의는 부산에서 열립니다. 참가비는 35,000원입니다. Please bring your own laptop."
    )


def test_a_scanned_table_keeps_its_headers(tmp_path):
    draw = ImageDraw.Draw(picture := Image.new("L", (1200, 400), "white"))
    for y, row in enumerate([("Boat", "Port", "Catch"), ("Tern", "Oban", "405"), ("Heron", "Wick", "129")]):
        for x, cell in enumerate(row):
            draw.rectangle((99 + 300 * x, 60 + 70 * y, 400 + 300 * x, 131 + 70 * y), outline="black", width=2)
            draw.text((120 + 300 * x, 75 + 70 * y), cell, "black", FONT)
    picture.save(path := tmp_path / "a.tif")
    assert (
        read_file(path).parts[""]
        == "| Boat: Tern; Port: Oban; Catch: 405\n| Boat: Heron; Port: Wick; Catch: 129"
    )


def test_a_scanned_page_is_read_once_tesseract_is_installed(folder, tmp_path, monkeypatch):
    index, progress = Index(tmp_path / "index"), []
    mixed(folder / "a.pdf")
    page().save(folder / "b.png")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        partly, unread = index.update([folder])
    assert partly.problem.startswith("a.pdf: p. 2 not read (scanned). Install Tesseract")
    assert unread.problem.startswith(
        "b.png was not read: it is a scan or a picture, which needs OCR. Install"
    )
    files = index.update([folder], on_progress=lambda name, fraction: progress.append(fraction))
    assert {(s.title, s.locator) for s in index.search("deposit", files, 5)} == {
        ("a.pdf", "p. 2"),
        ("b.png", ""),
    }
    assert sorted(set(progress)) == [0, 0.25, 0.5]
    assert index.update([folder], on_progress=pytest.fail) == files


def test_neither_an_upload_nor_the_web_nor_stop_waits_for_ocr(tmp_path, monkeypatch):
    def stop(done, count):
        if done:
            raise Stopped

    monkeypatch.setattr(ocr, "rows_in", lambda *given: pytest.fail("OCR was run"))
    for name in ("a.pdf", "a.png"):
        page().save(tmp_path / name)
        assert describe(tmp_path / name).parts == {}
        with pytest.raises(Unreadable, match=r"it is a (scan|picture)"):
            lines((tmp_path / name).read_bytes(), name)
    with pytest.raises(Stopped):
        read_file(mixed(tmp_path / "b.pdf"), on_page=stop)


def test_a_picture_without_text_says_so(tmp_path):
    Image.radial_gradient("L").save(path := tmp_path / "a.png")
    with pytest.raises(Unreadable, match="OCR found no text"):
        read_file(path)
