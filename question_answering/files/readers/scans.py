"""A scanned page made fit for OCR: set straight, and without the rules of its tables, which hide their cells."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from question_answering.files.readers.pdf_grids import Rule

_SMALL = 700  # pixels, in which to look for the tilt
_TILTS = sorted(np.arange(-4, 4.01, 0.2).round(1), key=abs)  # degrees
_DARK = 0.7  # of the paper's brightness


def straightened(picture: Image.Image) -> Image.Image:
    """Lines of print are level where the ink of neighbouring rows differs most."""
    small = picture.reduce(max(max(picture.size) // _SMALL, 1))
    paper = int(np.median(np.asarray(small)))

    def contrast(tilt: float) -> float:
        turned = small.rotate(tilt, Image.Resampling.BILINEAR, fillcolor=paper)
        return float(np.square(np.diff(np.asarray(turned).mean(axis=1))).sum())

    tilt = max(_TILTS, key=contrast)
    return picture.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=paper) if tilt else picture


def has_columns(picture: Image.Image) -> bool:
    """Whether a gutter near the middle parts two blocks of solid print."""
    pixels = np.asarray(picture)
    dark = Image.fromarray(pixels < _DARK * np.median(pixels[::8, ::8])).convert("F")
    ink = np.asarray(dark.resize((200, 1), Image.Resampling.BOX))[0]
    return bool(ink[80:120].min() < 0.3 * np.percentile([*ink[35:80], *ink[120:165]], 10))


def without_rules(picture: Image.Image) -> tuple[Image.Image, list[Rule], list[Rule]]:
    """Also gives the level and the upright rules that it took out."""
    pixels = np.array(picture)
    paper = np.median(pixels[::8, ::8])
    dark, shortest = pixels < _DARK * paper, max(max(picture.size) // 90, 20)
    level, upright = list(_rules(dark, 5 * shortest)), list(_rules(dark.T, shortest))
    upright = [post for post in upright if sum(_cross(post, bar) for bar in level) > 1]  # not a tall letter
    for rules, view in ((level, pixels), (upright, pixels.T)):
        for at, start, end in rules:
            view[max(int(at) - 4, 0) : int(at) + 5, max(int(start) - 4, 0) : int(end) + 4] = paper
    return Image.fromarray(pixels), level, upright


def _cross(post: Rule, bar: Rule) -> bool:
    return post.start - 3 < bar.at < post.end + 3 and bar.start - 9 < post.at < bar.end + 9


def _rules(dark: np.ndarray, shortest: int) -> Iterator[Rule]:
    """Long, thin runs of ink along the rows."""
    wide = dark | np.roll(dark, 1, axis=0) | np.roll(dark, -1, axis=0)  # a rule wavers by a pixel
    rows, places = np.nonzero(np.diff(wide, axis=1, prepend=False, append=False))
    runs = np.column_stack([rows[::2], places[::2], places[1::2]])
    bands: list[list[int]] = []
    for row, start, end in runs[runs[:, 2] - runs[:, 1] >= shortest].tolist():
        band = next((b for b in bands[:-200:-1] if row - b[1] <= 1 and start < b[3] and b[2] < end), None)
        if band:
            band[1:] = row, min(band[2], start), max(band[3], end)
        else:
            bands.append([row, row, start, end])
    for top, bottom, start, end in bands:
        # Print may run together too, but has more ink beside it.
        beside = (dark[max(top - 5, 0), start:end], dark[min(bottom + 5, len(dark) - 1), start:end])
        if bottom - top < 12 and max(row.mean() for row in beside) < 0.15:
            yield Rule((top + bottom) / 2, start, end)
