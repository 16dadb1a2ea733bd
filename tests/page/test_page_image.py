import io

import pytest
from PIL import Image, ImageDraw

from question_answering.errors import Unreadable
from question_answering.files.page_image import page_image
from tests.page.script import pdf

LINES = ("The tenant pays a de-", "posit of 900 euros.")


def ink(image, outside_marks=False):
    """How many dark pixels the picture has."""
    picture = Image.open(io.BytesIO(image.jpeg)).convert("L")
    width, height = picture.size
    for left, top, across, down in image.marks * outside_marks:
        box = (left * width - 3, top * height - 3, (left + across) * width + 3, (top + down) * height + 3)
        ImageDraw.Draw(picture).rectangle(box, fill=255)
    return sum(picture.histogram()[:128])


@pytest.mark.parametrize("page", ["", "/Rotate 90", "/CropBox [40 400 500 780] /Rotate 270"])
def test_the_marks_cover_the_passage_however_the_page_is_turned_or_cropped(tmp_path, page):
    (tmp_path / "lease.pdf").write_bytes(pdf(["Contents"], LINES, extra=page))
    whole = page_image(tmp_path / "lease.pdf", 2, "The tenant pays a deposit of 900 euros")
    assert len(whole.marks) == 2 and ink(whole, outside_marks=True) < ink(whole) / 100
    part = page_image(tmp_path / "lease.pdf", 2, "The tenant pays")
    assert ink(part) / 3 < ink(part, outside_marks=True) < ink(part) * 0.8


@pytest.mark.parametrize(
    ("quote", "marked"),
    [
        ("The tenant pays [2] | deposit of 900", True),
        ("The tenant may keep a cat and two dogs.", False),
        ("", False),
        ("| Party to the contract: The tenant; Obligation under the contract: pays a deposit", True),
    ],
)
def test_a_passage_in_pieces_is_marked_and_one_that_is_not_there_is_not(tmp_path, quote, marked):
    (tmp_path / "lease.pdf").write_bytes(pdf(LINES))
    assert bool(page_image(tmp_path / "lease.pdf", 1, quote).marks) == marked


@pytest.mark.parametrize(("content", "cause"), [(pdf(LINES), "no page 2"), (b"%PDF-1.4", "damaged")])
def test_a_page_that_cannot_be_shown_says_why(tmp_path, content, cause):
    (tmp_path / "lease.pdf").write_bytes(content)
    with pytest.raises(Unreadable, match=cause):
        page_image(tmp_path / "lease.pdf", 2, "deposit")
