"""Sources cut into sentences and table rows, each word for word."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from question_answering.evidence.source import Source
from question_answering.evidence.words import terms, tokens_in

_LONGEST = 520  # characters; a longer sentence or row is cut at a natural break
_EXCERPT_TOKENS, _SHORT_TOKENS = 100, 40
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
    is_row: bool = False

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


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Neighbouring passages of one source, which are ranked and read together."""

    passages: tuple[Passage, ...]

    @property
    def source(self) -> Source:
        return self.passages[0].source

    @property
    def text(self) -> str:
        return " ".join(passage.text for passage in self.passages)

    @property
    def in_context(self) -> str:
        """With where it stands, which often names its subject."""
        place = dict.fromkeys([subject_of(self.source), self.source.locator, self.passages[0].heading])
        return f"{', '.join(filter(None, place))}: {self.text}"


def excerpts_of(passages: Iterable[Passage]) -> list[Excerpt]:
    """A paragraph, or part of a long one. Short lines and rows under one heading go together."""
    groups: list[list[Passage]] = []
    size = 0
    for passage in passages:
        last, cost = groups[-1][-1] if groups else None, tokens_in(passage.text)
        adjoins = last and (last.index + 1, last.heading) == (passage.index, passage.heading)
        runs_on = last and (passage.follows(last) or (adjoins and size < _SHORT_TOKENS))
        if runs_on and size + cost <= _EXCERPT_TOKENS:
            groups[-1].append(passage)
            size += cost
        else:
            groups.append([passage])
            size = cost
    return [Excerpt(tuple(group)) for group in groups]


def as_text(passages: Iterable[Passage]) -> str:
    """For a prompt: one line a source, its passages in their own order."""
    by_source: dict[Source, list[Passage]] = {}
    for passage in dict.fromkeys(passages):
        by_source.setdefault(passage.source, []).append(passage)
    lines = []
    for source, found in by_source.items():
        text = " ".join(passage.text for passage in sorted(found, key=lambda passage: passage.index))
        subject = source.title if source.private else subject_of(source)
        lines.append(text if text.removeprefix("The ").startswith(subject) else f"{subject}: {text}")
    return "\n".join(lines)


def coverage(words: set[str], passages: Iterable[Passage]) -> float:
    """The share of these terms that the passages hold, with their titles and headings."""
    held = {
        word
        for p in passages
        for word in (
            *p.terms,
            *terms(" ".join([p.source.title, *p.source.links, p.source.locator, p.heading])),
        )
    }
    return len(words & held) / len(words) if words else 1.0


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
        is_row = line.startswith("| ")
        for sentence in [line[2:]] if is_row else sentences(line):
            for text in _pieces(sentence):
                if words := terms(text):
                    found.append(
                        Passage(source, text, len(found), paragraph, heading, frozenset(words), is_row)
                    )
    return found
