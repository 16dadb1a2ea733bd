"""The numbers that a word processor puts before paragraphs, which a file holds only as rules."""

import re
from collections.abc import Mapping
from string import ascii_lowercase
from typing import NamedTuple

_ALPHABETS = {
    "letter": ascii_lowercase,
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "circled": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "circled ganada": "㉮㉯㉰㉱㉲㉳㉴㉵㉶㉷㉸㉹㉺㉻",
}
_ROMAN = dict(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ["m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"],
        strict=True,
    )
)


class Level(NamedTuple):
    pattern: str  # such as "%1.%2", where %1 stands for the number of the first level
    style: str = ""  # as `numeral` takes it
    start: int = 1
    digits_only: bool = False  # "1.2" under "I."


def numeral(number: int, style: str) -> str:
    """In an alphabet, as "roman" or "padded", or else in digits. A style in capitals gives capitals."""
    text = f"{number:02}" if style == "padded" else str(number)
    if (letters := _ALPHABETS.get(style.lower())) and 0 < number < 1000:
        rounds, place = divmod(number - 1, len(letters))
        if style.lower() == "letter" or not rounds:
            text = letters[place] * (rounds + 1)
    elif style.lower() == "roman" and 0 < number < 4000:
        text = ""
        for value, signs in _ROMAN.items():
            times, number = divmod(number, value)
            text += signs * times
    return text.upper() if style.isupper() else text


def next_label(levels: Mapping[int, Level], counts: dict[int, int], depth: int) -> str:
    """Counts one more paragraph at this depth, from 0, in `counts`."""
    if depth not in levels:
        return ""
    counts[depth] = counts.get(depth, levels[depth].start - 1) + 1
    for other, level in levels.items():
        if other > depth:
            counts.pop(other, None)
        else:
            counts.setdefault(other, level.start)

    def written(found: re.Match[str]) -> str:
        level = levels.get(other := int(found[1]) - 1, Level(""))
        return numeral(counts.get(other, level.start), "" if levels[depth].digits_only else level.style)

    return re.sub(r"%(\d)", written, levels[depth].pattern)
