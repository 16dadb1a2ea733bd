"""The words in a picture and their places, read by Tesseract, a program that the user installs."""

import io
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from itertools import groupby
from statistics import fmean, median
from typing import TYPE_CHECKING, NamedTuple

from question_answering.errors import Unreadable
from question_answering.files.readers.pdf_layout import HYPHEN, Box, Row, rows_of

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 3300  # pixels: a page at about 300 dpi
MISSING = "it is a scan or a picture, which needs OCR. Install Tesseract with its English and Korean data"
_POINTS = 842  # the height of an A4 page
_SURE_OF_TURN = 2
_SECONDS = 120
_NOISE, _DOUBTFUL, _SURE = 45, 60, 85  # of Tesseract's 100


class _Word(NamedTuple):
    box: Box
    confidence: float
    line: tuple[str, ...]
    glued: bool  # to the word before: Korean comes a syllable or two at a time


def _program() -> str | None:
    installed = os.path.expandvars(r"%ProgramFiles%\Tesseract-OCR\tesseract.exe")  # and not put on PATH
    return shutil.which("tesseract") or (shutil.which(installed) if os.name == "nt" else None)


def _run(*arguments: str, picture: bytes = b"") -> str:
    """Through pipes, so that no copy of a private page is left on disk."""
    program = _program()
    if not program:
        return ""
    try:
        done = subprocess.run(
            [program, *arguments],
            input=picture,
            capture_output=True,
            timeout=_SECONDS,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # its threads slow it down on a busy machine
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Unreadable("OCR took too long over one of its pages. Scan it again more clearly") from None
    return done.stdout.decode(errors="replace")


def languages() -> list[str]:
    """Of those that are used here; none without Tesseract."""
    return sorted({"eng", "kor", "osd"}.intersection(_run("--list-langs").split()))


def nothing_found(installed: list[str]) -> str:
    if "kor" in installed:
        return "OCR found no text in it"
    return "OCR found no English in it. For Korean, install Tesseract's Korean data"


def rows_in(picture: "Image", installed: list[str]) -> list[Row]:
    """As a PDF page would give them, in points."""
    from question_answering.files.readers.pdf_grids import Rule, with_grids
    from question_answering.files.readers.scans import has_columns, straightened, without_rules

    if "osd" in installed:
        told = _run("-", "-", "--psm", "0", picture=_packed(picture))
        turn = re.search(r"Rotate: (\d+)\s+Orientation confidence: ([\d.]+)", told)
        if turn and float(turn[2]) > _SURE_OF_TURN:
            picture = picture.rotate(-int(turn[1]), expand=True)
    picture, *rules = without_rules(straightened(picture))
    layout = (
        "3" if has_columns(picture) else "4"
    )  # its own search for blocks loses words, so only for columns
    lines = [line for line in _read(_packed(picture), installed, layout) if not _is_noise(line)]
    if _confidence([word for line in lines for word in line]) < _DOUBTFUL:
        return []
    scale, usual = _POINTS / max(picture.size), median(_height(line) for line in lines for _ in line)
    boxes = [box for line in lines for box in _boxes(line, usual, scale)]
    level, upright = ([Rule(*(scale * value for value in rule)) for rule in found] for found in rules)
    return rows_of(with_grids(boxes, level, upright, merged_only=False))


def _is_noise(line: list[_Word]) -> bool:
    """Such as is read into a drawing."""
    return _confidence(line) < _NOISE or not any(re.search(r"\w", word.box.text) for word in line)


def _packed(picture: "Image") -> bytes:
    picture.save(buffer := io.BytesIO(), "PPM")
    return buffer.getvalue()


def _confidence(words: list[_Word]) -> float:
    return fmean(word.confidence for word in words) if words else 0


def _read(picture: bytes, installed: list[str], layout: str) -> list[list[_Word]]:
    """A language at a time: given both, Tesseract turns many Korean words into Latin letters."""
    english = list(_words(picture, "eng", layout))
    is_clear = english and all(_confidence(line) > _SURE for line in _lines(english))
    korean = _lines(_words(picture, "kor", layout)) if "kor" in installed and not is_clear else []
    if not any(map(_is_korean, korean)):
        return _lines(english)
    lines = []
    for line in korean:
        frame = Row([word.box for word in line])
        level = [word for word in english if _covers(frame, word.box)]
        lines.append(_with_english(line, level) if _is_korean(line) or not level else level)
    return lines


def _lines(words: Iterable[_Word]) -> list[list[_Word]]:
    return [list(line) for _, line in groupby(words, lambda word: word.line)]


def _hangul(words: list[_Word]) -> list[_Word]:
    return [word for word in words if re.search("[가-힣]", word.box.text)]


def _is_korean(line: list[_Word]) -> bool:
    return sum(len(word.box.text) for word in _hangul(line) if word.confidence > _SURE) > 1


def _with_english(line: list[_Word], english: list[_Word]) -> list[_Word]:
    for word in english:
        under = [other for other in line if _covers(word.box, other.box)]
        is_english = word.confidence > _SURE and re.search("[A-Za-z]{2}", word.box.text)
        if under and is_english and all(other.confidence < _SURE for other in _hangul(under)):
            line = [word if other is under[0] else other for other in line if other not in under[1:]]
    return line


def _covers(box: Box, other: Box) -> bool:
    return box.left <= (other.left + other.right) / 2 <= box.right and box.level_with(other)


def _words(picture: bytes, language: str, layout: str) -> Iterator[_Word]:
    settings = ("preserve_interword_spaces=1", "tessedit_create_tsv=1", "tessedit_create_txt=1")
    output = _run(
        "-",
        "-",
        "-l",
        language,
        "--psm",
        layout,
        *(a for one in settings for a in ("-c", one)),
        picture=picture,
    )
    rows = [line.split("\t") for line in output.splitlines()]
    text, place = "\n".join(row[0] for row in rows if len(row) == 1), 0  # only this shows the spaces
    for row in rows:
        if len(row) == 12 and row[0] == "5" and (word := row[11].strip()):
            left, top, width, height = map(int, row[6:10])
            start = text.find(word, place)
            box = Box(word, left, left + width, top, top + height)
            yield _Word(box, float(row[10]), tuple(row[2:5]), glued=start == place > 0)
            place = start + len(word) if start >= 0 else place


def _height(line: list[_Word]) -> float:
    """Of the type. Hangul fills more of it than Latin letters do."""
    heights = sorted(word.box.size for word in line)
    return (1.3 if _hangul(line) else 1.5) * heights[len(heights) * 2 // 3]


def _boxes(line: list[_Word], usual: float, scale: float) -> list[Box]:
    """Whole words, all of one height."""
    middle = scale * median(word.box.middle for word in line)
    half = scale * (_height(line) if _height(line) > 1.35 * usual else usual) / 2
    boxes: list[Box] = []
    for word in line:
        box = Box(word.box.text, scale * word.box.left, scale * word.box.right, middle - half, middle + half)
        if boxes and word.glued:
            boxes[-1].add(box, "")
        elif box.text.strip("|_."):  # specks
            if boxes:  # Korean syllables are given boxes that reach into the next word
                boxes[-1].right = min(boxes[-1].right, box.left - half / 2)
            boxes.append(box)
    if boxes:
        boxes[-1].text = re.sub(r"(?<=\w)-$", HYPHEN, boxes[-1].text)
    return boxes
