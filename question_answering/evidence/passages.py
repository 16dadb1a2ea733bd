"""Sources cut into sentences and table rows, each word for word."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from question_answering.evidence.source import Source
from question_answering.evidence.words import KIN, terms

_LONGEST = 520  # characters; a longer sentence or row is cut at a natural break
_ABBREVIATION = re.compile(
    r"(?:\b[A-Z]|\b(?:Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|Mt|Ft|Gen|Col|Lt|Sgt|Capt|Adm|Rev|Gov|Sen|Co|Corp|Inc|Ltd|Bros|"
    r"No|Nos|Vol|Fig|Eq|al|vs?|ca?|b|d|pp?|lit|approx|e\.g|i\.e))\.$"
)
_SENTENCE_END = re.compile(
    r"[.!?。][\"”’')\]]*(?:\[[\w ]{1,20}\])*(?:\s+(?=[^\sa-z,;)])|(?<=。))|(?<=다)\.(?=[가-힣])"
)
_ROW = re.compile(r"[\w ]{1,30}: ")
_LEANS_BACK = re.compile(
    r"(He|She|It|They|His|Her|Its|Their|This|These|Those|Such|그는|그녀|그의|이는|이것|이들)\b"
)
_POINTS_BACK = re.compile(
    r"(?:[\w-]+,? ){1,2}(?:this|these|those|such(?! as)|the latter|they|he|she)\b"
    r"|(?:Here|Therefore|Thus|Hence|As a result)\b"
)


@dataclass(frozen=True, slots=True, eq=False)
class Passage:
    source: Source
    text: str
    index: int  # among the source's passages
    paragraph: int
    heading: str
    terms: frozenset[str]

    @property
    def leans_back(self) -> bool:
        """Its subject is named in an earlier sentence."""
        return bool(_LEANS_BACK.match(self.text))

    @property
    def standing_alone(self) -> str:
        """A table row, or a sentence about "her", needs its source's subject in front."""
        whole = not self.leans_back and self.text[-1] in '.!?"”' and not _ROW.match(self.text)
        return self.text if whole else f"{subject_of(self.source)}: {self.text}"

    def follows(self, other: "Passage") -> bool:
        return (self.source, self.paragraph, self.index) == (other.source, other.paragraph, other.index + 1)


def coverage(words: set[str], passages: Iterable[Passage]) -> float:
    """The share of these terms that the passages hold, with their titles and headings."""
    held = {
        word
        for p in passages
        for word in (*p.terms, *terms(" ".join([p.source.title, *p.source.links, p.heading])))
    }
    return sum(not held.isdisjoint(KIN.get(word, [word])) for word in words) / len(words) if words else 1.0


def points_back(sentence: str) -> bool:
    """It makes little sense without the sentence before it, as its subject does or a phrase like "after this"."""
    return bool(_LEANS_BACK.match(sentence) or _POINTS_BACK.match(sentence))


def subject_of(source: Source) -> str:
    """The title without what only tells it from others: "Mercury (planet)" is about Mercury."""
    return re.sub(r"\s*\([^()]*\)$|\.(?:txt|md|pdf|docx|html?)$", "", source.title)


def sentence_ends(text: str) -> Iterator[int]:
    for match in _SENTENCE_END.finditer(text):
        before = text[max(match.start() - 200, 0) : match.start() + 1]
        in_brackets = before.rfind("(") > before.rfind(")") and ")" in text[match.end() : match.end() + 200]
        if not in_brackets and not _ABBREVIATION.search(before[-8:]):
            yield match.end()


def sentences(text: str) -> list[str]:
    edges = [0, *sentence_ends(text), len(text)]
    return [sentence for start, end in pairwise(edges) if (sentence := text[start:end].strip())]


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _LONGEST:
        breaks = (text.rfind(mark, start + _LONGEST // 2, start + _LONGEST) for mark in ("; ", ", ", " "))
        end = next((at + 1 for at in breaks if at > 0), start + _LONGEST)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def passages_of(source: Source) -> list[Passage]:
    if not source.split:
        source.split[:] = _split(source)
    return source.split


def _split(source: Source) -> list[Passage]:
    found: list[Passage] = []
    heading = ""
    for paragraph, line in enumerate(source.text.splitlines()):
        if line.startswith("## "):
            heading = line[3:]
            continue
        for sentence in [line[2:]] if line.startswith("| ") else sentences(line):
            for text in _pieces(sentence):
                if words := terms(text):
                    found.append(Passage(source, text, len(found), paragraph, heading, frozenset(words)))
    return found
